"""A model's gain over a rival, pooled over markets, and how far it can be told from luck.

Markets move together, so a month is one observation however many markets it has.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ebbwatch.scoring.scores import Figures

FALSE_SKILL = 0.025
"""How often the low end of an interval may lie above the true gain."""

_FEWEST_MONTHS = 12


class Gain(Figures):
    """One less the ratio of the model's mean loss to the rival's. Under a year of months gives no `interval`."""

    gain: float
    interval: tuple[float, float] | None

    @property
    def is_clear(self) -> bool:
        return self.interval is not None and self.interval[0] > 0

    def words(self) -> str:
        interval = (
            "too few months for an interval" if not self.interval else "{:+z.1%} to {:+z.1%}".format(*self.interval)
        )
        return f"{self.gain:+z.1%} ({interval})"


def gain_over(model: np.ndarray, rival: np.ndarray, together: float = 1) -> Gain:
    """From losses by months and markets, NaN where a market has none. Each market's gain counts alike.

    The interval is widened for the number of recipes that were opened `together`.
    """
    months = ~np.isnan(rival).all(axis=1)
    shares = (rival - model)[months] / np.maximum(np.nansum(rival, axis=0), 1e-12)
    monthly = np.nansum(shares, axis=1) * len(shares) / rival.shape[1]
    gain = float(monthly.mean())
    if len(monthly) < _FEWEST_MONTHS:
        return Gain(gain=gain, interval=None)
    margin = _margin(monthly, FALSE_SKILL / together)
    return Gain(gain=gain, interval=(gain - margin, min(gain + margin, 1)))


def by_month_and_market(rows: pd.DataFrame, values: pd.DataFrame) -> tuple[dict[str, np.ndarray], list[str]]:
    """Each column of the rows' values as months by markets, and the markets' names."""
    month, _ = pd.factorize(rows["decided"].dt.to_period("M"), sort=True)
    market, names = pd.factorize(rows["entity"], sort=True)
    grids = np.full((values.shape[1], month.max() + 1, len(names)), np.nan)
    grids[:, month, market] = values.to_numpy().T
    return dict(zip(values.columns, grids, strict=True)), names.tolist()


def _margin(monthly: np.ndarray, level: float) -> float:
    """Student's t on an equal-weighted cosine variance, which allows for runs of good and bad months."""
    months = len(monthly)
    terms = int(0.4 * months ** (2 / 3))
    cosines = np.cos(np.pi * np.arange(1, terms + 1)[:, None] * (np.arange(months) + 0.5) / months)
    variance = np.mean((cosines @ monthly) ** 2) * 2 / months
    return float(stdtrit(terms, 1 - level) * np.sqrt(variance / months))
