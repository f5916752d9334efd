"""Scoring the test with the choices that were fixed at its opening."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ebbwatch.evaluation.history import History
from ebbwatch.evaluation.snapshots import Snapshot, take_snapshot
from ebbwatch.evaluation.task import Task
from ebbwatch.evaluation.validation import Validation
from ebbwatch.evaluation.walk_forward import CANDIDATE, Refit, Walk
from ebbwatch.models.kinds import ModelSettings
from ebbwatch.scoring.scores import Scores


@dataclass(frozen=True)
class Result:
    """The test's scores and predictions, and what the forecasts after it start from."""

    scores: Scores
    predictions: pd.DataFrame
    refits: Iterable[Refit]
    snapshot: Snapshot


def score_test(
    task: Task[Any], walk: Walk, wanted: pd.Index, chosen: Validation[Any], history: History, together: int
) -> Result:
    predictions = task.condensed(predict_beside_rivals(task, walk, wanted, chosen.candidate)).reset_index(drop=True)
    refits, snapshot = models_to_keep(task, walk, walk.rows.loc[wanted, "decided"].max(), chosen.candidate, history)
    return Result(task.score(predictions, chosen.threshold, together), predictions, refits, snapshot)


def predict_beside_rivals(task: Task[Any], walk: Walk, wanted: pd.Index, candidate: ModelSettings) -> pd.DataFrame:
    return task.beside_rivals(walk, task.predict(walk, wanted, candidate), candidate)


def models_to_keep(
    task: Task[Any], walk: Walk, day: pd.Timestamp, candidate: ModelSettings, history: History
) -> tuple[list[Refit], Snapshot]:
    """The refits that the decision on `day` uses, since later ones may too, and a snapshot by the candidate's."""
    last = Walk(walk.table, walk.split, walk.start, walk.at_hand.values())
    wanted = walk.rows.index[walk.rows["decided"].dt.to_period("M") == day.to_period("M")]
    predict_beside_rivals(task, last, wanted, candidate)
    (block,) = last.blocks_of(wanted)
    snapshot = take_snapshot(history, last, task.forecaster(candidate), last.used[CANDIDATE, block])
    return list(last.used.values()), snapshot
