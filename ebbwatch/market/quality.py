"""Which faults of the bars matter to a study: those in its columns and its span that it has not accepted."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from ebbwatch.calendars import covers, sessions
from ebbwatch.reading.bars import BarFile
from ebbwatch.reading.faults import ACCEPT, RULES, Rule, one_a_day, say
from ebbwatch.reading.source import BAR_COLUMNS, DataSettings

_LAST_SESSIONS = 3


@dataclass(frozen=True)
class Inspection:
    """Bars as one study uses them: the columns in `used`, from `start` to `end` (None: no bound)."""

    bars: BarFile
    settings: DataSettings
    used: frozenset[str]
    start: pd.Timestamp | None = None
    end: pd.Timestamp | None = None

    def within(self, rows: pd.Series) -> pd.Series:
        """Return the dated rows that fall in the span."""
        days = rows.index.to_series()
        return rows[days.between(self.start or pd.Timestamp.min, self.end or pd.Timestamp.max).to_numpy()]


def calendar_rules(calendar: str | None) -> tuple[Rule, ...]:
    """Return the rules that compare bars with the calendar."""
    return (
        Rule(
            "months_have_sessions",
            f"Each month has half its sessions, and one of its last {_LAST_SESSIONS}.",
            f"Its close or its sums would be wrong: add the bars. {ACCEPT}",
            "error",
            partial(_broken_months, calendar),
        ),
        Rule(
            "sessions_match_calendar",
            "Each session has a bar, and each bar a session.",
            ACCEPT,
            "warning",
            partial(_off_calendar, calendar),
        ),
    )


def faults(inspection: Inspection, rule: Rule, columns: frozenset[str]) -> pd.Series:
    """Return the days of the span, other than accepted ones, on which these columns break the rule."""
    found = inspection.within(rule.faults(inspection.bars.frame, columns))
    return found[~found.index.isin(pd.to_datetime(list(inspection.settings.accept)))]


def blocking_faults(inspection: Inspection, columns: frozenset[str]) -> pd.Series:
    """Return the faults that stop a study which uses these columns."""
    errors = [rule for rule in (*RULES, *calendar_rules(inspection.settings.calendar)) if rule.severity == "error"]
    return one_a_day([faults(inspection, rule, columns) for rule in errors])


def unused_faults(inspection: Inspection) -> pd.Series:
    """Return the faults that would stop the study if it used the other columns too."""
    return blocking_faults(inspection, frozenset(BAR_COLUMNS) - inspection.used)


def _off_calendar(calendar: str | None, bars: pd.DataFrame, column: str) -> pd.Series:
    days = bars.index.to_series()
    weekend = days.dt.day_of_week > 4
    if calendar is None or bars.empty:
        gap = days.diff().dt.days
        holes = say(gap, gap > 14, "missing sessions: {:.0f} days after the bar before")
        return one_a_day([say(days, weekend, "an extra bar on a {:%A}"), holes])
    expected = sessions(calendar, days.min(), days.max()).to_series()
    extra = ~days.isin(expected) & (covers(calendar, bars.index) | weekend)
    missing = say(expected, ~expected.isin(days), "a missing session")
    return one_a_day([missing, say(days, extra, f"an extra bar: {calendar} was closed")])


def _broken_months(calendar: str | None, bars: pd.DataFrame, column: str) -> pd.Series:
    """Months with no bar at all are left to the check on months; the file's first and last are partial."""
    if calendar is None or bars.empty:
        return one_a_day([])
    first, last = bars.index.min().to_period("M") + 1, bars.index.max().to_period("M") - 1
    expected = sessions(calendar, first.start_time, last.end_time).to_series()
    missing, month = ~expected.isin(bars.index), expected.dt.to_period("M")
    share = missing.groupby(month).transform("mean")
    closing = month != month.shift(-1)
    ends_early = missing.rolling(_LAST_SESSIONS).sum() == _LAST_SESSIONS
    return one_a_day(
        [
            say(share, closing & (share < 1) & ends_early, "the month's last sessions are missing"),
            say(share, closing & (share < 1) & (share > 0.5), "{:.0%} of the month's sessions are missing"),
        ]
    )
