"""The stages that every kind of study shares, from the study file and the splits to the gated test."""

import logging
from functools import partial
from typing import Any

import dagster as dg
import pandas as pd

from assets.metadata import overview, picture, table
from assets.stage import stage
from assets.step import Step
from data_checks import splits as split_checks
from data_checks.models import FITS, MODELS, PREDICTIONS
from data_checks.monitoring import TEST
from ebbwatch.evaluation import choice as evaluation
from ebbwatch.evaluation.validation import Validation
from ebbwatch.index import figures
from ebbwatch.models.fitting import Fitted
from ebbwatch.records.ledger import Months
from ebbwatch.scoring.threshold import cost_curve
from ebbwatch.splits import development, one_table, outline
from ebbwatch.wording import FLATTERED, how_to_open, wording_of
from ebbwatch.workspace.store import Product

_log = logging.getLogger("ebbwatch")


@stage()
def study(step: Step[Any]) -> Product:
    """The study file. Every stage reads it afresh, so an edit needs no reload."""
    recipe = step.study.recipe
    settings = dg.MetadataValue.json(recipe.settings.model_dump(mode="json"))
    return {"title": step.study.title, "recipe": recipe.tag, "settings": settings}


def _show_splits(step: Step[Any], splits: Product) -> Product:
    rows, parts = splits["table"], splits["parts"]["part"]
    purged = rows[parts == "purged"].groupby(["decided", "known"]).size().reset_index(name="rows")
    split = pd.DataFrame.from_dict(splits["outline"], orient="index").reset_index(names="part")
    return {"split": table(split), "purged": table(purged), **overview(rows, "decided", hidden=("y",))}


@stage(suites=split_checks.SUITES, show=_show_splits)
def splits(step: Step[Any]) -> Product:
    """Training, validation and test rows. A row whose label crosses a boundary is purged."""
    labels, split = step.load("labels"), step.settings.split
    rows = one_table(step.load("features")["features"], labels["labels"]).dropna(subset="y", ignore_index=True)
    parts = split.parts(rows)
    for suite in split_checks.SUITES:
        step.check(suite, rows, parts, split)
    return {"table": rows, "parts": parts.to_frame(), "outline": outline(rows, parts), "returns": labels["returns"]}


def _admit(step: Step[Any]) -> None:
    splits = step.load("splits")
    spent = Months.of(development(splits["table"], splits["parts"]["part"]))
    if obstacle := step.gate.admit(spent, _test_months(splits), to_open=step.request.open_test):
        _log.warning(obstacle.partition(". ")[0] + ".")


def _show_models(step: Step[Any], stored: Product) -> Product:
    models = _models(stored)
    notes = pd.DataFrame({"candidate": name, "notes": " ".join(model.notes)} for name, model in models.items())
    return {"candidates": table(notes)}


@stage(suites=[MODELS, FITS], first=_admit, show=_show_models)
def model(step: Step[Any]) -> Product:
    """Every candidate, fitted on the training rows. The months of training and validation are spent first."""
    splits = step.load("splits")
    rows = development(splits["table"], splits["parts"]["part"])
    task = evaluation.task_of(step.study, splits["outline"])
    models = evaluation.train(task, rows)
    step.check(MODELS, models, rows.iloc[evaluation.training_rows(task, rows)])
    notes = [f"{name}: {note}" for name, each in models.items() for note in each.notes]
    step.check(FITS, {"fits_ended_normally": " ".join(notes)})
    return {"names": list(models)} | {str(number): each.to_bytes() for number, each in enumerate(models.values())}


def _show_validation(step: Step[Any], stored: Product) -> Product:
    chosen = Validation(**stored)
    shown = {"model": chosen.model, "caution": FLATTERED, **_show_scores(step, chosen.scores)}
    shown |= {"chosen by": chosen.rule, "leaderboard": table(chosen.leaderboard), "fit": chosen.diagnosis}
    if len(chosen.curves):
        shown["learning curves"] = picture(figures.learning_curves(chosen.curves))
    if chosen.threshold is not None:
        alert, rows = step.settings.alert, chosen.predictions
        curve = cost_curve(rows["y"], rows["probability"], alert.miss_cost, alert.false_alarm_cost)
        shown |= {"threshold": chosen.threshold, "cost curve": picture(figures.cost_curve(curve, chosen.threshold))}
    return shown


@stage(suites=[PREDICTIONS], show=_show_validation)
def validation(step: Step[Any]) -> Product:
    """The candidates on the validation months: one is chosen, and with it the alert's threshold."""
    splits = step.load("splits")
    task = evaluation.task_of(step.study, splits["outline"])
    chosen = evaluation.validate(task, splits["table"], splits["parts"]["part"], _models(step.load("model")))
    step.check(PREDICTIONS, chosen.predictions, step.settings.split)
    return vars(chosen)


@stage(suites=[TEST], after=["splits", "validation"])
def test_evaluation(step: Step[Any]) -> Product:
    """The test: sealed until the study's open_test job is run, then scored once and read from the records."""
    if step.request.open_test:
        splits, chosen = step.load("splits"), Validation(**step.load("validation"))
        score = partial(evaluation.score_test, step.study, splits["table"])
        step.gate.open(_test_months(splits), splits["outline"], chosen, step.store.data_hash, score)
    results = step.results()
    if test := results.test:
        step.check(TEST, {"test_is_clean": test.reuse_note})
        shown = {"test": "opened", "opened at": test.opened_at, **_show_scores(step, test.scores)}
        marks: dict[str, Any] = {"reused": test.reuse_note, "disclosures": " ".join(test.disclosures)}
        roc = test.validation.threshold is not None and test.scores["auc"] is not None
        marks |= {"ROC curve": roc and picture(figures.roc(test.predictions))}
        return shown | {name: mark for name, mark in marks.items() if mark}
    splits = step.store.peek("splits") or {}
    step.check(TEST, {"test_is_clean": results.gate.obstacle(_test_months(splits)) if splits else None})
    return {"test": "sealed", "to open it": how_to_open(step.study.name)}


def _test_months(splits: Product) -> Months:
    return Months.of(splits["table"][splits["parts"]["part"] == "test"])


def _models(stored: Product) -> dict[str, Fitted]:
    return {name: Fitted.from_bytes(stored[str(number)]) for number, name in enumerate(stored["names"])}


def _show_scores(step: Step[Any], scores: dict[str, Any]) -> dict[str, Any]:
    wording = wording_of(step.study)
    return {"verdict": " ".join(wording.sentences(scores)), **wording.headline(scores)} | {
        "scores": dg.MetadataValue.json(scores)
    }


STAGES = (study, splits, model, validation, test_evaluation)
