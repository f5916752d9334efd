"""Boosted trees as plain arrays."""

from typing import Any

import numpy as np

from ebbwatch.models.fold import Weights

_FIELDS = ("feature_idx", "num_threshold", "left", "right", "is_leaf", "value")


def extract(boosted: Any) -> Weights:
    """The nodes of a fitted HistGradientBoosting model, as rounds by outputs by nodes."""
    # scikit-learn has no public view of these trees, and would store them only as a pickle.
    rounds = [[tree.nodes for tree in trees] for trees in boosted._predictors]
    size = max(len(tree) for trees in rounds for tree in trees)
    nodes = np.array([[np.resize(tree, size) for tree in trees] for trees in rounds])
    return {field: nodes[field].copy() for field in _FIELDS} | {"baseline": boosted._baseline_prediction.T}


def evaluate(trees: Weights, x: np.ndarray) -> np.ndarray:
    """Outputs by rows. Every row walks down every tree at once."""
    node = np.zeros((*trees["value"].shape[:2], len(x)), int)

    def at_node(field: str) -> np.ndarray:
        return np.take_along_axis(trees[field], node, axis=2)

    while not (leaf := at_node("is_leaf")).all():
        goes_left = x[np.arange(len(x)), at_node("feature_idx")] <= at_node("num_threshold")
        node = np.where(leaf, node, np.where(goes_left, at_node("left"), at_node("right")))
    return trees["baseline"] + at_node("value").sum(axis=0)
