"""A fold's rows as the training loop takes them: held out by date, standardised and padded."""

from math import ceil
from typing import NamedTuple

import numpy as np

from ebbwatch.errors import DataError
from ebbwatch.models.fold import Fold
from ebbwatch.models.kinds import Ensemble
from ebbwatch.models.networks.layers import Array
from ebbwatch.models.scaling import moments

# The padded rows come in few lengths, each this many times the last, because each length is compiled.
_GROWTH = 4


class Rows(NamedTuple):
    """The first `training` rows are trained on, those up to `used` are held out, and the rest is padding.

    `centre + scale * y` is a target in its own units, and `decay` is the L2 penalty for each training row.
    """

    x: Array
    y: Array
    training: Array
    used: Array
    centre: Array
    scale: Array
    decay: Array


def divide(settings: Ensemble, fold: Fold) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the rows to train on, and of those that early stopping watches."""
    if settings.early_stopping:
        return hold_out(fold, settings.holdout)
    return np.arange(len(fold.y)), np.arange(0)


def hold_out(fold: Fold, share: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows to train on, and the latest whole dates to hold out. The rows between are purged."""
    fewest_held = ceil(share * len(fold.y))
    first_held_date = np.sort(fold.decided)[-fewest_held]
    training = np.flatnonzero(fold.known < first_held_date)
    held = np.flatnonzero(fold.decided >= first_held_date)
    if len(np.unique(fold.y[training])) < 2:
        raise DataError(
            f"Early stopping holds out the latest {len(held)} of {len(fold.y)} training rows. That leaves "
            f"{len(training)} after purging, with fewer than two classes or values among them. "
            "Lower `holdout`, set early_stopping = false, or train on a longer history."
        )
    return training, held


def padded_rows(fold: Fold, training: np.ndarray, held: np.ndarray, *, block: int, l2: float) -> Rows:
    """The `training` rows, then the `held` ones, repeated to fill whole blocks of `block` rows."""
    used = np.concatenate([training, held])
    # Spare blocks are never visited, so they cost memory only.
    length = block * _GROWTH
    while length < len(used):
        length *= _GROWTH
    positions = np.resize(used, length)

    centre, scale = (0.0, 1.0) if fold.classes else moments(fold.y)
    standardised = (fold.y - centre) / scale
    return Rows(
        x=fold.x.astype(np.float32)[positions],
        y=standardised.astype(np.float32)[positions],
        training=np.int32(len(training)),
        used=np.int32(len(used)),
        centre=np.float32(centre),
        scale=np.float32(scale),
        decay=np.float32(l2 / len(training)),
    )
