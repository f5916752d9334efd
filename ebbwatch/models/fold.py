"""One fold's training rows, as every learner takes them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Fold:
    """Standardised inputs in time order, with values, or with classes numbered from zero."""

    x: np.ndarray
    y: np.ndarray
    decided: np.ndarray
    known: np.ndarray
    classes: np.ndarray
