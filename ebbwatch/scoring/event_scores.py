"""The scores of forecasts of an event, and their wording. docs/scores.md defines each."""

from statistics import fmean
from typing import Literal

from ebbwatch.scoring.scores import Figures, Scores
from ebbwatch.scoring.wording import VERDICTS, counted, frozen_alert

RULES = {
    "always_alert": "always alerting",
    "never_alert": "never alerting",
    "base_rate": "alerting on the training base rate",
    "trailing_rate": "alerting on the trailing 36-month rate",
    "last_outcome": "repeating the last known outcome",
    "logistic": "logistic regression",
}
_COMPARISONS = {"cheaper": "is cheaper than", "dearer": "costs more than", "no_evidence": "cannot be told from"}


class ClassScores(Figures):
    precision: float | None
    recall: float | None
    f1: float | None
    rows: int


class Confusion(Figures):
    """The four counts, from which the rows of scikit-learn's `classification_report` follow."""

    tn: int
    fp: int
    fn: int
    tp: int

    @property
    def rows(self) -> int:
        return self.tn + self.fp + self.fn + self.tp

    @property
    def accuracy(self) -> float:
        return (self.tn + self.tp) / self.rows

    @property
    def classes(self) -> dict[str, ClassScores]:
        return {
            "no_event": _class_scores(right=self.tn, wrongly_called=self.fn, missed=self.fp),
            "event": _class_scores(right=self.tp, wrongly_called=self.fp, missed=self.fn),
        }

    @property
    def macro_average(self) -> ClassScores:
        """The classes count equally. One that neither occurred nor was predicted is left out."""
        seen = [scores for scores in self.classes.values() if scores.f1 is not None]
        return _average(seen, weights=[1] * len(seen))

    @property
    def weighted_average(self) -> ClassScores:
        """Each class counts by its number of months."""
        classes = list(self.classes.values())
        return _average(classes, weights=[scores.rows for scores in classes])


def _class_scores(right: int, wrongly_called: int, missed: int) -> ClassScores:
    called, months = right + wrongly_called, right + missed
    return ClassScores(
        precision=right / called if called else None,
        recall=right / months if months else None,
        f1=2 * right / (called + months) if called + months else None,
        rows=months,
    )


def _average(classes: list[ClassScores], weights: list[int]) -> ClassScores:
    """A score that is undefined counts as zero, as it does in scikit-learn."""
    return ClassScores(
        precision=fmean([scores.precision or 0 for scores in classes], weights),
        recall=fmean([scores.recall or 0 for scores in classes], weights),
        f1=fmean([scores.f1 or 0 for scores in classes], weights),
        rows=sum(scores.rows for scores in classes),
    )


class Decisions(Figures):
    """What a rule's alerts came to."""

    cost: float
    confusion: Confusion


class RatedDecisions(Decisions):
    """Those of a rule that has probabilities too."""

    auc: float | None
    brier: float


class AlertScores(Figures):
    """The alert against the cheapest rule that needs no fitting. Luck explains a `saving` within the `margin`."""

    fired: int
    best_trivial: str
    saving: float
    margin: float
    verdict: Literal["cheaper", "dearer", "no_evidence"]


class EventScores(Scores):
    """A score that one class alone cannot give is None."""

    events: int
    auc: float | None
    auc_interval: tuple[float, float] | None
    detectable_auc: float | None
    average_precision: float | None
    brier: float
    brier_skill: float | None
    spread: float
    threshold: float
    cost: float
    confusion: Confusion
    classes: dict[str, ClassScores]
    at_half: Decisions
    baselines: dict[str, RatedDecisions | Decisions]
    alert: AlertScores

    @property
    def least_brier_skill(self) -> float | None:
        """The smaller of the gains over the base rate and over the trailing rate. One class alone gives none."""
        rates = [self.baselines[name] for name in ("base_rate", "trailing_rate")]
        better = min(rate.brier for rate in rates if isinstance(rate, RatedDecisions))
        return 1 - self.brier / better if self.auc is not None and better else None

    def sentences(self) -> list[str]:
        return [f"{VERDICTS[self.verdict]}: {self.evidence()}", self.alert_sentence()]

    def headline(self) -> dict[str, str]:
        interval = self.auc_interval
        return {
            "AUC (95%)": f"{self.auc:.2f} ({interval[0]:.2f}-{interval[1]:.2f})" if interval else "-",
            "Brier skill": "-" if self.least_brier_skill is None else f"{self.least_brier_skill:+.2f}",
            "cost": f"{self.cost:g}",
            "always alert": f"{self.baselines['always_alert'].cost:g}",
            "never alert": f"{self.baselines['never_alert'].cost:g}",
        }

    def evidence(self) -> str:
        """How well the probabilities rank the months, and what a sample like this could have shown."""
        months = counted(self.rows, "month")
        if self.auc_interval is None or self.detectable_auc is None:
            return f"{months} scored and {'all' if self.events else 'none'} had the event, so there is nothing to rank."
        low, high = self.auc_interval
        measured = f"AUC {self.auc:.2f} (95% interval {low:.2f} to {high:.2f}; chance is 0.50) over {months}"
        measured += f" with {counted(self.events, 'event')}"
        if low > 0.5:
            return f"{measured}."
        if self.detectable_auc >= 1:
            return f"{measured}, too few to show any skill."
        return f"{measured}, which could reliably show only a true AUC of {self.detectable_auc:.2f} or more."

    def alert_sentence(self) -> str:
        """How often the alert fires, and whether it is really cheaper than the best trivial rule."""
        rival = self.alert.best_trivial
        if frozen := frozen_alert(self.threshold):
            return f"{frozen} It cost {self.cost:g}, against {self.baselines[rival].cost:g} for {RULES[rival]}."
        return (
            f"The alert {_COMPARISONS[self.alert.verdict]} {RULES[rival]}: "
            f"it fired in {self.alert.fired:,} of {counted(self.rows, 'month')} "
            f"and cost {self.cost:g} against {self.baselines[rival].cost:g}."
        )
