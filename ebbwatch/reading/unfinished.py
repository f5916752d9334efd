"""Tell whether the last bar was saved before its session closed.

Three witnesses can say when the data were taken: a workbook's own time stamp, the file's modification time
and the clock. Copying a file only makes them later, so one that falls on the bar's day before the close is
proof, and a later one proves nothing. Thin volume alone is no proof: half days have it too.
"""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ebbwatch.calendars import FIRST_CLOSE, FIRST_OPEN, LAST_CLOSE, closing_time, fitting_calendar
from ebbwatch.reading.excel import saved_at
from ebbwatch.reading.source import ACTIVITY

_THIN = 0.6


@dataclass(frozen=True)
class Doubt:
    """Why the last bar may be unfinished, and whether that is enough to set it aside."""

    reason: str
    proven: bool


def doubt_last_bar(path: Path, bars: pd.DataFrame, calendar: str | None) -> Doubt | None:
    """Weigh the evidence on the last of the bars, which were read from `path`."""
    day, thin = bars.index[-1], thin_trading(bars)
    midnight = day.tz_localize("UTC")
    modified = pd.Timestamp(path.stat().st_mtime, unit="s", tz="UTC")
    witnesses = [
        time
        for time in (saved_at(path), modified, pd.Timestamp.now("UTC"))
        if time and (FIRST_OPEN <= time - midnight < LAST_CLOSE if time.tz else time.normalize() == day)
    ]
    if witnesses and (calendar := calendar or fitting_calendar(bars.index)):
        close = closing_time(day, calendar)
        for time in witnesses:
            local = time.tz_convert(close.tz) if time.tz else time
            if local.tz_localize(None) < close.tz_localize(None):
                return Doubt(f"saved at {local:%H:%M}, before the session closed at {close:%H:%M}", True)
        return None
    if any(time.tz and time - midnight < FIRST_CLOSE for time in witnesses):
        return Doubt("saved before the session closed on any exchange", True)
    if witnesses and thin:
        return Doubt(f"saved before the session closed: on the same day, with {thin}", True)
    if witnesses:
        return Doubt("it was saved on its own day, and no calendar says when the session closed", False)
    return Doubt(f"it has {thin}", False) if thin else None


def thin_trading(bars: pd.DataFrame) -> str | None:
    """How little the last bar traded, if that is suspiciously little."""
    for column in bars.columns.intersection(ACTIVITY):
        usual = bars[column].iloc[-21:-1].median()
        if usual > 0 and (share := bars[column].iloc[-1] / usual) < _THIN:
            return f"{share:.0%} of the usual {column}"
    return None
