"""Where a study stands, from its files and records alone."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import pandas as pd

from ebbwatch.errors import EbbwatchError
from ebbwatch.live.standing_checks import checks_that_stand
from ebbwatch.live.state import State
from ebbwatch.workspace.stored_study import StoredStudy


def status(stored: StoredStudy, state: State) -> dict[str, Any]:
    test = stored.test
    predictions = stored.log[-1].predictions if stored.log else None
    if predictions is None and (latest := test or stored.validation):
        predictions = latest.predictions
    return {
        "study": stored.study.name,
        "title": stored.study.title,
        **state.as_json(),
        "recipe": stored.recipe_tag,
        "stage": "forecasts" if stored.log else "test_evaluation" if test else _last_stage(stored),
        "sealed": test is None,
        "verdict": test.scores.verdict if test else None,
        "test": test.summary() if test else None,
        "running_verdict": asdict(stored.running_verdict) if stored.running_verdict else None,
        "retired": stored.retired,
        "split": asdict(stored.split) if stored.split else None,
        "last_training_month": None if predictions is None else f"{predictions['fitted_through'].max():%Y-%m}",
        "latest_forecast": stored.forecasts[-1] if stored.forecasts else None,
        "ledger": [asdict(entry) for entry in stored.ledger],
        "rivals": _rivals(stored),
        "warnings": _warnings(stored, state),
        "notes": stored.notes,
    }


def _last_stage(stored: StoredStudy) -> str | None:
    """The furthest stage of a run that is stored for the study and the data as they are now."""
    graph, reached = stored.study.graph, None
    with suppress(EbbwatchError):
        for stage in (*graph.table, graph.splits, graph.model, graph.validation):
            stored.store.require(stage)
            reached = stage.name
    return reached


def _warnings(stored: StoredStudy, state: State) -> list[str]:
    """What the checks last found, and what has gone wrong since then without a run."""
    today = {}
    if not stored.test and (edits := stored.gate.edits_since_test()):
        today["recipe_as_tested"] = edits
    if stored.checks and not _last_stage(stored):
        today["checked"] = "The data, the study or ebbwatch itself has changed since the last run or refresh."
    if stored.log and state.name == "stale":
        today["data_fresh"] = state.reason
    failed = [finding for own in checks_that_stand(stored, state).values() for finding in own if finding.needs_action]
    earlier = [finding.message for finding in failed if finding.name not in today]
    return list(dict.fromkeys([*earlier, *today.values()]))


def _rivals(stored: StoredStudy) -> list[dict[str, Any]]:
    """The other studies that forecast the same thing, with both Brier scores over the live months in common."""
    if not stored.test or stored.study.event is None:
        return []
    rivals = []
    for name in sorted({entry.study for entry in stored.ledger if entry.use == "test"} - {stored.study.name}):
        with suppress(EbbwatchError):
            other = StoredStudy.load(stored.project, name)
            if other.test and other.test.id != stored.test.id and other.study.event == stored.study.event:
                errors = pd.concat([_squared_errors(stored), _squared_errors(other)], axis=1).dropna()
                own, theirs = errors.mean().tolist() if len(errors) else (None, None)
                rivals.append({"study": name, "live_months": len(errors), "brier": own, "rival_brier": theirs})
    return rivals


def _squared_errors(stored: StoredStudy) -> pd.Series:
    scored = [each for each in stored.forecasts if each["live"] and each["outcome"] is not None]
    return pd.Series({each["month"]: (each["probability"] - each["outcome"]) ** 2 for each in scored}, dtype=float)
