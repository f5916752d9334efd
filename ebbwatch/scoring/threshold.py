"""The probability at or above which to alert."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# Beyond any probability, so that these two rules hold on months that the search has not seen.
ALWAYS = 0.0
NEVER = 1.01


def break_even(miss_cost: float, false_alarm_cost: float) -> float:
    """The probability at which alerting and keeping quiet are expected to cost the same."""
    return false_alarm_cost / (miss_cost + false_alarm_cost)


def cost_curve(y: ArrayLike, probability: ArrayLike, miss_cost: float, false_alarm_cost: float) -> pd.DataFrame:
    """The total `cost` at every `threshold` that gives different alerts, from always to never."""
    event, probability = np.asarray(y, dtype=bool), np.asarray(probability, dtype=float)
    cuts = np.r_[ALWAYS, np.unique(probability)[1:], NEVER]
    misses = np.sort(probability[event]).searchsorted(cuts)
    false_alarms = (~event).sum() - np.sort(probability[~event]).searchsorted(cuts)
    return pd.DataFrame({"threshold": cuts, "cost": misses * miss_cost + false_alarms * false_alarm_cost})


def best_threshold(y: ArrayLike, probability: ArrayLike, miss_cost: float, false_alarm_cost: float) -> float:
    """The cheapest cut. Ties go to the one nearest the break-even probability."""
    curve = cost_curve(y, probability, miss_cost, false_alarm_cost)
    cheapest = curve["threshold"].to_numpy()[np.isclose(curve["cost"], curve["cost"].min(), rtol=1e-12, atol=0)]
    return float(cheapest[np.abs(cheapest - break_even(miss_cost, false_alarm_cost)).argmin()])
