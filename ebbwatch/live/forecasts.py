"""Forecasts after the sample, from the recipe that was tested."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ebbwatch.evaluation import walk_forward
from ebbwatch.evaluation.choice import predict_as_tested, task_of
from ebbwatch.evaluation.study import Study
from ebbwatch.live.clock import is_live, today
from ebbwatch.records.gate import Gate
from ebbwatch.records.ledger import Months
from ebbwatch.records.log import Log
from ebbwatch.records.openings import Tested
from ebbwatch.scoring.drivers import shares
from ebbwatch.splits import feature_columns

_REBUILT_DAYS, _REBUILD_TOLERANCE = 2, 1e-4


@dataclass(frozen=True)
class Refreshed:
    """How many forecasts were added, and how the rebuilt model misses the recorded predictions, if it does."""

    issued: int
    mismatch: str | None


def refresh(gate: Gate, tested: Tested, table: pd.DataFrame, data_hash: str) -> Refreshed:
    """Issue every forecast that is missing, and score every one whose outcome is in `table`."""
    study, log = gate.study, Log(gate.study.project, tested.id)
    month = _month_about(table)
    later = month > tested.months.last
    matured = table[later & table["y"].notna()]
    if len(matured):
        gate.spend_live(Months.of(matured))

    issued = log.forecasts()
    recorded = pd.concat([tested.predictions, *(forecast.predictions for forecast in issued)])
    recorded = recorded[recorded["decided"].isin(np.unique(recorded["decided"])[-_REBUILT_DAYS:])]
    missing = later & ~month.isin([forecast.month for forecast in issued])
    wanted = (missing | month.isin(_month_about(recorded))).to_numpy()
    if not wanted.any():
        return Refreshed(0, _mismatch(recorded, recorded[:0]))
    predictions = predict_as_tested(study, tested, table, wanted)

    new = {
        about: {
            "live": is_live(about, today(study)),
            "data_hash": data_hash,
            "predictions": rows.drop(columns=["known", "y"]),
            "shares": _shares(study, tested, table, rows.index) if about == month.max() else {},
        }
        for about, rows in predictions[missing[wanted]].groupby(month[missing])
    }
    added = log.issue(new)
    log.settle({about: rows[["entity", "known", "y"]] for about, rows in matured.groupby(month[matured.index])})
    return Refreshed(added, _mismatch(recorded, predictions))


def _month_about(rows: pd.DataFrame) -> pd.Series:
    return (rows["decided"].dt.to_period("M") + 1).astype(str)


def _mismatch(recorded: pd.DataFrame, rebuilt: pd.DataFrame) -> str | None:
    then, now = (rows.set_index([_month_about(rows), "entity"])["prediction"] for rows in (recorded, rebuilt))
    gaps = (now.reindex(then.index) - then).abs().groupby(level=0).max()
    named = [f"{month} by {gap:.2g}" for month, gap in gaps.items() if not gap <= _REBUILD_TOLERANCE]
    return f"The rebuilt model misses the recorded prediction for {' and '.join(named)}" if named else None


def _shares(study: Study[Any], tested: Tested, table: pd.DataFrame, rows: pd.Index) -> dict[str, float]:
    """Each feature's share in a single forecast's distance from that of an average month."""
    if len(rows) > 1:
        return {}
    task, candidate = task_of(study, tested.split), tested.validation.candidate
    lesson, target = task.lesson(table, candidate)
    walk = study.settings.split.walk(table, task.start)
    (block,) = walk_forward.refits(lesson, walk, table.index.isin(rows), candidate, target)
    typical = table[feature_columns(table)].iloc[block.learned].mean()
    return shares(block.model.predict, table.loc[rows], typical).to_dict()
