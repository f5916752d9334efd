"""Measures of what can go wrong with a running study. The checks compare them with their limits."""

from collections.abc import Collection
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from ebbwatch.market.months import last_complete_month

# Longer than any exchange's holiday.
_QUIET_DAYS = 14

# Vendors' roundings of one close differ by less; and by less than the second, once it has been rescaled.
_ROUNDING, _ROUNDING_WHEN_RESCALED = 2e-5, 1e-3
_SESSIONS_OF_ONE_SCALE = 21

_DRIFT_LEVEL, _FEWEST_YEARS = 0.01, 6
_MOST_PERSISTENCE, _FEWEST_INDEPENDENT_YEARS = 0.9, 3


def staleness(
    last_bar: pd.Timestamp, calendar: str | None, today: pd.Timestamp, days: pd.DatetimeIndex | None = None
) -> str | None:
    if today >= stale_from(last_bar, calendar, days):
        return f"The data are stale: the last bar is from {last_bar:%Y-%m-%d}, {(today - last_bar).days} days ago"
    return None


def stale_from(last_bar: pd.Timestamp, calendar: str | None, days: pd.DatetimeIndex | None = None) -> pd.Timestamp:
    """The first day on which the bars have been quiet for too long, and a month that they do not finish is over."""
    unfinished = last_complete_month(last_bar, calendar, days) + 1
    return max(last_bar + pd.Timedelta(days=_QUIET_DAYS + 1), (unfinished + 1).start_time)


def revisions(first_seen: pd.Series, closes: pd.Series, accepted: Collection[date]) -> pd.DataFrame:
    """For each day of today's span, its close `then` and `now`, their `change`, and what `rounding` explains.

    An adjustment for dividends is no change. A close that has gone has none, and the largest come first.
    """
    then = first_seen[closes.index[0] : closes.index[-1]].drop(pd.to_datetime(list(accepted)), errors="ignore")
    now = closes.reindex(then.index)
    scale = _dividend_adjustment(now / then)
    rounding = np.where((scale - 1).abs() > _ROUNDING, _ROUNDING_WHEN_RESCALED, _ROUNDING)
    table = pd.DataFrame({"then": then, "now": now, "change": now / then / scale - 1, "rounding": rounding})
    return table.sort_values("change", key=abs, ascending=False, na_position="first")


def _dividend_adjustment(ratios: pd.Series) -> pd.Series:
    """The factor by which each close was rescaled: the same for weeks on end, and never further from 1 later on."""
    scale = ratios.rolling(_SESSIONS_OF_ONE_SCALE, center=True, min_periods=1).median().bfill().ffill()
    distance = np.log(scale).abs()
    only_shrinks = (distance <= distance.cummin() + _ROUNDING_WHEN_RESCALED).all()
    return scale if only_shrinks else pd.Series(1.0, ratios.index)


def drift(features: pd.DataFrame) -> pd.DataFrame:
    """For each feature of a monthly table, its last year's `shift` from earlier years, and the `limit` of chance.

    Yearly means of the features' normal scores are compared by Student's t. Too short a history has no shift.
    """
    years = len(features) // 12
    if years < _FEWEST_YEARS:
        return pd.DataFrame({"shift": 0.0, "limit": 0.0}, features.columns)
    whole_years = features.iloc[-12 * years :]
    normal_scores = ndtri(whole_years.rank().to_numpy() / (len(whole_years) + 1))
    yearly_means = normal_scores.reshape(years, 12, -1).mean(axis=1)
    usual = yearly_means[:-1].mean(axis=0)
    limit = _prediction_limit(yearly_means[:-1] - usual, _DRIFT_LEVEL / features.shape[1])
    return pd.DataFrame({"shift": yearly_means[-1] - usual, "limit": limit}, features.columns)


def _prediction_limit(deviations: np.ndarray, level: float) -> np.ndarray:
    """For each column, the deviation that one more year passes, up or down, with the probability `level`.

    Persistence within a year is in the years' spread. Persistence between them leaves fewer that are independent.
    """
    years = len(deviations)
    sum_of_squares = np.maximum((deviations**2).sum(axis=0), 1e-9)
    autocorrelation = (deviations[1:] * deviations[:-1]).sum(axis=0) / sum_of_squares
    persistence = np.clip(autocorrelation, 0, _MOST_PERSISTENCE)
    independent = np.maximum(years * (1 - persistence) / (1 + persistence), _FEWEST_INDEPENDENT_YEARS)
    standard_error = np.sqrt(sum_of_squares / (years - 1) * (1 + 1 / independent))
    return stdtrit(independent - 1, 1 - level / 2) * standard_error
