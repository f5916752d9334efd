"""What can go wrong with a running study. Each function says what is wrong, or returns nothing."""

from collections.abc import Collection
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from ebbwatch.calendars import calendar_end
from ebbwatch.market.months import last_complete_month

# Longer than any exchange's holiday.
_QUIET_DAYS = 14
_CALENDAR_NOTICE_DAYS = 92
# Vendors' roundings of one close differ by less.
_REVISION = 2e-5
_DRIFT_MONTHS, _DRIFT_LEVEL = 12, 0.01
_FEWEST_LIVE_MONTHS = 12


def staleness(last_bar: pd.Timestamp, calendar: str | None, today: pd.Timestamp) -> str | None:
    age = (today - last_bar).days
    if age > _QUIET_DAYS and last_complete_month(last_bar, calendar) < today.to_period("M") - 1:
        return f"The data are stale: the last bar is from {last_bar:%Y-%m-%d}, {age} days ago"
    return None


def calendar_running_out(calendar: str | None, today: pd.Timestamp) -> str | None:
    end = calendar_end(calendar)
    return (
        f"The calendar {calendar} ends on {end:%Y-%m-%d}"
        if end and (end - today).days < _CALENDAR_NOTICE_DAYS
        else None
    )


def revisions(first_seen: pd.Series, closes: pd.Series, accepted: Collection[date]) -> str | None:
    """The days, within today's span, whose close has changed or gone; the largest changes come first."""
    then = first_seen[closes.index[0] : closes.index[-1]].drop(pd.to_datetime(list(accepted)), errors="ignore")
    change = closes.reindex(then.index) / then - 1
    revised = change[~(change.abs() <= _REVISION)].sort_values(key=abs, ascending=False, na_position="first")
    named = [
        f"{day:%Y-%m-%d} is gone"
        if np.isnan(size)
        else f"{day:%Y-%m-%d} from {then[day]:.2f} to {closes[day]:.2f}, {size:+.2%}"
        for day, size in revised.head(5).items()
    ]
    return f"The vendor has revised {len(revised)} of the closes: {'; '.join(named)}" if named else None


def beyond_training(latest: pd.Series, training: pd.DataFrame) -> str | None:
    low, high = training.min(), training.max()
    outside = latest[(latest < low) | (latest > high)]
    named = [
        f"{name} is {value:.3g}, trained on {low[name]:.3g} to {high[name]:.3g}" for name, value in outside.items()
    ]
    return f"Outside anything seen in training: {'; '.join(named[:5])}" if named else None


def drift(features: pd.DataFrame) -> str | None:
    """Features whose last year is further from the earlier ones than those were from each other.

    Yearly means of the features' normal scores are compared by Student's t. Persistence within a year is in
    their spread; persistence between years reduces the number of years that count as independent.
    """
    years = len(features) // _DRIFT_MONTHS
    if years < 6:
        return None
    recent = features.iloc[-years * _DRIFT_MONTHS :]
    scores = ndtri(recent.rank().to_numpy() / (len(recent) + 1))
    means = scores.reshape(years, _DRIFT_MONTHS, -1).mean(axis=1)
    past, last = means[:-1] - means[:-1].mean(axis=0), means[-1] - means[:-1].mean(axis=0)
    variation = np.maximum((past**2).sum(axis=0), 1e-9)
    persistence = np.clip((past[1:] * past[:-1]).sum(axis=0) / variation, 0, 0.9)
    independent = np.maximum(len(past) * (1 - persistence) / (1 + persistence), 3)
    spread = np.sqrt(variation / (len(past) - 1) * (1 + 1 / independent))
    limit = stdtrit(independent - 1, 1 - _DRIFT_LEVEL / 2 / features.shape[1])
    named = [
        f"{name} has been unusually {'high' if shift > 0 else 'low'}"
        for name, shift, far in zip(features, last, np.abs(last) > limit * spread, strict=True)
        if far
    ]
    return f"Drift over the last year: {'; '.join(named[:5])}" if named else None


def falling_behind(live: pd.DataFrame) -> str | None:
    """`live` holds the scored live forecasts' `y`, `probability` and `base_rate`."""
    if len(live) < _FEWEST_LIVE_MONTHS:
        return None
    own, baseline = (((live[column] - live["y"]) ** 2).mean() for column in ("probability", "base_rate"))
    if own <= baseline:
        return None
    return f"Over {len(live)} live months the Brier score is {own:.3f}, behind the base rate's {baseline:.3f}"
