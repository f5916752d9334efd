"""Where a study stands, from its files and records alone."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import pandas as pd

from ebbwatch.errors import EbbwatchError
from ebbwatch.evaluation.study import Study
from ebbwatch.index.monitoring import staleness
from ebbwatch.live.clock import today
from ebbwatch.results import Results


def status(results: Results) -> dict[str, Any]:
    test, split = results.test, results.split
    predictions = results.log[-1].predictions if results.log else None
    if predictions is None and (latest := test or results.validation):
        predictions = latest.predictions
    return {
        "study": results.study.name,
        "title": results.study.title,
        "recipe": results.study.recipe.tag,
        "stage": "forecasts" if results.log else "test_evaluation" if test else _last_stage(results),
        "sealed": test is None,
        "verdict": test.scores["verdict"] if test else None,
        "test": test.summary() if test else None,
        "split": split,
        "last_training_month": None if predictions is None else f"{predictions['fitted_through'].max():%Y-%m}",
        "latest_forecast": results.forecasts[-1] if results.forecasts else None,
        "ledger": [asdict(entry) for entry in results.ledger],
        "rivals": _rivals(results),
        "warnings": _warnings(results),
    }


def _last_stage(results: Results) -> str | None:
    """The furthest stage that is stored for the study and the data as they are now."""
    reached = None
    with suppress(EbbwatchError):
        for stage in results.store.stages:
            if stage != "latest_rows":
                results.store.require(stage)
                reached = stage
    return reached


def _warnings(results: Results) -> list[str]:
    """What the checks last found, and what has gone wrong since then without a run."""
    warnings, study = list(results.warnings), results.study
    if not results.test and (departure := results.gate.departure()):
        warnings = [each for each in warnings if departure not in each] + [departure]
    if results.checks and not _last_stage(results):
        warnings.append("The data or the study have changed since they were last checked.")
    if results.log and study.settings.kind == "index" and results.daily_bars is not None:
        stale = staleness(results.daily_bars.index[-1], study.settings.calendar, today(study))
        if stale and not any("data are stale" in each for each in warnings):
            warnings.append(f"{stale}.")
    return warnings


def _rivals(results: Results) -> list[dict[str, Any]]:
    """The other studies that forecast the same thing, with both Brier scores over the live months in common."""
    study, rivals = results.study, []
    if not results.test or study.settings.kind != "index":
        return []
    for name in sorted({entry.study for entry in results.ledger if entry.use == "test"} - {study.name}):
        with suppress(EbbwatchError):
            other = Results(Study.load(study.project, name))
            if other.test and other.test.id != results.test.id and other.study.settings.label == study.settings.label:
                errors = pd.concat([_squared_errors(results), _squared_errors(other)], axis=1).dropna()
                own, theirs = errors.mean().tolist() if len(errors) else (None, None)
                rivals.append({"study": name, "live_months": len(errors), "brier": own, "rival_brier": theirs})
    return rivals


def _squared_errors(results: Results) -> pd.Series:
    scored = [each for each in results.forecasts if each["live"] and each["outcome"] is not None]
    return pd.Series({each["month"]: (each["probability"] - each["outcome"]) ** 2 for each in scored}, dtype=float)
