"""Which features a model leans on. Each function calls the model once, on all its altered rows together."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from ebbwatch.splits import LAG_COLUMN

Predict = Callable[[pd.DataFrame], np.ndarray]

SHUFFLES = 20
ORDERS = 32
MOST_ROWS = 20_000
_OWN_FEATURE = re.compile(r"(\w+:\w+)\.")


def importance(predict: Predict, rows: pd.DataFrame, features: list[str]) -> pd.DataFrame:
    """The rise in mean squared error against `y` when a `feature` is shuffled among the rows.

    `importance` is its mean over the shuffles and `spread` its standard deviation; the largest comes first.
    """
    names, group = _groups(features)
    shuffles = int(np.clip(MOST_ROWS // len(rows), 2, SHUFFLES))
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(rows)), (shuffles, 1)), axis=1)
    values = rows[features].to_numpy(dtype=float)
    shuffled = [np.where(group == one, values[order], values) for one in range(len(names)) for order in orders]
    predicted = _predict_all(predict, rows, features, np.stack([values, *shuffled]))
    errors = ((predicted - rows["y"].to_numpy(dtype=float)) ** 2).mean(axis=1)
    rise = (errors[1:] - errors[0]).reshape(len(names), shuffles)
    table = pd.DataFrame({"feature": names, "importance": rise.mean(axis=1), "spread": rise.std(axis=1)})
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def contributions(predict: Predict, row: pd.DataFrame, typical: pd.Series) -> pd.Series:
    """How much each feature moves one row's prediction away from that of a row of `typical` values.

    These are Shapley values over sampled orders, each also taken backwards. They add up to the whole gap.
    """
    features = list(typical.index)
    names, group = _groups(features)
    turns = np.random.default_rng(0).permuted(np.tile(np.arange(len(names)), (ORDERS, 1)), axis=1)
    turns = np.vstack([turns, len(names) - 1 - turns])
    switched = turns[:, None, group] < np.arange(len(names) + 1)[:, None]
    paths = np.where(switched, row[features].to_numpy(dtype=float), typical.to_numpy(dtype=float))
    predicted = _predict_all(predict, row, features, paths.reshape(-1, 1, len(features)))
    steps = np.diff(predicted.reshape(len(turns), -1))
    return pd.Series(np.take_along_axis(steps, turns, axis=1).mean(axis=0), names, name="contribution")


def _groups(features: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The features' names, and which one each column belongs to."""
    group, names = pd.factorize(pd.Index(map(_feature_of, features)))
    return list(names), group


def _feature_of(column: str) -> str:
    """A built-in feature's columns are `NAME[...]`, and those of a user's are `module:function.NAME`."""
    if own := _OWN_FEATURE.match(column):
        return own[1]
    return "daily_window" if LAG_COLUMN.fullmatch(column) else column.partition("[")[0]


def _predict_all(predict: Predict, rows: pd.DataFrame, features: list[str], copies: np.ndarray) -> np.ndarray:
    """Predict copies of the rows that differ in their features, keeping the other columns: copies by rows."""
    others = rows.drop(columns=features).iloc[np.tile(np.arange(len(rows)), len(copies))]
    altered = pd.DataFrame(copies.reshape(-1, len(features)), columns=features)
    frame = pd.concat([others.reset_index(drop=True), altered], axis=1)
    return np.asarray(predict(frame), dtype=float).reshape(len(copies), len(rows))
