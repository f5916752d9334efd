"""A distribution as its quantiles from 1% to 99%, along an array's last axis, and what is read off them."""

from collections.abc import Iterable

import numpy as np

from ebbwatch.risk.columns import MEASURES

LEVELS = np.arange(1, 100) / 100
NAMES = [f"q{percent:02d}" for percent in range(1, 100)]
_PACKED = np.dtype("<f4")


def of_sample(values: np.ndarray) -> np.ndarray:
    """The quantiles of the values along the last axis, as NumPy defines them, but quicker for being sorted once."""
    ordered = np.sort(values)
    place = LEVELS * (ordered.shape[-1] - 1)
    below, above = ordered[..., np.floor(place).astype(int)], ordered[..., np.ceil(place).astype(int)]
    return below + (above - below) * (place % 1)


def at(quantiles: np.ndarray, percent: int) -> np.ndarray:
    return quantiles[..., percent - 1]


def crps(quantiles: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Twice the mean pinball loss."""
    error = outcomes[..., None] - quantiles
    return 2 * (error * (LEVELS - (error < 0))).mean(axis=-1)


def rank(quantiles: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """How many quantiles lie at or below the outcome: from 0 to 99, each as likely if the forecast is right."""
    return (quantiles <= outcomes[..., None]).sum(axis=-1)


def chance_above(quantiles: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For each row, the chance of passing its level. The quantiles say nothing finer than 1% or 99%."""
    return np.array([1 - np.interp(level, own, LEVELS) for own, level in zip(quantiles, levels, strict=True)])


def value_at_risk(returns: np.ndarray) -> np.ndarray:
    """The loss that is passed one month in twenty, as a positive fraction."""
    return -at(returns, 5)


def expected_shortfall(returns: np.ndarray) -> np.ndarray:
    """The mean loss in the worst month of twenty. Beyond the 1% quantile the tail is taken to be exponential."""
    tail = returns[..., :5]
    between = (tail[..., :-1] + tail[..., 1:]).sum(axis=-1) / 2
    beyond = tail[..., 0] - (tail[..., 4] - tail[..., 0]) / np.log(5)
    return -(between + beyond) / 5


def pack(quantiles: np.ndarray) -> list[bytes]:
    """Rows by measures by quantiles as one cell a row. As 297 columns, they would swamp the records."""
    return [row.tobytes() for row in quantiles.astype(_PACKED)]


def unpack(cells: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(cells), _PACKED).reshape(-1, len(MEASURES), len(LEVELS)).astype(float)
