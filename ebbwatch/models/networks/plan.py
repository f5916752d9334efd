"""How a fold is laid out for the engine.

Every shape follows from the settings and the fold alone. A model is therefore the same whatever else is
fitted beside it, and neighbouring folds share their compiled code.
"""

from dataclasses import dataclass
from math import ceil, log2, sqrt
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ebbwatch.errors import DataError, StudyError
from ebbwatch.models.fold import Fold, Weights
from ebbwatch.models.kinds import Ensemble, Loss
from ebbwatch.models.networks import layers
from ebbwatch.models.scaling import moments

# Rows whose loss is measured at a time, when training is in batches.
BLOCK = 512
# Members train in groups whose activations, about this many numbers, stay in one core's cache.
CACHE = 64_000
# A batch is padded to whole vectors of this many numbers, which is faster than leaving a remainder.
LANES = 8


@dataclass(frozen=True)
class Plan:
    """All that the compiled code depends on. `batch` is padded, and None if an update sees every row."""

    settings: Ensemble
    loss: Loss
    sizes: tuple[tuple[str, tuple[int, int]], ...]
    channels: int
    batch: int | None
    block: int

    @property
    def arrays(self) -> list[tuple[str, tuple[int, int], float]]:
        """The name, shape and Glorot bound of each array, in their order in a member's vector of weights."""
        return [
            (name + suffix, (outputs, columns), sqrt(6 / (inputs + outputs)))
            for name, (outputs, inputs) in self.sizes
            for suffix, columns in (("", inputs), ("_bias", 1))
        ]

    @property
    def group(self) -> int:
        """How many members train as one vectorised job. The candidates split 30 evenly over two cores."""
        days = getattr(self.settings, "window", 1)
        units = sum(outputs * (1 if name.startswith("dense") else days) for name, (outputs, _) in self.sizes)
        largest = next((size for size in (15, 5, 3) if size * units * (self.batch or self.block) <= CACHE), 1)
        return ceil(self.settings.members / ceil(self.settings.members / largest))

    def starting_weights(self, seed: int, members: int) -> np.ndarray:
        """Members by weights. A member starts from the same place however many others there are."""
        bounds = np.concatenate([np.full(shape, bound).ravel() for _, shape, bound in self.arrays])
        return (bounds * np.random.default_rng(seed).uniform(-1, 1, (members, len(bounds)))).astype(np.float32)

    def unpack(self, vector: Any, xp: ModuleType = np) -> Weights:
        """Named arrays from the last axis of `vector`."""
        ends = np.cumsum([rows * columns for _, (rows, columns), _ in self.arrays])
        pieces = xp.split(vector, ends[:-1], axis=-1)
        return {
            name: piece.reshape(*vector.shape[:-1], *shape)
            for (name, shape, _), piece in zip(self.arrays, pieces, strict=True)
        }


class Rows(NamedTuple):
    """The first `training` rows are trained on, those up to `used` are held out, and the rest is padding."""

    x: Any
    y: Any
    training: Any
    used: Any
    centre: Any
    scale: Any
    decay: Any


def lay_out(settings: Ensemble, fold: Fold) -> tuple[Plan, Rows]:
    """The plan for a fold, and its rows padded to that plan's shapes."""
    training, held = hold_out(fold, settings.holdout) if settings.early_stopping else (np.arange(len(fold.y)), [])
    order = np.r_[training, held].astype(int)
    sizes = layers.sizes(settings, fold.x.shape[1], fold.channels, fold.outputs)
    batch = LANES * ceil(settings.batch_size / LANES) if settings.batch_size < len(training) else None
    block = BLOCK if batch else _round_up(len(training), sum(a * b for a, b in sizes.values()))
    # These settings act outside the compiled code, so a grid over them compiles once.
    shared = settings.model_copy(update={"seed": 0, "l2": 0.0, "epochs": None, "updates": None})
    plan = Plan(shared, _loss(settings, fold), tuple(sizes.items()), fold.channels, batch, block)

    # Spare blocks are never visited, so they cost memory only.
    padded = np.resize(order, block * 4 ** max(1, ceil(log2(len(order) / block) / 2)))
    centre, scale = (0.0, 1.0) if fold.classes else moments(fold.y)
    x, y = fold.x.astype(np.float32)[padded], ((fold.y - centre) / scale).astype(np.float32)[padded]
    numbers = map(np.float32, (centre, scale, settings.l2 / len(training)))
    return plan, Rows(x, y, np.int32(len(training)), np.int32(len(order)), *numbers)


def hold_out(fold: Fold, share: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows to train on, and the latest whole dates to hold out. The rows between are purged."""
    first_held = np.sort(fold.decided)[-ceil(share * len(fold.y))]
    training, held = np.flatnonzero(fold.known < first_held), np.flatnonzero(fold.decided >= first_held)
    if len(np.unique(fold.y[training])) < 2:
        raise DataError(
            f"Early stopping holds out the latest {len(held)} of {len(fold.y)} training rows. That leaves "
            f"{len(training)} after purging, with fewer than two classes or values among them. "
            "Lower `holdout`, set early_stopping = false, or train on a longer history."
        )
    return training, held


def _round_up(rows: int, weights: int) -> int:
    """Padding costs a small network less than compiling does, so its steps are longer."""
    least = 16 if weights > 2000 else 32 if weights > 250 else 64
    step = max(least, 2 ** ceil(log2(rows)) // (16 if weights > 2000 else 8))
    return step * ceil(rows / step)


def _loss(settings: Ensemble, fold: Fold) -> Loss:
    loss = settings.loss or ("cross_entropy" if fold.classes else "mse")
    if (loss == "cross_entropy") != bool(fold.classes):
        target = "classes" if fold.classes else "values"
        raise StudyError(f"The loss {loss!r} cannot learn {target}. Remove `loss` to get the one that can.")
    if loss == "mape" and not fold.y.all():
        raise DataError("The loss 'mape' divides by the target, which is zero in some rows. Use 'mae'.")
    if loss == "msle" and fold.y.min() <= -1:
        raise DataError(f"The loss 'msle' needs targets above -1, and the lowest is {fold.y.min():g}. Use 'mse'.")
    return loss
