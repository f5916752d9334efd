"""An index study's pipeline."""

from assets.asset import Metadata
from assets.downloading import download_if_due
from assets.metadata import of_rows, overview, picture
from assets.pipeline import pipeline
from assets.step import Step
from data_checks.index import SUITES
from ebbwatch.evaluation.validation import Validation
from ebbwatch.index import figures
from ebbwatch.index.study import IndexStudy
from ebbwatch.records.openings import Tested
from ebbwatch.scoring.event_scores import EventScores
from ebbwatch.scoring.threshold import cost_curve


def _download(step: Step) -> None:
    download_if_due(step, step.study.settings.data)
    if step.request.refresh:
        step.store.note_refresh()


def _show_threshold(step: Step, chosen: Validation[EventScores]) -> Metadata:
    alert, rows, threshold = step.study.settings.alert, chosen.predictions, chosen.scores.threshold
    curve = cost_curve(rows["y"], rows["probability"], alert.miss_cost, alert.false_alarm_cost)
    return {"threshold": threshold, "cost curve": picture(figures.cost_curve(curve, threshold))}


def _show_roc(step: Step, test: Tested[EventScores]) -> Metadata:
    return {} if test.scores.auc is None else {"ROC curve": picture(figures.roc(test.predictions))}


ASSETS = pipeline(
    IndexStudy.graph,
    SUITES,
    shown={
        "daily_bars": lambda step, daily: overview(daily.bars.reset_index(), "date"),
        "monthly_bars": lambda step, monthly: overview(monthly.bars.reset_index(), "date"),
        "features": lambda step, features: of_rows(features.rows),
        "labels": lambda step, labels: of_rows(labels.rows),
        "validation": _show_threshold,
        "test_evaluation": _show_roc,
    },
    first={"daily_bars": _download},
)
