"""Which days an exchange trades, and when it closes."""

from functools import cache

import exchange_calendars
import pandas as pd
from exchange_calendars import ExchangeCalendar

from ebbwatch.errors import StudyError
from ebbwatch.settings import unknown

# The span built for a calendar that has no bounds of its own.
_EARLIEST, _LATEST = pd.Timestamp("1920-01-01"), pd.Timestamp("2060-12-31")
# The calendars tried on a file that names none, likeliest first.
_COMMON = ("XSHG", "XNYS", "XHKG", "XTKS", "XETR", "XPAR", "XLON", "XBOM", "XTSE", "XASX", "XSWX", "XTAI")
_FIT_BARS, _FIT_MISSES = 750, 0.012

# Counted from midnight UTC on a session's day: the first exchange opens, the first closes, the last closes.
FIRST_OPEN, FIRST_CLOSE, LAST_CLOSE = (pd.Timedelta(hours=hours) for hours in (-3, 3.75, 22))


def sessions(calendar: str, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
    """Return the sessions from `first` to `last`, as far as the calendar reaches."""
    days = _built(calendar).sessions
    return days[(days >= first) & (days <= last)].rename("date")


def covers(calendar: str, days: pd.DatetimeIndex) -> pd.Series:
    """Say for each day whether the calendar knows if it is a session."""
    return days.to_series().between(*_reach(calendar))


def last_session(month: pd.Period, calendar: str | None) -> pd.Timestamp:
    """Return the month's last session, or its last weekday where no calendar covers it."""
    end = month.end_time.normalize()
    if calendar and end <= _reach(calendar)[1] and len(days := sessions(calendar, month.start_time, end)):
        return days[-1]
    return pd.offsets.BDay().rollback(end)


def closing_time(day: pd.Timestamp, calendar: str) -> pd.Timestamp:
    """Return the day's close in the exchange's zone; the regular close on a day that the calendar lacks."""
    built = _built(calendar)
    if day in built.sessions:
        return built.closes[day].tz_convert(built.tz)
    return pd.Timestamp.combine(day.date(), built.close_times[-1][1]).tz_localize(built.tz)


def first_close(month: pd.Period, calendar: str | None) -> pd.Timestamp:
    """Return when the month's first session closes. With no calendar for it, the earliest that any exchange's could."""
    if calendar and len(days := sessions(calendar, month.start_time, month.end_time)):
        return closing_time(days[0], calendar)
    # No exchange trades on New Year's Day.
    weekday = pd.offsets.BDay().rollforward(month.start_time.replace(day=2 if month.month == 1 else 1))
    return closing_time(weekday, calendar) if calendar else weekday.tz_localize("UTC") + FIRST_CLOSE


def time_zone(calendar: str | None) -> str:
    """Return the exchange's time zone, or UTC where there is no calendar."""
    return str(_kind(calendar).tz) if calendar else "UTC"


def calendar_end(calendar: str | None) -> pd.Timestamp | None:
    """Return the last day that the calendar knows, or None if its rules go on for ever."""
    return _kind(calendar).bound_max() if calendar else None


def fitting_calendar(days: pd.DatetimeIndex) -> str | None:
    """Return the common calendar whose sessions best match the last three years of days, if one is close."""
    misses = {}
    for calendar in _COMMON:
        recent = days[covers(calendar, days)].unique()[-_FIT_BARS:]
        if len(recent) >= _FIT_BARS / 3:
            expected = sessions(calendar, recent[0], recent[-1])
            misses[calendar] = len(recent.symmetric_difference(expected)) / len(recent)
            if not misses[calendar]:
                break
    return min((name for name in misses if misses[name] <= _FIT_MISSES), key=misses.__getitem__, default=None)


@cache
def _kind(calendar: str) -> type[ExchangeCalendar]:
    known = exchange_calendars.get_calendar_names()
    if calendar.upper() not in known and calendar not in known:
        raise StudyError(f"data.calendar: {unknown('calendar', calendar.upper(), known)}")
    # A calendar's zone and bounds are on its class, which the library offers only through an instance.
    return type(exchange_calendars.get_calendar(calendar if calendar in known else calendar.upper()))


@cache
def _reach(calendar: str) -> tuple[pd.Timestamp, pd.Timestamp]:
    kind = _kind(calendar)
    return kind.bound_min() or _EARLIEST, kind.bound_max() or _LATEST


@cache
def _built(calendar: str) -> ExchangeCalendar:
    return _kind(calendar)(*_reach(calendar))
