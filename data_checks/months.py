"""The checks on monthly bars."""

import pandas as pd

from data_checks import gxe
from data_checks.suite import Check, Expectations, Suite, filled, ordered
from ebbwatch.calendars import last_session
from ebbwatch.market.bars import DailyBars, MonthlyBars
from ebbwatch.market.months import LATEST_START


def _months(monthly_bars: MonthlyBars, daily_bars: DailyBars, calendar: str | None) -> pd.DataFrame:
    """The monthly bars, with a blank row for each month that is missing between them or after them."""
    bars = monthly_bars.bars.reset_index().set_index(monthly_bars.bars.index.to_period("M").rename("month"))
    if bars.empty:
        return bars
    reaches = pd.Timestamp(daily_bars.reaches)
    absent = pd.period_range(bars.index.min(), max(bars.index.max(), reaches.to_period("M") - 1)).difference(bars.index)
    absent = absent[~absent.astype(str).isin(daily_bars.closures)]
    rows = pd.concat([bars, pd.DataFrame(index=absent)]).sort_index()
    first, last = rows.index == rows.index[0], rows.index == rows.index[-1]
    return rows.assign(
        month=rows.index.asi8,
        begins_on=pd.Series(daily_bars.bars.loc[str(rows.index[0])].index.min().day, rows.index).where(
            first & (rows.index[0] == daily_bars.bars.index[0].to_period("M"))
        ),
        last_session=pd.Series(last_session(rows.index[-1], calendar, daily_bars.bars.index), rows.index).where(last),
        data_reach=reaches,
        last_month=rows.index[-1],
        wanted=_last_whole_month(daily_bars),
    )


def _last_whole_month(daily_bars: DailyBars) -> pd.Period | None:
    end = daily_bars.span.end
    return (pd.Timestamp(end) + pd.Timedelta(days=1)).to_period("M") - 1 if end else None


def _months_complete() -> Expectations:
    begins_early = gxe.ExpectColumnValuesToBeBetween(column="begins_on", max_value=LATEST_START)
    return [begins_early, *ordered("last_session", "data_reach", or_equal=True)]


def _sample_reached(daily_bars: DailyBars) -> Expectations:
    wanted = _last_whole_month(daily_bars)
    return [gxe.ExpectColumnMaxToBeBetween(column="month", min_value=wanted.ordinal)] if wanted else []


MONTHS = Suite(
    "monthly_bars",
    _months,
    [
        Check(
            "months_consecutive",
            "Each month from the first to the last has one bar, unless the exchange was shut.",
            lambda: [*filled("close"), gxe.ExpectColumnValuesToBeUnique(column="month")],
            "Add the missing month's daily bars to the file, or start the sample after it. "
            "If the exchange was shut, name a day of that month in data.accept.",
        ),
        Check(
            "months_complete",
            "Only complete months have a bar.",
            _months_complete,
            "A month needs its first and last sessions.",
        ),
        Check(
            "sample_reached",
            "The data reach the end of the sample.",
            _sample_reached,
            "Until they do, new rows will change the study. Add the bars, or move sample.end.",
            "warning",
            "{last_month} is the last complete month; the sample ends in {wanted}",
        ),
    ],
)
