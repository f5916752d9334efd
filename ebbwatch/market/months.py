"""Complete months, and their bars."""

from collections.abc import Collection
from datetime import date

import pandas as pd

from ebbwatch.calendars import last_session, was_shut
from ebbwatch.errors import DataError

# A first month whose bars begin after this day is left out.
LATEST_START = 10


def last_complete_month(reaches: pd.Timestamp, calendar: str | None, days: pd.DatetimeIndex | None = None) -> pd.Period:
    """The last month that is over, for data that reach the day `reaches`. The market's `days` show its week."""
    month = reaches.to_period("M")
    return month if reaches >= last_session(month, calendar, days) else month - 1


def complete_months(days: pd.DatetimeIndex, reaches: pd.Timestamp, calendar: str | None) -> pd.PeriodIndex:
    """The months that bars on `days` should give. `reaches` is later than those if the file goes on."""
    first = days[0].to_period("M") + int(days[0].day > LATEST_START)
    months = pd.period_range(first, last_complete_month(reaches, calendar, days), freq="M")
    if months.empty:
        raise DataError(
            f"The history is too short: the bars from {days[0]:%Y-%m-%d} to {days[-1]:%Y-%m-%d} hold no "
            "complete month. Give a longer file or sample."
        )
    return months


def closures(days: pd.DatetimeIndex, calendar: str | None, accepted: Collection[date]) -> pd.PeriodIndex:
    """The months among `days` that rightly have no bar: the calendar has no session, or a day in them is accepted."""
    months = days.to_period("M")
    empty = pd.period_range(months[0], months[-1]).difference(months) if len(days) else months
    excused = {pd.Period(day, "M") for day in accepted}
    return pd.PeriodIndex([month for month in empty if month in excused or was_shut(month, calendar)], freq="M")


def resample(bars: pd.DataFrame, months: pd.PeriodIndex) -> pd.DataFrame:
    """One bar for each of `months` that has any, dated on its last session: the last close, and sums."""
    month = bars.index.to_period("M")
    kept = month.isin(months)
    groups = bars[kept].reset_index().groupby(month[kept])
    sums = {column: groups[column].sum(min_count=1) for column in ("volume", "turnover") if column in bars}
    monthly = {"date": groups["date"].last(), "close": groups["close"].last(), **sums, "sessions": groups.size()}
    return pd.DataFrame(monthly).set_index("date")


def within(bars: pd.DataFrame, monthly: pd.DataFrame) -> pd.DataFrame:
    """The daily bars of the complete months."""
    return bars.loc[monthly.index[0].replace(day=1) : monthly.index[-1]]


def monthly_returns(closes: pd.Series) -> dict[str, float]:
    """The returns by month, by which the ledger recognises a series."""
    return by_month(closes.pct_change().iloc[1:])


def by_month(values: pd.Series) -> dict[str, float]:
    return dict(zip(values.index.strftime("%Y-%m"), values.tolist(), strict=True))
