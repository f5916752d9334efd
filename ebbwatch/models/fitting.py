"""Fit one model to each fold of a table."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.models import classical
from ebbwatch.models.fitted import Fitted
from ebbwatch.models.fold import Fold
from ebbwatch.models.kinds import ModelSettings, Target
from ebbwatch.models.scaling import Layout
from ebbwatch.splits import feature_columns

__all__ = ["Fitted", "cache_compilations", "fit"]


def cache_compilations(folder: Path) -> None:
    """Keep compiled networks in `folder`, for later runs."""
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)


def fit(
    settings: ModelSettings, table: pd.DataFrame, folds: Sequence[np.ndarray], target: Target = "event"
) -> Iterator[Fitted]:
    """One model for each fold, in order."""
    layout = Layout.of(feature_columns(table), settings.window)
    inputs = table[layout.columns].to_numpy(float)
    for rows in folds:
        x, part = inputs[rows], table.iloc[rows]
        shift, scale = layout.moments(x)
        classes, y = np.unique(part["y"].to_numpy(float), return_inverse=True)
        if len(classes) < 2:
            raise DataError("The training rows have one class only.")
        fold = Fold((x - shift) / scale, y, part["decided"].to_numpy(), part["known"].to_numpy(), classes)
        yield Fitted(settings, target, layout, shift, scale, classes, classical.learn(settings, fold))
