"""Snapshots: data as they once were, and what a stored model made of them.

Forecasting again from a snapshot tells a change in the code from a revision of the data, even when both come at
once. Cutting it to the days that today's file still has tells whether the features need what has gone.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ebbwatch.evaluation.forecaster import Forecaster
from ebbwatch.evaluation.history import Frames, History
from ebbwatch.evaluation.walk_forward import Refit, Walk

_KEYS = ["entity", "decided"]


@dataclass(frozen=True)
class Snapshot:
    """From `history`, the candidate's refit for `block` gave `forecasts`. `months` had rows to learn from."""

    history: Frames
    block: str
    forecasts: pd.DataFrame
    months: list[str]


def take_snapshot(history: History, walk: Walk, forecaster: Forecaster[Any], refit: Refit) -> Snapshot:
    recent = history.recent()
    return Snapshot(recent.frames, refit.block, _last_year(recent, forecaster, refit), months_of(walk.table.learning))


def months_of(rows: pd.DataFrame) -> list[str]:
    """Those in which the rows were decided, in order."""
    return np.unique(rows["decided"].to_numpy("datetime64[M]")).astype(str).tolist()


def gap_from(snapshot: Snapshot, history: History, forecaster: Forecaster[Any], refit: Refit) -> float:
    """How far the forecasts from `history` are from the snapshot's, at most. Infinite if any cannot be made."""
    then = snapshot.forecasts.set_index(_KEYS)
    try:
        now = _last_year(history, forecaster, refit).set_index(_KEYS).reindex(then.index)
    except KeyError:  # A feature no longer gives a column that the model reads.
        return np.inf
    shared = then.columns.intersection(now.columns)
    gaps = (now[shared] - then[shared]).abs().fillna(np.inf).where(then[shared].notna(), 0)
    return float(gaps.max(axis=None))


def _last_year(history: History, forecaster: Forecaster[Any], refit: Refit) -> pd.DataFrame:
    rows = history.features().dropna()
    rows = rows[rows["decided"] > rows["decided"].max() - pd.Timedelta(days=360)]
    return rows[_KEYS].join(forecaster.forecast(forecaster.load(refit.model), rows)).reset_index(drop=True)
