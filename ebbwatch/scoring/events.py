"""Scoring the probabilities of an event, beside the same scores of the trivial rules."""

import numpy as np
import pandas as pd

from ebbwatch.scoring.event_scores import AlertScores, Confusion, Decisions, EventScores, RatedDecisions
from ebbwatch.scoring.threshold import break_even
from ebbwatch.scoring.verdict import judge_ranking, saving_margin

# Columns of the predictions that hold a baseline's probability. All but the last need no fitting.
BASELINES = ("base_rate", "trailing_rate", "last_outcome", "logistic")


def score(
    predictions: pd.DataFrame, threshold: float, miss_cost: float, false_alarm_cost: float, together: float = 1
) -> EventScores:
    """Score one or more rows in time order, with columns `y`, `probability`, `spread` and `BASELINES`."""
    from sklearn.metrics import average_precision_score  # Slow to import, and reading stored scores needs none.

    y = predictions["y"].to_numpy(dtype=int)
    probability = predictions["probability"].to_numpy(dtype=float)
    costs = (miss_cost, false_alarm_cost)
    chances = {name: predictions[name].to_numpy(dtype=float) for name in BASELINES}
    rules = {"always_alert": np.ones(len(y), dtype=bool), "never_alert": np.zeros(len(y), dtype=bool)}
    rules |= {name: chance >= break_even(*costs) for name, chance in chances.items()}

    baselines = {name: _decisions(y, alert, *costs) for name, alert in rules.items()}
    baselines |= {name: _rated(baselines[name], y, chance) for name, chance in chances.items()}

    alert = probability >= threshold
    decisions, ranking = _decisions(y, alert, *costs), judge_ranking(y, probability, together)
    best = min((name for name in rules if name != "logistic"), key=lambda name: baselines[name].cost)
    saving, margin = baselines[best].cost - decisions.cost, saving_margin(y, alert, rules[best], *costs, together)
    own_brier, reference = brier(y, probability), brier(y, chances["base_rate"])
    # A prediction that is no number must not fail here: the check on the scored rows names it.
    return EventScores(
        rows=len(y),
        verdict=ranking.verdict if ranking else "no_evidence",
        events=int(y.sum()),
        auc=ranking.auc if ranking else None,
        auc_interval=(ranking.low, ranking.high) if ranking else None,
        detectable_auc=ranking.detectable if ranking else None,
        average_precision=average_precision_score(y, np.nan_to_num(probability)) if ranking else None,
        brier=own_brier,
        brier_skill=1 - own_brier / reference if ranking and reference else None,
        spread=predictions["spread"].fillna(0).mean(),
        threshold=threshold,
        cost=decisions.cost,
        confusion=decisions.confusion,
        classes=decisions.confusion.classes,
        at_half=_decisions(y, probability >= 0.5, *costs),
        baselines=baselines,
        alert=AlertScores(
            fired=int(alert.sum()),
            best_trivial=best,
            saving=saving,
            margin=margin,
            verdict="cheaper" if saving > margin else "dearer" if saving < -margin else "no_evidence",
        ),
    )


def brier(y: np.ndarray, probability: np.ndarray) -> float:
    return float(np.mean((probability - y) ** 2))


def _decisions(y: np.ndarray, alert: np.ndarray, miss_cost: float, false_alarm_cost: float) -> Decisions:
    tn, fp, fn, tp = np.bincount(2 * y + alert, minlength=4).tolist()
    return Decisions(cost=fn * miss_cost + fp * false_alarm_cost, confusion=Confusion(tn=tn, fp=fp, fn=fn, tp=tp))


def _rated(decisions: Decisions, y: np.ndarray, chance: np.ndarray) -> RatedDecisions:
    ranking = judge_ranking(y, chance)
    return RatedDecisions(**dict(decisions), auc=ranking.auc if ranking else None, brier=brier(y, chance))
