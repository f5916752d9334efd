"""Which days an exchange trades, and when it closes."""

import numpy as np
import pandas as pd

from ebbwatch.exchanges import exchange

# The calendars tried on a file that names none, likeliest first.
_COMMON = ("XSHG", "XNYS", "XHKG", "XTKS", "XETR", "XPAR", "XLON", "XBOM", "XTSE", "XASX", "XSWX", "XTAI")
# Building a calendar takes time, so these are tried only if none of those fits.
_OTHERS = ("ASEX", "XSTO", "XWAR", "XIST", "XSES", "XKLS", "XNZE", "XJSE", "XMEX", "BVMF")
_FIT_BARS, _FIT_MISSES = 750, 0.012
_FEWEST_TO_SHOW_A_WEEK, _BARS_OF_HALF_A_YEAR = 20, 130

# Counted from midnight UTC on a session's day: the first exchange opens, the first closes, the last closes.
FIRST_OPEN, FIRST_CLOSE, LAST_CLOSE = (pd.Timedelta(hours=hours) for hours in (-3, 3.75, 22))


def sessions(calendar: str, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
    """Return the sessions from `first` to `last`, as far as the calendar reaches."""
    days = exchange(calendar).closes.index
    return days[(days >= first) & (days <= last)].rename("date")


def covers(calendar: str, days: pd.DatetimeIndex) -> pd.Series:
    """Say for each day whether the calendar knows if it is a session."""
    return days.to_series().between(*exchange(calendar).reach)


def trading_week(days: pd.DatetimeIndex | None) -> pd.offsets.CustomBusinessDay:
    """Return the step to a market's next trading day, by the week that its last half year of `days` shows.

    With too few days to show one, the week is Monday to Friday.
    """
    if days is None or len(days) < _FEWEST_TO_SHOW_A_WEEK:
        return pd.offsets.CustomBusinessDay()
    counts = np.bincount(days[-_BARS_OF_HALF_A_YEAR:].day_of_week, minlength=7)
    return pd.offsets.CustomBusinessDay(weekmask="".join("1" if 2 * count > counts.max() else "0" for count in counts))


def last_session(month: pd.Period, calendar: str | None, days: pd.DatetimeIndex | None = None) -> pd.Timestamp:
    """Return the month's last session. Where no calendar covers it, that is by the week of the market's `days`."""
    end = month.end_time.normalize()
    if calendar and end <= exchange(calendar).reach[1] and len(known := sessions(calendar, month.start_time, end)):
        return known[-1]
    return trading_week(None if days is None else days[days <= end]).rollback(end)


def was_shut(month: pd.Period, calendar: str | None) -> bool:
    """Whether the calendar knows that the month had no session."""
    if not calendar or not covers(calendar, pd.DatetimeIndex([month.start_time, month.end_time.normalize()])).all():
        return False
    return sessions(calendar, month.start_time, month.end_time).empty


def closing_times(calendar: str) -> pd.Series:
    """Return the time of each session's close, by day."""
    return exchange(calendar).closes


def closing_time(day: pd.Timestamp, calendar: str) -> pd.Timestamp:
    """Return the day's close in the exchange's zone; the regular close on a day that the calendar lacks."""
    known = exchange(calendar)
    if day in known.closes:
        return known.closes[day].tz_convert(known.zone)
    return pd.Timestamp(f"{day.date()} {known.regular_close}", tz=known.zone)


def first_close(month: pd.Period, calendar: str | None, days: pd.DatetimeIndex | None = None) -> pd.Timestamp:
    """Return when the month's first session closes. With no calendar for it, the earliest that any exchange's could."""
    if calendar and len(known := sessions(calendar, month.start_time, month.end_time)):
        return closing_time(known[0], calendar)
    week = trading_week(days)
    # A market that keeps a weekend keeps New Year's Day, unless it trades on Sundays.
    skips_new_year = month.month == 1 and not week.calendar.weekmask[6]
    weekday = week.rollforward(month.start_time.replace(day=2 if skips_new_year else 1))
    return closing_time(weekday, calendar) if calendar else weekday.tz_localize("UTC") + FIRST_CLOSE


def time_zone(calendar: str | None) -> str:
    """Return the exchange's time zone, or UTC where there is no calendar."""
    return exchange(calendar).zone if calendar else "UTC"


def calendar_end(calendar: str | None) -> pd.Timestamp | None:
    """Return the last day that the calendar knows, or None if its rules go on for ever."""
    return exchange(calendar).reach[1] if calendar and exchange(calendar).ends else None


def fitting_calendar(days: pd.DatetimeIndex) -> str | None:
    """Return the calendar whose sessions best match the last three years of days, if one is close."""
    return _best_fit(days, _COMMON) or _best_fit(days, _OTHERS)


def _best_fit(days: pd.DatetimeIndex, calendars: tuple[str, ...]) -> str | None:
    misses = {}
    for calendar in calendars:
        recent = days[covers(calendar, days)].unique()[-_FIT_BARS:]
        if len(recent) >= _FIT_BARS / 3:
            expected = sessions(calendar, recent[0], recent[-1])
            misses[calendar] = len(recent.symmetric_difference(expected)) / len(recent)
            if not misses[calendar]:
                break
    return min((name for name in misses if misses[name] <= _FIT_MISSES), key=misses.__getitem__, default=None)
