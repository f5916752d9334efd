"""Whether a month's bars and other series are whole enough for a permanent forecast."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import pandas as pd

from ebbwatch import clock
from ebbwatch.calendars import closing_time, covers, sessions, trading_week
from ebbwatch.market.series import Publication, next_due
from ebbwatch.reading.files import some
from ebbwatch.reading.unfinished import Doubt, thin_trading

LAST_LIVE_DAY = 10
"""A forecast is live only if it is issued by this day of its month. After it, a late day is given up."""

SESSIONS_GIVEN_UP = 2
# In weekdays: the lunar new year can close an exchange for as many.
_USUAL_HOLIDAY = 6
_ACCEPT = "If the data are right, name the day in data.accept."


@dataclass(frozen=True)
class Shortfall:
    """Something that the inputs of a decision lack, in a sentence.

    With a `remedy`, it holds the forecast: until more data come, or until a person acts. Without, the
    forecast is issued and says so.
    """

    cause: str
    remedy: str | None = None
    needs_a_person: bool = False


def missing_sessions(
    days: pd.DatetimeIndex, since: pd.Timestamp, decided: pd.Timestamp, calendar: str | None, accepted: Collection[date]
) -> list[Shortfall]:
    """The sessions without a bar, from `since` to the end of the month whose last bar is on `decided`."""
    week = trading_week(days[days <= decided])
    weekdays = pd.date_range(min(since, decided - week), decided + pd.offsets.MonthEnd(0), freq=week)
    certain, doubtful = _expected_sessions(days, weekdays, calendar)
    present = days.union(pd.to_datetime(list(accepted)))
    missing, unexplained = certain.difference(present), doubtful.difference(present)

    found, add_them = [], f"Add the missing bars to the file. {_ACCEPT}"
    if len(earlier := missing[missing < decided]):
        has_a_hole = (earlier >= decided.replace(day=1)).sum() > SESSIONS_GIVEN_UP
        cause = f"There was no bar for {_listed(earlier[::-1])}."
        found.append(Shortfall(cause, add_them, needs_a_person=True) if has_a_hole else Shortfall(cause))
    if len(closing := unexplained[unexplained > decided]):
        is_unlikely = len(closing) > _USUAL_HOLIDAY and not waited_long_enough(decided, calendar)
        cause = f"No calendar says whether {_listed(closing)}, which had no bar, was a holiday."
        found.append(Shortfall(cause, add_them if is_unlikely else None))
    if len(closing := missing[missing > decided]):
        cause = f"The month's last bar is missing: there is none for {_listed(closing)}."
        if len(closing) <= SESSIONS_GIVEN_UP and waited_long_enough(decided, calendar):
            found.append(Shortfall(f"{cause} It was given up, and the month closed on {decided:%Y-%m-%d}."))
        else:
            found.append(Shortfall(cause, add_them))
    return found


def unfinished_bar(
    bars: pd.DataFrame, decided: pd.Timestamp, calendar: str | None, doubt: Doubt | None
) -> list[Shortfall]:
    """Whether the bar on `decided` could still change. `doubt` is about the last of the bars."""
    if decided < bars.index[-1]:
        thin = thin_trading(bars.loc[:decided])
        return [Shortfall(f"The bar of {decided:%Y-%m-%d} had {thin}.")] if thin else []
    still_open = calendar is not None and clock.now() < closing_time(decided, calendar)
    if not (reason := "its session has not closed" if still_open else doubt and doubt.reason):
        return []
    cause = f"The month's last bar, {decided:%Y-%m-%d}, may be unfinished: {reason}."
    return [Shortfall(cause, f"Export the file again, or wait for the next bar. {_ACCEPT}")]


def series_behind(
    name: str, dates: pd.DatetimeIndex, publication: Publication, decided: pd.Timestamp, calendar: str | None
) -> list[Shortfall]:
    """Whether a series lacks a value that should have been public on `decided`. Its lag runs from `dates`."""
    newest_public = decided - pd.Timedelta(days=publication.lag_days)
    if (public := dates[dates <= newest_public]).empty:
        return []
    earliest, latest = next_due(public)
    if earliest > newest_public:
        return []
    cause = (
        f"The series {name} is behind: on {decided:%Y-%m-%d} its newest public value is dated {public[-1]:%Y-%m-%d}."
    )
    could_be_a_holiday, goes_on = latest > newest_public, len(public) < len(dates)
    if could_be_a_holiday and (goes_on or waited_long_enough(decided, calendar)):
        return [Shortfall(cause)]
    if goes_on:
        return [Shortfall(cause, "Fill the gap in its file.", needs_a_person=True)]
    return [Shortfall(cause, "Bring its file up to date.")]


def _expected_sessions(
    days: pd.DatetimeIndex, weekdays: pd.DatetimeIndex, calendar: str | None
) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
    """Over the span of `weekdays`, the days that are known to be sessions, and those that might be.

    `weekdays` are the days of the market's own week.
    """
    if calendar:
        last_day = weekdays[-1] + pd.offsets.MonthEnd(0)
        return sessions(calendar, weekdays[0], last_day), weekdays[~covers(calendar, weekdays)]
    year_before = pd.date_range(weekdays[0] - pd.DateOffset(years=1), weekdays[0], freq=weekdays.freq)[:-1]
    has_no_holidays = year_before.isin(days).all()
    return (weekdays, weekdays[:0]) if has_no_holidays else (weekdays[:0], weekdays)


def waited_long_enough(decided: pd.Timestamp, calendar: str | None) -> bool:
    """Whether the time is over in which a month's late data are waited for."""
    return clock.today(calendar) > decided + pd.offsets.MonthEnd(0) + pd.Timedelta(days=LAST_LIVE_DAY)


def _listed(days: pd.DatetimeIndex) -> str:
    return some(days.strftime("%Y-%m-%d"), 5)
