"""Which faults of the bars matter to a study: those in its columns and its span that it has not accepted."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ebbwatch.calendars import covers, sessions, trading_week
from ebbwatch.market.wholeness import SESSIONS_GIVEN_UP
from ebbwatch.reading.bars import BarFile
from ebbwatch.reading.faults import ACCEPT, RULES, Rule, one_a_day, say
from ebbwatch.reading.source import BAR_COLUMNS, DataSettings

_LAST_SESSIONS = SESSIONS_GIVEN_UP + 1
# With no calendar, a month may end this many trading days early for a holiday, such as Eid or the lunar new year.
_LONGEST_HOLIDAY = 8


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
            f"Its close or its sums would be wrong: add the bars, or set data.calendar if it is not set. {ACCEPT}",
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
    if (found := rule.faults(inspection.bars.frame, columns)).empty:
        return found
    found = inspection.within(found)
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
    off_week = _outside_the_week(bars.index)
    if calendar is None or bars.empty:
        gap = days.diff().dt.days
        holes = say(gap, gap > 14, "missing sessions: {:.0f} days after the bar before")
        return one_a_day([say(days, off_week, "an extra bar on a {:%A}"), holes, _early_ends(bars, _LAST_SESSIONS)])
    expected = sessions(calendar, days.min(), days.max()).to_series()
    extra = ~days.isin(expected) & (covers(calendar, bars.index) | off_week)
    missing = say(expected, ~expected.isin(days), "a missing session")
    return one_a_day([missing, say(days, extra, f"an extra bar: {calendar} was closed")])


def _outside_the_week(days: pd.DatetimeIndex) -> np.ndarray:
    """Say which bars fall on a day of the week that has few in the months before and after. Markets change weeks."""
    weekdays = pd.DataFrame(np.eye(7)[days.day_of_week])
    before = weekdays.rolling(60, min_periods=20).mean()
    after = weekdays[::-1].rolling(60, min_periods=20).mean()[::-1]
    own_share = np.fmax(before, after).to_numpy()[np.arange(len(days)), days.day_of_week]
    return np.where(np.isnan(own_share), days.day_of_week > 4, own_share < 0.07)


def _early_ends(bars: pd.DataFrame, fewest_lost: int) -> pd.Series:
    """By the market's own week, the last trading day of each month that lacks so many days at its end."""
    days = bars.index
    last_bars = days[~days.to_period("M").duplicated(keep="last")][:-1]
    found = {}
    for last in last_bars[last_bars.days_in_month - last_bars.day >= fewest_lost]:
        week = trading_week(days[days <= last])
        lost = pd.date_range(last + week, last + pd.offsets.MonthEnd(0), freq=week)
        if len(lost) >= fewest_lost:
            found[lost[-1]] = f"{last:%Y-%m} ends on {last:%Y-%m-%d}, {len(lost)} trading days early"
    return pd.Series(list(found.values()), pd.DatetimeIndex(list(found)), dtype="str")


def _broken_months(calendar: str | None, bars: pd.DataFrame, column: str) -> pd.Series:
    """Months with no bar at all are left to the check on months; the file's first and last are partial."""
    if calendar is None or bars.empty:
        return _early_ends(bars, _LONGEST_HOLIDAY + 1)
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
