"""Fit one model to each fold of a table."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from ebbwatch.errors import DataError, StudyError
from ebbwatch.models.fitted import Fitted
from ebbwatch.models.fold import Fold, Learned
from ebbwatch.models.kinds import Ensemble, ModelSettings, Target
from ebbwatch.models.scaling import Layout
from ebbwatch.splits import feature_columns

__all__ = ["Fitted", "cache_compilations", "fit"]

_compilations: Path | None = None


def cache_compilations(folder: Path) -> None:
    """Keep compiled networks in `folder`, for later runs. JAX is not imported until one is fitted."""
    global _compilations
    _compilations = folder


def fit(
    settings: ModelSettings,
    table: pd.DataFrame,
    folds: Sequence[np.ndarray],
    target: Target = "event",
    listed_days: int = 0,
) -> Iterator[Fitted]:
    """One model for each fold of row positions, in order. Each depends on its rows and the settings alone.

    `listed_days` is how many days of the daily window the study lists as features for every model.
    """
    if target not in settings.targets:
        raise StudyError(f"A model of kind {settings.kind!r} learns {' or '.join(settings.targets)}, not {target}.")
    layout = Layout.of(feature_columns(table), settings.window, listed_days)
    x, y = np.ascontiguousarray(table[layout.columns], float), table["y"].to_numpy(float, na_value=np.nan)
    decided, known = table["decided"].to_numpy(), table["known"].to_numpy()
    classes = [_classes(y[rows], decided[rows], target) for rows in folds]
    scalers = [layout.moments(x[rows]) for rows in folds]

    def standardised() -> Iterator[Fold]:
        for rows, (shift, scale), seen in zip(folds, scalers, classes, strict=True):
            labels = y[rows] if target == "value" else np.searchsorted(seen, y[rows])
            yield Fold((x[rows] - shift) / scale, labels, decided[rows], known[rows], len(seen), len(layout.channels))

    # Shares of a fold may add up to a hair over one.
    total, style = len(folds) + 1e-6, "Fitting {desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with (
        tqdm(desc=settings.kind, total=total, bar_format=style, delay=2, leave=False, mininterval=0.5) as bar,
        closing(_learn_each(settings, standardised(), len(folds), bar.update)) as models,
    ):
        for learned, rows, (shift, scale), seen in zip(models, folds, scalers, classes, strict=True):
            yield Fitted(settings, target, layout, shift, scale, seen, float(y[rows].mean()), learned)


def _learn_each(
    settings: ModelSettings, folds: Iterator[Fold], count: int, progress: Callable[[float], object]
) -> Generator[Learned, None, None]:
    """JAX and scikit-learn each take a second to import, so only the one that is needed is."""
    if isinstance(settings, Ensemble):
        from ebbwatch.models import engine

        if _compilations:
            engine.keep_compilations(_compilations)
        yield from engine.learn_each(settings, folds, progress)
    else:
        from ebbwatch.models import classical

        yield from classical.learn_each(settings, folds, count, progress)


def _classes(y: np.ndarray, decided: np.ndarray, target: Target) -> np.ndarray:
    """The classes among a fold's labels, which must be fit to learn from. Values have none."""
    if not len(y):
        raise DataError("There are no training rows. Start the sample earlier, or validation later.")
    rows = f"The {len(y)} training rows up to {str(decided.max())[:10]}"
    if not np.isfinite(y).all():
        raise DataError(f"{rows} include unknown labels. Train only on rows whose label is known.")
    if target == "value":
        return np.empty(0)
    classes = np.unique(y)
    if len(classes) < 2:
        raise DataError(
            f"{rows} hold one class only ({y[0]:g}), so there is nothing to learn. "
            "Train on a longer history, or choose a label whose classes both occur."
        )
    return classes
