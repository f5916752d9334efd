"""Every score of a set of predictions, beside the same scores of the trivial rules."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from ebbwatch.scoring.threshold import break_even
from ebbwatch.scoring.verdict import judge_ranking, saving_margin

# Columns of the predictions that hold a baseline's probability. All but the last need no fitting.
BASELINES = ("base_rate", "trailing_rate", "last_outcome", "logistic")


def score(predictions: pd.DataFrame, threshold: float, miss_cost: float, false_alarm_cost: float) -> dict[str, Any]:
    """Score one or more rows in time order, with columns `y`, `probability`, `spread` and `BASELINES`.

    The result is plain JSON. A score that one class alone cannot give is None.
    """
    y = predictions["y"].to_numpy(dtype=int)
    probability = predictions["probability"].to_numpy(dtype=float)
    chances = {name: predictions[name].to_numpy(dtype=float) for name in BASELINES}
    rules = {"always_alert": np.ones(len(y), dtype=bool), "never_alert": np.zeros(len(y), dtype=bool)}
    rules |= {name: chance >= break_even(miss_cost, false_alarm_cost) for name, chance in chances.items()}
    costs = (miss_cost, false_alarm_cost)

    baselines = {name: _decisions(y, alert, *costs) for name, alert in rules.items()}
    for name, chance in chances.items():
        rival = judge_ranking(y, chance)
        baselines[name] |= {"auc": rival and rival.auc, "brier": _brier(y, chance)}

    alert = probability >= threshold
    decisions, ranking, brier = (_decisions(y, alert, *costs), judge_ranking(y, probability), _brier(y, probability))
    best = min((name for name in rules if name != "logistic"), key=lambda name: baselines[name]["cost"])
    saving, margin = baselines[best]["cost"] - decisions["cost"], saving_margin(y, alert, rules[best], *costs)
    reference = baselines["base_rate"]["brier"]
    return {
        "rows": len(y),
        "events": int(y.sum()),
        "auc": ranking and ranking.auc,
        "auc_interval": ranking and [ranking.low, ranking.high],
        "detectable_auc": ranking and ranking.detectable,
        "verdict": ranking.verdict if ranking else "no_evidence",
        "average_precision": ranking and float(average_precision_score(y, probability)),
        "brier": brier,
        "brier_skill": 1 - brier / reference if reference else None,
        "spread": float(predictions["spread"].fillna(0).mean()),
        "threshold": float(threshold),
        **decisions,
        "classes": _classes(**decisions["confusion"]),
        "at_half": _decisions(y, probability >= 0.5, *costs),
        "baselines": baselines,
        "alert": {
            "fired": int(alert.sum()),
            "best_trivial": best,
            "saving": saving,
            "margin": margin,
            "verdict": "cheaper" if saving > margin else "dearer" if saving < -margin else "no_evidence",
        },
    }


def _brier(y: np.ndarray, probability: np.ndarray) -> float:
    return float(np.mean((probability - y) ** 2))


def _decisions(y: np.ndarray, alert: np.ndarray, miss_cost: float, false_alarm_cost: float) -> dict[str, Any]:
    tn, fp, fn, tp = np.bincount(2 * y + alert, minlength=4).tolist()
    return {
        "cost": float(fn * miss_cost + fp * false_alarm_cost),
        "confusion": {"tn": tn, "fp": fp, "fn": fn, "tp": tp},
    }


def _classes(tn: int, fp: int, fn: int, tp: int) -> dict[str, Any]:
    def scores(right: int, wrongly_called: int, missed: int) -> dict[str, float | None]:
        called, months = right + wrongly_called, right + missed
        return {
            "precision": right / called if called else None,
            "recall": right / months if months else None,
            "f1": 2 * right / (called + months) if called + months else None,
            "rows": months,
        }

    return {"no_event": scores(tn, fn, fp), "event": scores(tp, fp, fn)}
