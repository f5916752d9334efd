"""The end of the period that each of a series' values is about, however its file dates it."""

from typing import Literal

import numpy as np
import pandas as pd

Period = Literal["day", "week", "month", "quarter", "year"]

_USUAL_GAP: dict[Period, float] = {"day": 1, "week": 7, "month": 30, "quarter": 91, "year": 365}
_DAYS_A_MONTH, _LEEWAY_DAYS = 30.44, 5
_GAPS_SEEN = 5
# A month's first or last session lies within this many days of its first or last day.
_LONG_WEEKEND = 3
# The days on which thirds and halves of a month begin.
_PARTS_OF_A_MONTH = ([1, 11, 21], [1, 16])
_MONDAY, _SATURDAY, _SUNDAY = 0, 5, 6


def period_ends(dates: pd.DatetimeIndex, period: Period | None = None) -> pd.DatetimeIndex:
    """Return the last day of each date's period. Unless `period` says how long that is, the dates' spacing does.

    Daily and irregular dates stay as they are.
    """
    starts = sorted(dates.day.unique())
    if not period and starts in _PARTS_OF_A_MONTH:
        return _ends_of_parts(dates, starts)
    gaps = np.full(len(dates), _USUAL_GAP[period]) if period else usual_gaps(dates)
    ends = dates.to_series()
    if (weekly := gaps == _USUAL_GAP["week"]).any():
        ends[weekly] = _week_ends(dates[weekly])
    for months in (1, 2, 3, 6, 12):
        if (spaced := np.abs(gaps - months * _DAYS_A_MONTH) <= _LEEWAY_DAYS).any():
            ends[spaced] = _ends_of_months(dates[spaced], months)
    if not period and starts == [1]:
        # Missing values hide the usual gap, but every step is still a whole number of periods.
        months = np.gcd.reduce(np.diff(dates.to_period("M").asi8)) or 1
        ends = np.maximum(ends, _ends_of_months(dates, months))
    return pd.DatetimeIndex(ends)


def usual_gaps(dates: pd.DatetimeIndex) -> np.ndarray:
    """The days between the dates around each one. Where a series changes its frequency, the longer is the safer."""
    gaps = pd.Series(dates.diff().days, dtype=float)
    before = gaps.rolling(_GAPS_SEEN, min_periods=1).quantile(0.5, "lower")
    after = gaps.shift(-1)[::-1].rolling(_GAPS_SEEN, min_periods=3).quantile(0.5, "lower")[::-1]
    return np.fmax(before.bfill(), after).to_numpy()


def _ends_of_parts(dates: pd.DatetimeIndex, starts: list[int]) -> pd.DatetimeIndex:
    """Each part of a month runs until the next begins."""
    last_days = [next((start - 1 for start in starts if start > date.day), date.days_in_month) for date in dates]
    return dates + pd.to_timedelta(last_days - dates.day, unit="D")


def _week_ends(dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Vendors date a week by its Sunday or Monday if they date it by its start; by any other day, by its end."""
    if np.bincount(dates.day_of_week).argmax() not in (_SUNDAY, _MONDAY):
        return dates
    return dates + pd.to_timedelta((_SATURDAY - dates.day_of_week) % 7, unit="D")


def _ends_of_months(dates: pd.DatetimeIndex, length: int) -> pd.DatetimeIndex:
    """The ends of periods of `length` months.

    They are those of the calendar year, except that a period which is dated at the start of a month runs its full
    length from there, as a fiscal year does. The 1st of a calendar period's last month names that period.
    """
    months_left = -dates.month.to_numpy() % length
    starts_here = (dates.day <= 1 + _LONG_WEEKEND) & (months_left > 0)
    last_months = dates.to_period("M") + np.where(starts_here, length - 1, months_left)
    ends = last_months.end_time.normalize().as_unit(dates.unit)
    # A period's last close is dated on its last session, and is known then.
    on_last_session = (dates.day_of_week < _SATURDAY).all() & ((ends - dates).days <= _LONG_WEEKEND)
    return ends.where(~on_last_session, dates)
