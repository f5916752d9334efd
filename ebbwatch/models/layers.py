"""The forward pass."""

from typing import Any

import numpy as np
from scipy.special import expit, softmax

ACTIVATIONS = {"sigmoid": expit, "tanh": np.tanh, "relu": lambda z: np.maximum(z, 0), "linear": lambda z: z}


def evaluate(settings: Any, weights: dict[str, np.ndarray], x: np.ndarray) -> np.ndarray:
    """Members by outputs by rows."""
    h = x.T
    for layer in range(len(weights)):
        h = ACTIVATIONS[settings.activation](h) if layer else h
        w = weights[f"dense{layer}"]
        h = w[..., :-1] @ h + w[..., -1:]
    return h


def probabilities(outputs: np.ndarray) -> np.ndarray:
    """Members by classes by rows. A single output is the log odds of the second of two classes."""
    if outputs.shape[1] == 1:
        return expit(np.concatenate([-outputs, outputs], axis=1))
    return softmax(outputs, axis=1)
