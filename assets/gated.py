"""The steps that pass through the gate: spending the months of development, and the test."""

import logging
from collections.abc import Callable
from typing import Any

import dagster as dg

from assets import metadata
from assets.asset import Asset, Metadata, asset
from assets.step import Step
from assets.ui_terms import in_ui_terms
from data_checks.records import TEST
from ebbwatch.live import opening
from ebbwatch.records.openings import Tested
from ebbwatch.scoring.wording import how_to_open

_log = logging.getLogger("ebbwatch")


def admit_to_fitting(step: Step) -> None:
    if not step.gate.admit(step.store.read(step.study.graph.splits), to_open=step.opens_test):
        _log.warning("The test of %s cannot be clean.", step.study.name)


def _show_forecasts_unsealed(step: Step) -> None:
    """`forecasts` is no part of the job that opens a test, and would go on saying that it is sealed."""
    stored, key = step.stored(), dg.AssetKey([step.study.name, "forecasts"])
    if not stored.log and step.context.instance.get_latest_materialization_event(key):
        shown = {"forecasts": "None yet. The test is open, and the job refresh issues them."}
        step.context.log_event(dg.AssetMaterialization(key, metadata=shown))


def test_evaluation(show: Callable[[Step, Tested[Any]], Metadata] | None) -> Asset:
    @asset(after=["splits", "validation"], phase="test", suites=[TEST])
    def test_evaluation(step: Step) -> Metadata:
        """The test: sealed until the study's open_test job asks for it, then scored once and read from the records."""
        step.store.require(step.study.graph.splits)
        if step.opens_test:
            opening.open_test(step.gate, step.store, step.request.together)
            _show_forecasts_unsealed(step)
        stored = step.stored()
        if test := stored.test:
            step.check([TEST], {"obstacle": test.reuse_note})
            return metadata.of_test(test) | (show(step, test) if show else {})
        if not step.request.refresh:
            step.store.require(step.study.graph.validation)
        step.check([TEST], {"obstacle": stored.gate.obstacle(step.store.read(step.study.graph.splits))})
        if edits := stored.gate.edits_since_test():
            return {"test": "edited", "since the test": edits}
        return {"test": "sealed", "to open it": in_ui_terms(how_to_open(step.study.name))}

    return test_evaluation
