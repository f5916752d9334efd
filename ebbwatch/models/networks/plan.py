"""The shapes in which an ensemble is trained.

Every shape follows from the settings and the fold alone. A model is therefore the same whatever else is
fitted beside it, and neighbouring folds share their compiled code.
"""

from dataclasses import dataclass
from math import ceil, log2, sqrt
from types import ModuleType
from typing import NamedTuple

import numpy as np

from ebbwatch.models.fold import Fold, Weights
from ebbwatch.models.kinds import Cnn, Ensemble, Loss, Recurrent
from ebbwatch.models.networks.layers import Array, LayerSize, layer_sizes
from ebbwatch.models.networks.losses import choose_loss

# Rows whose loss is measured at a time, when training is in batches.
_BLOCK_ROWS = 512
# A batch is padded to whole vectors of this many numbers, which is faster than leaving a remainder.
_VECTOR_LANES = 8
# A group's activations stay in one core's cache if they are no more than about this many numbers.
_CACHED_ACTIVATIONS = 64_000
# Each of these splits the default 30 members evenly over two cores.
_GROUP_SIZES = (15, 5, 3)
# Numbers of weights above which a network is medium-sized, and large.
_MEDIUM_NETWORK, _LARGE_NETWORK = 250, 2000
# These settings act outside the compiled code. A plan leaves them blank, so a grid over them compiles once.
_NOT_COMPILED = {"seed": 0, "l2": 0.0, "epochs": None, "updates": None}


class Parameter(NamedTuple):
    """A layer's matrix or its biases. Its weights start uniformly within `bound` of zero."""

    name: str
    shape: tuple[int, int]
    bound: float
    is_bias: bool

    @property
    def size(self) -> int:
        rows, columns = self.shape
        return rows * columns


@dataclass(frozen=True)
class Plan:
    """All that the compiled code depends on.

    `batch` is the padded number of rows in an update, or None if an update sees every row. `block` is the
    number of rows whose loss is measured at a time; without batches, one block holds all the training rows.
    """

    settings: Ensemble
    loss: Loss
    layers: tuple[LayerSize, ...]
    channels: int
    batch: int | None
    block: int

    @property
    def parameters(self) -> list[Parameter]:
        """The arrays that make up a member's vector of weights, in their order there."""
        parameters = []
        for name, outputs, inputs in self.layers:
            glorot_bound = sqrt(6 / (inputs + outputs))
            parameters.append(Parameter(name, (outputs, inputs), glorot_bound, is_bias=False))
            parameters.append(Parameter(f"{name}_bias", (outputs, 1), glorot_bound, is_bias=True))
        return parameters

    @property
    def weights_per_member(self) -> int:
        return sum(parameter.size for parameter in self.parameters)

    @property
    def group_size(self) -> int:
        """How many members train as one vectorised job: as many as fit the cache, in groups of equal size."""
        activations = self._activations_per_row() * (self.batch or self.block)
        fitting = [size for size in _GROUP_SIZES if size * activations <= _CACHED_ACTIVATIONS]
        groups = ceil(self.settings.members / max(fitting, default=1))
        return ceil(self.settings.members / groups)

    def starting_weights(self, seed: int, members: int) -> np.ndarray:
        """Members by weights. A member starts from the same place however many others there are."""
        bounds = np.concatenate([np.full(parameter.size, parameter.bound) for parameter in self.parameters])
        draws = np.random.default_rng(seed).uniform(-1, 1, (members, len(bounds)))
        draws *= bounds
        return draws.astype(np.float32)

    def unpack(self, vector: Array, xp: ModuleType = np) -> Weights:
        """Named arrays from the last axis of `vector`. `xp` is NumPy or its counterpart in JAX."""
        parameters, leading_axes = self.parameters, vector.shape[:-1]
        ends = np.cumsum([parameter.size for parameter in parameters])
        pieces = xp.split(vector, ends[:-1], axis=-1)
        return {
            parameter.name: piece.reshape(*leading_axes, *parameter.shape)
            for parameter, piece in zip(parameters, pieces, strict=True)
        }

    def _activations_per_row(self) -> int:
        """A dense layer acts once on a row, and any other on each day of its window."""
        days = self.settings.window if isinstance(self.settings, Cnn | Recurrent) else 1
        activations = 0
        for layer in self.layers:
            times = 1 if layer.name.startswith("dense") else days
            activations += times * layer.outputs
        return activations


def make_plan(settings: Ensemble, fold: Fold, training_rows: int) -> Plan:
    """The plan for training on `training_rows` of the fold's rows."""
    layers = layer_sizes(settings, fold.x.shape[1], fold.channels, fold.outputs)
    if settings.batch_size < training_rows:
        batch, block = _round_up(settings.batch_size, _VECTOR_LANES), _BLOCK_ROWS
    else:
        batch, block = None, _round_up(training_rows, _padding_step(training_rows, layers))
    return Plan(
        settings=settings.model_copy(update=_NOT_COMPILED),
        loss=choose_loss(settings, fold),
        layers=layers,
        channels=fold.channels,
        batch=batch,
        block=block,
    )


def _padding_step(rows: int, layers: tuple[LayerSize, ...]) -> int:
    """Folds share compiled code if their rows round up to the same multiple of this.

    Spare rows cost a small network less than compiling does, so its steps are longer.
    """
    weights = sum(layer.outputs * layer.inputs for layer in layers)
    next_power_of_two = 2 ** ceil(log2(rows))
    if weights > _LARGE_NETWORK:
        return max(16, next_power_of_two // 16)
    if weights > _MEDIUM_NETWORK:
        return max(32, next_power_of_two // 8)
    return max(64, next_power_of_two // 8)


def _round_up(number: int, step: int) -> int:
    return step * ceil(number / step)
