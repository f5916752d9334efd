"""Whether a probability of 30% comes true three times in ten, and a correction where it does not."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from ebbwatch.scoring.verdict import Z

FEWEST_MONTHS = 24
FEWEST_OF_A_CLASS = 3
MONTHS_A_GROUP = 10
MOST_GROUPS = 8


def reliability(y: ArrayLike, probability: ArrayLike) -> pd.DataFrame:
    """Scored months grouped by probability: the mean `forecast`, the `observed` rate, `rows`, `low` and `high`.

    The bounds are Wilson's 95% interval, which takes months as independent and so is on the narrow side.
    """
    y, probability = np.asarray(y, dtype=float), np.asarray(probability)
    groups = np.clip(len(y) // MONTHS_A_GROUP, 2, MOST_GROUPS)
    months_below = np.sort(probability).searchsorted(probability)
    _, group, rows = np.unique(months_below * groups // len(y), return_inverse=True, return_counts=True)
    forecast, rate = np.bincount(group, probability) / rows, np.bincount(group, y) / rows
    centre = (rate * rows + Z**2 / 2) / (rows + Z**2)
    half = Z * np.sqrt(rate * (1 - rate) * rows + Z**2 / 4) / (rows + Z**2)
    low, high = np.clip([centre - half, centre + half], 0, 1)
    return pd.DataFrame({"forecast": forecast, "observed": rate, "rows": rows, "low": low, "high": high})


def recalibrate(past_probability: ArrayLike, past_y: ArrayLike, probability: ArrayLike) -> np.ndarray:
    """Platt scaling, fitted on earlier out-of-sample predictions whose labels were known at the time.

    A unit normal prior pulls it towards no change, and the slope stays positive, so the order of the months
    is kept. With too short a past the probabilities come back as they are.
    """
    y = np.asarray(past_y, dtype=float)
    if len(y) < FEWEST_MONTHS or min(y.sum(), len(y) - y.sum()) < FEWEST_OF_A_CLASS:
        return np.asarray(probability, dtype=float)
    from scipy.optimize import minimize  # Slow to import, and few studies recalibrate.

    past, unchanged = _design(past_probability), np.array([0.0, 1.0])

    def loss_and_gradient(line: np.ndarray) -> tuple[float, np.ndarray]:
        odds, change = past @ line, line - unchanged
        loss = np.logaddexp(0, odds).sum() - y @ odds + change @ change / 2
        return loss, (expit(odds) - y) @ past + change

    line = minimize(loss_and_gradient, unchanged, jac=True, bounds=[(None, None), (0.01, None)]).x
    return expit(_design(probability) @ line)


def _design(probability: ArrayLike) -> np.ndarray:
    odds = logit(np.clip(np.asarray(probability, dtype=float), 1e-6, 1 - 1e-6))
    return np.column_stack([np.ones_like(odds), odds])
