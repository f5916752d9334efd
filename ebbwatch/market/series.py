"""Other series, joined to the bars as of the day each value became public."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field, StringConstraints, field_validator

from ebbwatch.calendars import trading_week
from ebbwatch.market.closing_order import closes_later
from ebbwatch.market.periods import Period, period_ends
from ebbwatch.reading.source import FileSettings
from ebbwatch.settings import Settings

SeriesName = Annotated[str, StringConstraints(pattern=r"^\w+$")]

_RECENT_VALUES = 36
# Values that usually come within this many days of each other come with each session.
_DAILY_GAP = 4
_STEADY = 1.5


class Publication(Settings):
    """A value is public `lag_days` after its period has ended, and is used for `max_age_days` from then.

    `period` and `calendar` say what the dates' spacing and the dates themselves would otherwise be taken to show:
    how long a value's period is, and at which exchange it is a close. `timing` is not for study files: it is
    "as_dated" in a recipe that was tested with the lag counted from each date as written.
    """

    column: str | None = None
    lag_days: int = Field(ge=0, le=3660, strict=True)
    max_age_days: int = Field(100, ge=0, le=3660, strict=True)
    period: Period | None = None
    calendar: str | None = None
    timing: Literal["safe", "as_dated"] = "safe"

    before_added: ClassVar[dict[str, Any]] = {"timing": "as_dated"}

    def counted_from(self, dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """The day from which each value's lag runs."""
        return period_ends(dates, self.period) if self.timing == "safe" else dates

    def after_our_close(self, dates: pd.DatetimeIndex, days: pd.DatetimeIndex, calendar: str | None) -> np.ndarray:
        """Which values may come later on their period's last day than the close of the market with these `days`."""
        return closes_later(self.counted_from(dates), self.calendar, days, calendar)


class OtherSeries(Publication, FileSettings):
    """Another file's values, as an input."""

    @field_validator("timing")
    @classmethod
    def _never_as_dated(cls, timing: str) -> str:
        if timing != "safe":
            raise ValueError('only a study that was tested so keeps this. If the dates are right, set period = "day"')
        return timing


def public_days(
    dates: pd.DatetimeIndex, publication: Publication, days: pd.DatetimeIndex, calendar: str | None = None
) -> pd.DatetimeIndex:
    """For each of a series' dates, the first day by whose close its value is public, in the market of `days`."""
    lags = np.full(len(dates), publication.lag_days)
    if publication.lag_days == 0 and publication.timing == "safe":
        lags += publication.after_our_close(dates, days, calendar)
    return publication.counted_from(dates) + pd.to_timedelta(lags, unit="D")


def as_of(
    days: pd.DatetimeIndex, values: pd.Series, publication: Publication, calendar: str | None = None
) -> pd.Series:
    """For each day of a market with this `calendar`, the latest value that is public and not too old."""
    values = values.dropna()
    public = public_days(values.index, publication, days, calendar)
    # A value is never used if a later one is public as soon.
    superseded = public >= pd.Series(public)[::-1].cummin()[::-1].shift(-1).to_numpy()
    published = values.set_axis(public)[~superseded]
    return published.reindex(days, method="ffill", tolerance=pd.Timedelta(days=publication.max_age_days))


def next_due(dates: pd.DatetimeIndex) -> tuple[pd.Timestamp, pd.Timestamp]:
    """By a series' own rhythm, the earliest and the latest date that its next value can be expected to have."""
    last, gaps = dates[-1], dates.diff()[1:]
    if gaps.empty:
        return pd.Timestamp.max, pd.Timestamp.max
    recent = gaps[-_RECENT_VALUES:]
    if recent.median().days <= _DAILY_GAP:
        a_year = gaps[dates[1:] > last - pd.DateOffset(years=1)]
        return last + trading_week(dates), last + a_year.max()
    steady = recent.max() <= _STEADY * recent.min()
    if steady and (due := _next_by_month(dates[-_RECENT_VALUES:])):
        return due, due
    return last + (recent.min() if steady else recent.max()), last + recent.max()


def _next_by_month(dates: pd.DatetimeIndex) -> pd.Timestamp | None:
    """The next date, if these keep their place in every month or every few: its end, or one day of it."""
    steps = set(np.diff(dates.to_period("M").asi8).tolist())
    if len(steps) > 1 or not (step := steps.pop()):
        return None
    same_day = dates[-1] + pd.DateOffset(months=step)
    if (days_left := (dates.days_in_month - dates.day).max()) <= _DAILY_GAP:
        end = same_day + pd.offsets.MonthEnd(0)
        return pd.offsets.BDay().rollback(end) if days_left else end
    return same_day if dates.day.nunique() == 1 else None
