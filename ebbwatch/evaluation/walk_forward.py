"""The one function that predicts months under the refit rule: for validation, the test and live months."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from ebbwatch.models.fitting import Fitted, fit
from ebbwatch.models.kinds import ModelSettings, Target
from ebbwatch.splits import KEYS, PurgedWalkForward


@dataclass(frozen=True)
class Block:
    """One refit: its model, the positions that it learned from, and those that it predicts."""

    model: Fitted
    learned: np.ndarray
    predicted: np.ndarray


def refits(
    table: pd.DataFrame,
    walk: PurgedWalkForward,
    wanted: np.ndarray,
    settings: ModelSettings,
    target: Target,
    first: Fitted | None = None,
) -> Iterator[Block]:
    """Fit what the `wanted` rows need and no more. `first` is the first block's model, if it is at hand."""
    folds = [(learned, predicted[wanted[predicted]]) for learned, predicted in walk.split()]
    ready = [first] if first and len(folds[0][1]) else []
    folds = [fold for fold in folds if len(fold[1])]
    missing = [learned for learned, _ in folds[len(ready) :]]
    models = chain(ready, fit(settings, table, missing, target) if missing else ())
    return (Block(model, *fold) for model, fold in zip(models, folds, strict=True))


def predict(table: pd.DataFrame, block: Block) -> pd.DataFrame:
    """The block's rows with the members' mean `prediction` and `spread`, and what its model had learned.

    `base_rate` is the mean label of those rows and `fitted_through` the day their last label was known.
    """
    rows, learned = table.iloc[block.predicted], table[["known", "y"]].iloc[block.learned]
    members = np.asarray(block.model.members(rows), dtype=float)
    return rows[KEYS].assign(
        prediction=members.mean(axis=0),
        spread=members.std(axis=0),
        base_rate=learned["y"].mean(),
        fitted_through=learned["known"].max(),
    )
