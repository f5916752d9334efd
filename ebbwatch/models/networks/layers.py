"""The networks' layers, written once: NumPy runs them to predict, and JAX to train.

Activations are laid out units by rows, which keeps the processor's vectors full when layers are narrow.
Weights may have a leading axis of members.
"""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ebbwatch.models.fold import Weights
from ebbwatch.models.kinds import Activation, Cnn, Ensemble, Recurrent
from ebbwatch.settings import Settings

Array = Any  # NumPy's or JAX's


class Layers:
    """The forward pass of a kind of model. A linear model is a network with no hidden layer."""

    xp: ModuleType = np
    matmul: Callable[[Array, Array], Array] = staticmethod(np.matmul)

    def __init__(self, settings: Settings, weights: Weights, channels: int) -> None:
        self.settings, self.weights, self.channels = settings, weights, channels
        self.activation: Activation = getattr(settings, "activation", "linear")

    def __call__(self, x: Array) -> Array:
        """Outputs by rows, from rows by inputs."""
        h = self._read_window(self.settings, x.T) if isinstance(self.settings, Cnn | Recurrent) else x.T
        *hidden, last = (f"dense{i}" for i in range(len(self.weights)) if f"dense{i}" in self.weights)
        for name in hidden:
            h = self.drop(self.activate(self._affine(name, h)))
        return self._affine(last, h)

    def activate(self, z: Array) -> Array:
        match self.activation:
            case "sigmoid":
                return self._sigmoid(z)
            case "tanh":
                return self.xp.tanh(z)
            case "relu":
                return self.xp.where(z <= 0, 0, z)
            case "linear":
                return z

    def drop(self, h: Array) -> Array:
        """Dropout, which acts in training only."""
        return h

    def recur(self, step: Callable[[Any, Array], Any], state: Any, days: Array) -> Any:
        return reduce(step, days, state)

    def _affine(self, name: str, h: Array) -> Array:
        return self.matmul(self.weights[name], h) + self.weights[f"{name}_bias"]

    def _sigmoid(self, z: Array) -> Array:
        return 0.5 + 0.5 * self.xp.tanh(0.5 * z)

    def _read_window(self, settings: Cnn | Recurrent, inputs: Array) -> Array:
        """The plain features, with a summary of the daily window in place of its columns."""
        plain, days = self.xp.split(inputs, [len(inputs) - settings.window * self.channels])
        days = days.reshape(settings.window, self.channels, inputs.shape[-1])
        summary = self._convolve(settings, days) if isinstance(settings, Cnn) else self._remember(settings, days)
        plain = self.xp.broadcast_to(plain, (*summary.shape[:-2], *plain.shape))
        return self.xp.concatenate([plain, self.drop(summary)], axis=-2)

    def _convolve(self, settings: Cnn, days: Array) -> Array:
        h = days.swapaxes(0, 1)  # channels, days, rows
        pool, rows = settings.pool, h.shape[-1]
        for layer, filters in enumerate(settings.filters):
            pooled = (h.shape[-2] - settings.kernel + 1) // pool
            # Days that do not fill a pool are dropped from the old end.
            first = h.shape[-2] - settings.kernel + 1 - pooled * pool
            pools = []
            for start in range(first, first + pool):
                taps = [h[..., start + k :: pool, :][..., :pooled, :] for k in range(settings.kernel)]
                patches = self.xp.concatenate(taps, axis=-3)
                pools.append(self._affine(f"conv{layer}", patches.reshape(*patches.shape[:-2], pooled * rows)))
            # Every activation rises with its input, so pooling first gives the same for less work.
            h = self.activate(reduce(lambda a, b: self.xp.where(a > b, a, b), pools))
            h = h.reshape(*h.shape[:-2], filters, pooled, rows)
        return h.reshape(*h.shape[:-3], filters * pooled, rows)

    def _remember(self, settings: Recurrent, days: Array) -> Array:
        xp, feedback = self.xp, self.weights["feedback"]

        def gru(h: Array, day: Array) -> Array:
            reset, keep, new = xp.split(self._affine("gates", day), 3, axis=-2)
            reset_h, keep_h, new_h = xp.split(self._affine("feedback", h), 3, axis=-2)
            new = xp.tanh(new + self._sigmoid(reset + reset_h) * new_h)
            return new + self._sigmoid(keep + keep_h) * (h - new)

        def lstm(state: tuple[Array, Array], day: Array) -> tuple[Array, Array]:
            h, cell = state
            gates = self._affine("gates", day) + self._affine("feedback", h)
            write, keep, new, show = xp.split(gates, 4, axis=-2)
            # The added one makes an untrained cell remember.
            cell = self._sigmoid(keep + 1) * cell + self._sigmoid(write) * xp.tanh(new)
            return self._sigmoid(show) * xp.tanh(cell), cell

        blank = xp.zeros((*feedback.shape[:-2], settings.units, days.shape[-1]), days.dtype)
        return self.recur(gru, blank, days) if settings.kind == "gru" else self.recur(lstm, (blank, blank), days)[0]


class LayerSize(NamedTuple):
    name: str
    outputs: int
    inputs: int


def layer_sizes(settings: Ensemble, inputs: int, channels: int, outputs: int) -> tuple[LayerSize, ...]:
    """The layers of a network, first to last. A summary of the daily window takes the place of its columns."""
    layers = []
    if isinstance(settings, Cnn):
        for number, (before, after) in enumerate(pairwise((channels, *settings.filters))):
            layers.append(LayerSize(f"conv{number}", after, settings.kernel * before))
        inputs += settings.filters[-1] * settings.pooled_days - settings.window * channels
    elif isinstance(settings, Recurrent):
        gates = settings.units * (3 if settings.kind == "gru" else 4)
        layers += [LayerSize("gates", gates, channels), LayerSize("feedback", gates, settings.units)]
        inputs += settings.units - settings.window * channels
    widths = (inputs, *settings.widths(inputs, outputs), outputs)
    for number, (before, after) in enumerate(pairwise(widths)):
        layers.append(LayerSize(f"dense{number}", after, before))
    return tuple(layers)
