"""Scores in sentences: the same words on the command line, in the UI, in a message and in the report."""

from collections.abc import Mapping
from typing import Any

RULES = {
    "always_alert": "always alerting",
    "never_alert": "never alerting",
    "base_rate": "alerting on the training base rate",
    "trailing_rate": "alerting on the trailing 36-month rate",
    "last_outcome": "repeating the last known outcome",
    "logistic": "logistic regression",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def verdict_sentence(scores: Mapping[str, Any]) -> str:
    """Whether the probabilities rank months better than chance."""
    months = counted(scores["rows"], "month")
    if scores["auc"] is None:
        had = "every one" if scores["events"] else "none"
        return f"No evidence of skill: of {months} scored, {had} had the event, so there is nothing to rank."
    low, high = scores["auc_interval"]
    measured = f"AUC {scores['auc']:.2f} (95% interval {low:.2f} to {high:.2f}; chance is 0.50) over {months}"
    if scores["verdict"] == "skill":
        return f"Evidence of skill: {measured}."
    if (detectable := scores["detectable_auc"]) >= 1:
        return f"No evidence of skill: {measured}, too few to show any."
    return f"No evidence of skill: {measured}, enough to find a true AUC of {detectable:.2f} or more."


def alert_sentence(scores: Mapping[str, Any]) -> str:
    """How often the alert fires, and whether it is really cheaper than the best trivial rule."""
    alert = scores["alert"]
    rival = alert["best_trivial"]
    comparison = {
        "cheaper": "is cheaper than",
        "dearer": "costs more than",
        "no_evidence": "cannot be told from",
    }
    return (
        f"The alert {comparison[alert['verdict']]} {RULES[rival]}: "
        f"it fired in {alert['fired']:,} of {counted(scores['rows'], 'month')} "
        f"and cost {scores['cost']:g} against {scores['baselines'][rival]['cost']:g}."
    )
