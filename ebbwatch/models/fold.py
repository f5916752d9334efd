"""What every learner takes, and what it hands back."""

from dataclasses import dataclass, field

import numpy as np

Weights = dict[str, np.ndarray]


@dataclass(frozen=True)
class Fold:
    """Standardised training rows. `y` holds values if `classes` is zero, else classes numbered from zero."""

    x: np.ndarray
    y: np.ndarray
    decided: np.ndarray
    known: np.ndarray
    classes: int
    channels: int = 0

    @property
    def outputs(self) -> int:
        """Two classes need one output, the log odds of the second."""
        return self.classes if self.classes > 2 else 1


@dataclass(frozen=True)
class Learned:
    """Named arrays, and a row of step, training loss and holdout loss for each point of the curves."""

    weights: Weights
    curves: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    notes: list[str] = field(default_factory=list)
