"""How far an AUC, or an alert's saving, can be told from luck. Rows are in time order throughout."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np
import pandas as pd

FALSE_SKILL = 0.025
"""How often a test of a model with no skill may say that it has some."""

Z = NormalDist().inv_cdf(1 - FALSE_SKILL)
POWER = 0.80
_AUCS = np.arange(10_001) / 10_000


@dataclass(frozen=True)
class Ranking:
    """An AUC with its 95% interval, and the least true AUC that this sample had the power to find."""

    auc: float
    low: float
    high: float
    detectable: float
    verdict: Literal["skill", "no_evidence"]


def critical_z(together: float) -> float:
    """The standard errors that a verdict needs, where this many share the chance of a false one."""
    return -NormalDist().inv_cdf(FALSE_SKILL / together)


def judge_ranking(y: np.ndarray, probability: np.ndarray, together: float = 1) -> Ranking | None:
    """A score interval: every true AUC from which the measured one is under Z errors away.

    None where the months are all of one class.
    """
    if not (measured := _measure(y, probability)):
        return None
    auc, sample = measured[0], measured[1:]
    plausible = _AUCS[np.abs(_AUCS - auc) <= Z * _standard_error(_AUCS, *sample)]
    low, high = float(plausible.min(initial=auc)), float(plausible.max(initial=auc))
    return Ranking(auc, low, high, detectable_auc(*sample, together), ranking_verdict(y, probability, together))


def ranking_verdict(y: np.ndarray, probability: np.ndarray, together: float = 1) -> Literal["skill", "no_evidence"]:
    """Skill if the AUC is further above chance than the recipes that are judged `together` could get by luck."""
    if not (measured := _measure(y, probability)):
        return "no_evidence"
    auc, sample = measured[0], measured[1:]
    return "skill" if auc - 0.5 > critical_z(together) * _standard_error(np.array(0.5), *sample) else "no_evidence"


def _measure(y: np.ndarray, probability: np.ndarray) -> tuple[float, int, float, float] | None:
    """The AUC; and the months, base rate and inflation that its error depends on."""
    months, events = len(y), int(y.sum())
    if events in (0, months):
        return None
    ranks = pd.Series(probability).rank().to_numpy() - (months + 1) / 2
    auc = float(0.5 + ranks[y == 1].sum() / (events * (months - events)))
    return auc, months, events / months, persistence(ranks, y)


def detectable_auc(months: int, base_rate: float, inflation: float = 1.0, together: float = 1) -> float:
    """The least true AUC that would be called skill four times in five; 1.0 if none would."""
    if months < 2 or not 0 < base_rate < 1:
        return 1.0
    needed = 0.5 + critical_z(together) * _standard_error(np.array(0.5), months, base_rate, inflation)
    likely = _AUCS - NormalDist().inv_cdf(POWER) * _standard_error(_AUCS, months, base_rate, inflation)
    return float(_AUCS[likely > needed].min(initial=1.0))


def saving_margin(
    y: np.ndarray, alert: np.ndarray, rival: np.ndarray, miss_cost: float, false_alarm_cost: float, together: float = 1
) -> float:
    """The largest gap between two rules' costs that luck would explain, at 95%.

    Only months on which they disagree count. If neither rule is better, each is a fair bet whose variance is
    miss_cost * false_alarm_cost. The sample's own variance would not do: a run of quiet months has none.
    """
    disagreement = alert.astype(float) - rival
    variance = miss_cost * false_alarm_cost * np.count_nonzero(disagreement) * persistence(disagreement, y)
    continuity = (miss_cost + false_alarm_cost) / 2
    return float(critical_z(together) * np.sqrt(variance) + continuity)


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
