"""Whether another market's value for a day exists by the time that ours closes."""

import numpy as np
import pandas as pd

from ebbwatch.calendars import closing_times, fitting_calendar
from ebbwatch.market.periods import usual_gaps

# Two files of one market differ in fewer of their days than this.
_MISMATCH = 0.012


def closes_later(
    dates: pd.DatetimeIndex, calendar: str | None, own_days: pd.DatetimeIndex, own_calendar: str | None
) -> np.ndarray:
    """Say for each of a series' dates whether its exchange closed after ours, or may have for all that is known.

    An exchange whose calendar is not named is known by its days, if they are daily: months end alike everywhere.
    """
    daily = len(dates) > 1 and np.median(usual_gaps(dates)) < 5
    same_market = daily and _same_days(dates, own_days)
    if not calendar and (same_market or not daily):
        return np.full(len(dates), not same_market)
    calendar, own_calendar = calendar or fitting_calendar(dates), own_calendar or fitting_calendar(own_days)
    if not (calendar and own_calendar):
        return np.full(len(dates), not same_market)
    theirs, ours = closing_times(calendar).align(closing_times(own_calendar), join="inner")
    later = theirs > ours
    # A day that either calendar lacks goes by the usual order.
    return later.reindex(dates, fill_value=later.mean() > 0.5).to_numpy(dtype=bool)


def _same_days(dates: pd.DatetimeIndex, own_days: pd.DatetimeIndex) -> bool:
    if own_days.empty:
        return False
    first, last = max(dates[0], own_days[0]), min(dates[-1], own_days[-1])
    theirs, ours = (days[(days >= first) & (days <= last)] for days in (dates, own_days))
    return len(theirs.symmetric_difference(ours)) <= _MISMATCH * len(theirs)
