"""Complete months, and their bars."""

import pandas as pd

from ebbwatch.calendars import last_session
from ebbwatch.errors import DataError

# A first month whose bars begin after this day is left out.
LATEST_START = 10


def last_complete_month(reaches: pd.Timestamp, calendar: str | None) -> pd.Period:
    """The last month that is over, for data that reach the day `reaches`."""
    month = reaches.to_period("M")
    return month if reaches >= last_session(month, calendar) else month - 1


def complete_months(days: pd.DatetimeIndex, reaches: pd.Timestamp, calendar: str | None) -> pd.PeriodIndex:
    """The months that bars on `days` should give. `reaches` is later than those if the file goes on."""
    first = days[0].to_period("M") + int(days[0].day > LATEST_START)
    months = pd.period_range(first, last_complete_month(reaches, calendar), freq="M")
    if months.empty:
        raise DataError(
            f"The history is too short: the bars from {days[0]:%Y-%m-%d} to {days[-1]:%Y-%m-%d} hold no "
            "complete month. Give a longer file or sample."
        )
    return months


def resample(bars: pd.DataFrame, months: pd.PeriodIndex) -> pd.DataFrame:
    """One bar for each of `months` that has any, dated on its last session: the last close, and sums."""
    month = bars.index.to_period("M")
    kept = month.isin(months)
    groups = bars[kept].reset_index().groupby(month[kept])
    summed = [column for column in ("volume", "turnover") if column in bars]
    monthly = groups[["date", "close"]].last().join(groups[summed].sum(min_count=1))
    return monthly.assign(sessions=groups.size()).set_index("date")


def within(bars: pd.DataFrame, monthly: pd.DataFrame) -> pd.DataFrame:
    """The daily bars of the complete months."""
    return bars.loc[monthly.index[0].replace(day=1) : monthly.index[-1]]


def monthly_returns(closes: pd.Series) -> dict[str, float]:
    """The returns by month, by which the ledger recognises a series."""
    return by_month(closes.pct_change().iloc[1:])


def by_month(values: pd.Series) -> dict[str, float]:
    return dict(zip(values.index.strftime("%Y-%m"), values.tolist(), strict=True))
