"""How far an AUC, or an alert's saving, can be told from luck. Rows are in time order throughout."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np
import pandas as pd

Z = NormalDist().inv_cdf(0.975)
POWER = 0.80
_AUCS = np.arange(10_001) / 10_000


@dataclass(frozen=True)
class Ranking:
    """An AUC with its 95% interval, and the least true AUC that this sample had the power to find."""

    auc: float
    low: float
    high: float
    detectable: float

    @property
    def verdict(self) -> Literal["skill", "no_evidence"]:
        return "skill" if self.low > 0.5 else "no_evidence"


def judge_ranking(y: np.ndarray, probability: np.ndarray) -> Ranking | None:
    """A score interval: every true AUC from which the measured one is under Z errors away.

    None where the months are all of one class.
    """
    months, events = len(y), int(y.sum())
    if events in (0, months):
        return None
    ranks = pd.Series(probability).rank().to_numpy() - (months + 1) / 2
    auc = float(0.5 + ranks[y == 1].sum() / (events * (months - events)))
    inflation = persistence(ranks, y)
    plausible = _AUCS[np.abs(_AUCS - auc) <= Z * _standard_error(_AUCS, months, events / months, inflation)]
    low, high = float(plausible.min(initial=auc)), float(plausible.max(initial=auc))
    return Ranking(auc, low, high, detectable_auc(months, events / months, inflation))


def detectable_auc(months: int, base_rate: float, inflation: float = 1.0) -> float:
    """The least true AUC that would be called skill four times in five; 1.0 if none would."""
    if months < 2 or not 0 < base_rate < 1:
        return 1.0
    needed = 0.5 + Z * _standard_error(np.array(0.5), months, base_rate, inflation)
    likely = _AUCS - NormalDist().inv_cdf(POWER) * _standard_error(_AUCS, months, base_rate, inflation)
    return float(_AUCS[likely > needed].min(initial=1.0))


def saving_margin(
    y: np.ndarray, alert: np.ndarray, rival: np.ndarray, miss_cost: float, false_alarm_cost: float
) -> float:
    """The largest gap between two rules' costs that luck would explain, at 95%.

    Only months on which they disagree count. If neither rule is better, each is a fair bet whose variance is
    miss_cost * false_alarm_cost. The sample's own variance would not do: a run of quiet months has none.
    """
    disagreement = alert.astype(float) - rival
    variance = miss_cost * false_alarm_cost * np.count_nonzero(disagreement) * persistence(disagreement, y)
    continuity = (miss_cost + false_alarm_cost) / 2
    return float(Z * np.sqrt(variance) + continuity)


def persistence(weights: np.ndarray, y: np.ndarray) -> float:
    """The factor by which runs in both series inflate the variance of a weighted sum of the labels."""
    return max(1.0, float(1 + 2 * _autocorrelations(weights) @ _autocorrelations(y - y.mean())))


def _autocorrelations(values: np.ndarray) -> np.ndarray:
    """About zero, at lags from 1 to a quarter of the length."""
    products = np.correlate(values, values, "full")[len(values) - 1 :]
    return products[1 : len(values) // 4 + 1] / (products[0] or 1)


def _standard_error(auc: np.ndarray, months: int, base_rate: float, inflation: float) -> np.ndarray:
    """Hanley and McNeil's, in Newcombe's form that treats the two classes alike."""
    pairs = months**2 * base_rate * (1 - base_rate)
    shape = 1 + (months / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    return np.sqrt(inflation * auc * (1 - auc) * shape / pairs)
