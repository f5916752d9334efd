"""What `exchange_calendars` knows of an exchange. Working that out takes a tenth of a second, so it is kept on disk."""

import io
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from ebbwatch.errors import StudyError
from ebbwatch.files import replacing
from ebbwatch.settings import unknown

# The span built for a calendar that has no bounds of its own.
_EARLIEST, _LATEST = pd.Timestamp("1920-01-01"), pd.Timestamp("2060-12-31")
# Exchanges that keep another's sessions, and have no calendar of their own.
_ALIASES = {"XSHE": "XSHG"}

_folder: Path | None = None
_read_only = False


@dataclass(frozen=True)
class Exchange:
    """`closes` has each session's close in UTC, by day, over all of `reach`. Its rules stop there if it `ends`."""

    closes: pd.Series
    zone: str
    regular_close: str
    reach: tuple[pd.Timestamp, pd.Timestamp]
    ends: bool


def keep_exchanges(cache: Path, *, read_only: bool = False) -> None:
    """From here on, look for exchanges in a project's `cache`, and store there those that have to be worked out."""
    global _folder, _read_only
    _folder, _read_only = cache / "calendars", read_only


@cache
def exchange(calendar: str) -> Exchange:
    if not (_folder and re.fullmatch(r"\w+", calendar)):
        return _from_arrays(_work_out(calendar))
    path = _folder / f"{calendar}-{version('exchange-calendars')}.npz"
    with suppress(OSError, EOFError, ValueError, KeyError, BadZipFile):
        return _from_arrays(dict(np.load(io.BytesIO(path.read_bytes()), allow_pickle=False)))
    arrays = _work_out(calendar)
    if not _read_only:
        with replacing(path) as draft:
            np.savez(draft, allow_pickle=False, **arrays)
    return _from_arrays(arrays)


def _from_arrays(arrays: dict[str, Any]) -> Exchange:
    closes = pd.Series(pd.DatetimeIndex(arrays["closes"], tz="UTC"), pd.DatetimeIndex(arrays["sessions"]))
    first, last = map(pd.Timestamp, arrays["reach"].tolist())
    return Exchange(closes, str(arrays["zone"]), str(arrays["regular_close"]), (first, last), bool(arrays["ends"]))


def _work_out(calendar: str) -> dict[str, Any]:
    import exchange_calendars

    calendar, known = _ALIASES.get(calendar.upper(), calendar), exchange_calendars.get_calendar_names()
    if calendar.upper() not in known and calendar not in known:
        raise StudyError(f"data.calendar: {unknown('calendar', calendar.upper(), known)}")
    name = calendar if calendar in known else calendar.upper()
    try:
        built = exchange_calendars.get_calendar(name, _EARLIEST, _LATEST)
    except ValueError:
        # It has bounds. Those are on its class, which the library offers only through an instance.
        kind = type(exchange_calendars.get_calendar(name))
        built = kind(kind.bound_min() or _EARLIEST, kind.bound_max() or _LATEST)
    return {
        "sessions": built.sessions.to_numpy(),
        "closes": built.closes.dt.tz_localize(None).to_numpy(),
        "zone": str(built.tz),
        "regular_close": built.close_times[-1][1].isoformat(),
        "reach": np.array([str(built.bound_min() or _EARLIEST), str(built.bound_max() or _LATEST)]),
        "ends": built.bound_max() is not None,
    }
