"""Scores in sentences: the same words on the command line, in the UI, in a message and in the report."""

from collections.abc import Mapping
from typing import Any

VERDICTS = {"skill": "Evidence of skill", "no_evidence": "No evidence of skill"}
RULES = {
    "always_alert": "always alerting",
    "never_alert": "never alerting",
    "base_rate": "alerting on the training base rate",
    "trailing_rate": "alerting on the trailing 36-month rate",
    "last_outcome": "repeating the last known outcome",
    "logistic": "logistic regression",
}
BACKFILLED = "Issued after the 10th of their month, these forecasts prove less than live ones."


def question(kind: str, level: float, horizon: int) -> str:
    """A label in words. Volatility is turbulence, not downside: a wild month can end higher."""
    size, period = f"{100 * level:g}%", "next month" if horizon == 1 else f"over the next {horizon} months"
    return {
        "return": f"Will the index {f'return less than {size}' if level else 'fall'} {period}?",
        "drawdown": f"Will the index fall more than {size} from a peak {period}?",
        "volatility": f"Will there be turbulence {period}: annualised volatility above {size}, up or down?",
    }[kind]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def threshold_words(threshold: float) -> str:
    if 0 < threshold <= 1:
        return f"{100 * threshold:.3g}%"
    return "never alert" if threshold > 1 else "always alert"


def verdict_sentence(scores: Mapping[str, Any]) -> str:
    """Whether the probabilities rank months better than chance, and on what evidence."""
    return f"{VERDICTS[scores['verdict']]}: {evidence_sentence(scores)}"


def evidence_sentence(scores: Mapping[str, Any]) -> str:
    months = counted(scores["rows"], "month")
    if scores["auc"] is None:
        had = "all" if scores["events"] else "none"
        return f"{months} scored and {had} had the event, so there is nothing to rank."
    low, high = scores["auc_interval"]
    measured = f"AUC {scores['auc']:.2f} (95% interval {low:.2f} to {high:.2f}; chance is 0.50) over {months}"
    measured += f" with {counted(scores['events'], 'event')}"
    if scores["verdict"] == "skill":
        return f"{measured}."
    if (detectable := scores["detectable_auc"]) >= 1:
        return f"{measured}, too few to show any skill."
    return f"{measured}, which could reliably show only a true AUC of {detectable:.2f} or more."


def alert_sentence(scores: Mapping[str, Any]) -> str:
    """How often the alert fires, and whether it is really cheaper than the best trivial rule."""
    alert = scores["alert"]
    rival = alert["best_trivial"]
    comparison = {"cheaper": "is cheaper than", "dearer": "costs more than", "no_evidence": "cannot be told from"}
    return (
        f"The alert {comparison[alert['verdict']]} {RULES[rival]}: "
        f"it fired in {alert['fired']:,} of {counted(scores['rows'], 'month')} "
        f"and cost {scores['cost']:g} against {scores['baselines'][rival]['cost']:g}."
    )
