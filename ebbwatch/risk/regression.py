"""Distributions by regression: a level, a width, and the shape of what is left over.

Volatility and drawdown are regressed as logarithms. The return's distribution is that of past returns in units of
the volatility that was forecast for them.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ebbwatch.market.indicators import ROLLING_MONTH
from ebbwatch.models.scaling import moments
from ebbwatch.risk import quantiles

# What is added to volatility and to drawdown before the logarithm: a month can have no drawdown at all.
_FLOORS = np.array([1e-4, 0.01])
# A width that is extrapolated stays above this share of the mean width.
_NARROWEST = 0.3


@dataclass(frozen=True)
class Penalties:
    """Ridge penalties on standardised features: for the levels of volatility and of drawdown, and for both widths."""

    volatility: float
    drawdown: float
    width: float


def log_volatility(outcomes: np.ndarray) -> np.ndarray:
    return np.log(outcomes[:, 0] + _FLOORS[0])


def fit(
    x: np.ndarray, outcomes: np.ndarray, penalties: Penalties, second_opinion: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Learn from rows of features and of the three outcomes.

    A `second_opinion` of each row's log volatility is averaged with the regression's own.
    """
    centre, scale = moments(x)
    design = _design(x, centre, scale)
    gram, logs = design.T @ design, np.log(outcomes[:, :2] + _FLOORS)

    def ridge(y: np.ndarray, penalty: float) -> np.ndarray:
        return np.linalg.solve(gram + np.diag([0, *[penalty] * x.shape[1]]), design.T @ y)

    level = np.column_stack([ridge(logs[:, 0], penalties.volatility), ridge(logs[:, 1], penalties.drawdown)])
    levels = _levels(design, level, second_opinion)
    residuals = logs - levels
    width = ridge(np.abs(residuals), penalties.width)
    left_over = np.column_stack([residuals / _widths(design, width), outcomes[:, 2] / np.exp(levels[:, 0])])
    return {"centre": centre, "scale": scale, "level": level, "width": width, "shape": quantiles.of_sample(left_over.T)}


def predict(
    model: Mapping[str, np.ndarray], x: np.ndarray, sessions: np.ndarray, second_opinion: np.ndarray | None = None
) -> np.ndarray:
    """Rows by measures by quantiles, for months of so many sessions."""
    design, shape = _design(x, model["centre"], model["scale"]), model["shape"]
    levels, widths = _levels(design, model["level"], second_opinion), _widths(design, model["width"])
    sizes = (np.exp(levels[..., None] + widths[..., None] * shape[:2]) - _FLOORS[:, None]).clip(0)
    length = np.sqrt(sessions / ROLLING_MONTH)[:, None]
    returns = np.exp(levels[:, :1]) * shape[2] * length
    return np.stack([sizes[:, 0], (sizes[:, 1] * length).clip(max=1), returns.clip(min=-1)], axis=1)


def _design(x: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(x)), (x - centre) / scale])


def _levels(design: np.ndarray, weights: np.ndarray, second_opinion: np.ndarray | None) -> np.ndarray:
    levels = design @ weights
    if second_opinion is not None:
        levels[:, 0] = (levels[:, 0] + second_opinion) / 2
    return levels


def _widths(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The features are centred, so the intercepts are the mean widths."""
    return np.maximum(design @ weights, _NARROWEST * weights[0] + 1e-12)
