"""Training, validation and the test, for every kind of study."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.evaluation.study import Study
from ebbwatch.evaluation.task import Task
from ebbwatch.evaluation.validation import Validation
from ebbwatch.firms.task import FirmTask
from ebbwatch.index.task import IndexTask
from ebbwatch.models.diagnosis import diagnose
from ebbwatch.models.fitting import Fitted, fit
from ebbwatch.records.ledger import Months
from ebbwatch.records.openings import Opening
from ebbwatch.scoring.drivers import importance
from ebbwatch.splits import development, feature_columns

_TASKS: dict[str, type[Task[Any]]] = {"index": IndexTask, "firms": FirmTask}


def task_of(study: Study[Any], split: Mapping[str, Any]) -> Task[Any]:
    return _TASKS[study.settings.kind](study.settings, split["validation"]["start"])


def training_rows(task: Task[Any], table: pd.DataFrame) -> np.ndarray:
    """The positions that the first model learns from."""
    return next(task.settings.split.walk(table, task.start).split())[0]


def train(task: Task[Any], table: pd.DataFrame) -> dict[str, Fitted]:
    """Fit every candidate on the training rows."""
    models, rows = {}, training_rows(task, table)
    for name, candidate in task.settings.models.items():
        lesson, target = task.lesson(table, candidate)
        (models[name],) = fit(candidate, lesson, [rows], target)
    return models


def validate(task: Task[Any], table: pd.DataFrame, parts: pd.Series, models: Mapping[str, Fitted]) -> Validation:
    """Choose a candidate and its threshold, from a table that no longer holds the test's rows."""
    table = development(table, parts)
    wanted = (parts[table.index] == "validation").to_numpy()
    candidates = task.settings.models
    predictions = {name: task.predict(table, wanted, candidates[name], models[name]) for name in models}
    standings = {name: task.standing(own) for name, own in predictions.items()}
    settings = {name: candidate.model_dump(mode="json") for name, candidate in candidates.items()}
    # Ties go by the settings, since names and order are no part of a recipe.
    ranked = sorted(models, key=lambda name: (standings[name][0], json.dumps(settings[name], sort_keys=True)))
    best = ranked[0]

    chosen = task.beside_baselines(table, predictions[best], candidates[best]).reset_index(drop=True)
    threshold, model = task.threshold(chosen), models[best]
    lesson, _ = task.lesson(table, candidates[best])
    learned, held_out = lesson.iloc[training_rows(task, table)], lesson[wanted]
    errors = [float(np.mean((model.predict(rows) - rows["y"]) ** 2)) for rows in (learned, held_out)]
    baselines = [float(np.mean((learned["y"].mean() - rows["y"]) ** 2)) for rows in (learned, held_out)]
    return Validation(
        model=best,
        settings=settings[best],
        threshold=threshold,
        scores=task.score(chosen, threshold),
        rule=task.rule,
        leaderboard=pd.DataFrame(
            {"candidate": name, "kind": candidates[name].kind, **standings[name][1]} for name in ranked
        ),
        predictions=chosen,
        curves=model.curves,
        importance=importance(model.predict, held_out, feature_columns(table)),
        diagnosis=diagnose(*errors, *baselines),
        notes=list(model.notes),
    )


def predict_as_tested(study: Study[Any], opening: Opening, table: pd.DataFrame, wanted: np.ndarray) -> pd.DataFrame:
    """Predict rows with the candidate and the boundaries that were fixed when the test was opened."""
    task, candidate = task_of(study, opening.split), opening.validation.candidate
    return task.beside_baselines(table, task.predict(table, wanted, candidate), candidate)


def score_test(study: Study[Any], table: pd.DataFrame, opening: Opening) -> tuple[dict[str, Any], pd.DataFrame]:
    """The scores and predictions of the months that `opening` has spent."""
    test = opening.split["test"]
    wanted = table["decided"].dt.strftime("%Y-%m").between(test["start"], test["end"]).to_numpy()
    if not wanted.any() or Months.of(table[wanted]) != opening.months:
        raise DataError(
            f"The opening of {opening.opened_at[:10]} was interrupted, and the data no longer cover its "
            f"months, {opening.months}. Restore them and run again."
        )
    predictions = predict_as_tested(study, opening, table, wanted).reset_index(drop=True)
    return task_of(study, opening.split).score(predictions, opening.validation.threshold), predictions
