"""Other series, joined to the bars as of the day each value became public."""

from typing import Annotated

import pandas as pd
from pydantic import Field, StringConstraints

from ebbwatch.reading.source import FileSettings
from ebbwatch.settings import Settings

SeriesName = Annotated[str, StringConstraints(pattern=r"^\w+$")]

_RECENT_VALUES = 36
# Values that usually come within this many days of each other come with each session.
_DAILY_GAP = 4
_STEADY = 1.5


class Publication(Settings):
    """A value is public `lag_days` after its date, and is used for `max_age_days` from then."""

    column: str | None = None
    lag_days: int = Field(ge=0, le=3660, strict=True)
    max_age_days: int = Field(100, ge=0, le=3660, strict=True)


class OtherSeries(Publication, FileSettings):
    """Another file's values, as an input."""


def as_of(days: pd.DatetimeIndex, values: pd.Series, publication: Publication) -> pd.Series:
    """For each day, the latest value that is public and not too old."""
    published = values.dropna().shift(publication.lag_days, freq="D")
    return published.reindex(days, method="ffill", tolerance=pd.Timedelta(days=publication.max_age_days))


def next_due(dates: pd.DatetimeIndex) -> tuple[pd.Timestamp, pd.Timestamp]:
    """By a series' own rhythm, the earliest and the latest date that its next value can be expected to have."""
    last, gaps = dates[-1], dates.diff()[1:]
    if gaps.empty:
        return pd.Timestamp.max, pd.Timestamp.max
    recent = gaps[-_RECENT_VALUES:]
    if recent.median().days <= _DAILY_GAP:
        on_weekends = (dates[-_RECENT_VALUES:].day_of_week > 4).mean() > 0.1
        a_year = gaps[dates[1:] > last - pd.DateOffset(years=1)]
        return last + (pd.offsets.Day() if on_weekends else pd.offsets.BDay()), last + a_year.max()
    steady = recent.max() <= _STEADY * recent.min()
    return last + (recent.min() if steady else recent.max()), last + recent.max()
