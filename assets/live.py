"""The stages after the test, for every kind of study: forecasts, their record, and the report."""

from datetime import timedelta
from typing import Any

import dagster as dg
import pandas as pd

from assets.metadata import table
from assets.stage import publish, stage
from assets.step import Step
from data_checks.monitoring import FORECASTS
from ebbwatch.errors import GateRefusal
from ebbwatch.live import webhook
from ebbwatch.live.forecasts import refresh
from ebbwatch.wording import how_to_open, wording_of
from ebbwatch.workspace.store import Product

_MONTHLY = dg.FreshnessPolicy.time_window(fail_window=timedelta(days=45), warn_window=timedelta(days=40))


@stage(suites=[FORECASTS], after=["latest_rows", "test_evaluation"], freshness=_MONTHLY)
def forecasts(step: Step[Any]) -> Product:
    """A forecast for each complete month after the sample, from the tested recipe. None is ever changed."""
    gate = step.results().gate
    if tested := gate.tested():
        refreshed = refresh(step.gate, tested, step.load("latest_rows")["table"], step.store.data_hash)
        step.check(FORECASTS, {"recipe_as_tested": None, "model_rebuilds": refreshed.mismatch})
        return {"issued": refreshed.issued, "log": table(pd.DataFrame(step.results().forecasts[::-1]))}
    departure = gate.departure()
    step.check(FORECASTS, {"recipe_as_tested": departure, "model_rebuilds": None})
    if departure and step.request.refresh:
        raise GateRefusal(departure)
    return {"issued": 0, "forecasts": "sealed", "to open the test": how_to_open(step.study.name)}


@stage(after=["forecasts"])
def track_record(step: Step[Any]) -> Product:
    """The forecasts whose outcomes are known, scored as the test was: live ones and backfills apart."""
    wording = wording_of(step.study)
    return {
        kind: " ".join(wording.sentences(scores)) if scores else "none scored yet"
        for kind, scores in step.results().track_record.items()
    }


@stage(after=["splits", "test_evaluation", "track_record", "monitoring"])
def report(step: Step[Any]) -> Product:
    """report.html, its tables as CSV, and Data Docs: whatever exists so far. Sealed parts say so."""
    results = step.results()
    publish(results)
    trouble = webhook.deliver(step.study.project)
    return {"path": dg.MetadataValue.path(results.folder / "report.html")} | ({"webhook": trouble} if trouble else {})


STAGES = (forecasts, track_record, report)
