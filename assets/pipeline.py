"""A kind's pipeline: an asset for each stage of its graph, then the test and what follows it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import dagster as dg

from assets import gated, live, metadata
from assets.asset import Asset, Metadata, Phase, asset
from assets.step import Step
from data_checks.suite import Suite
from ebbwatch.evaluation.graph import Graph
from ebbwatch.stages import Stage, Values

Show = Callable[[Step, Any], Metadata]
"""Turns an asset's output into what the UI shows of it."""

ToCheck = Callable[[Step, Values], Values]
"""Picks, from what a stage took and made, what its suites are to see in this run."""

_PHASES: dict[str, Phase] = {"model": "fitting", "validation": "fitting", "latest_rows": "live"}
_SHOWN: dict[str, Show] = {
    "splits": lambda step, splits: metadata.of_splits(splits),
    "model": lambda step, models: metadata.of_models(models),
    "validation": lambda step, chosen: metadata.of_validation(chosen, step.gate.tally(chosen)),
    "latest_rows": lambda step, latest: metadata.of_rows(latest.table.rows),
}


def pipeline(
    graph: Graph,
    suites: Mapping[str, Sequence[Suite]],
    shown: Mapping[str, Show],
    first: Mapping[str, Callable[[Step], object]] | None = None,
    to_check: ToCheck = lambda step, values: values,
) -> list[Asset]:
    """By an asset's name: its `suites`, what else is `shown` of it, and what is done `first`, even if it is stored."""
    before = first or {}
    stored = [_stored(graph, stage, suites, to_check, shown.get(stage.name), before.get(stage.name)) for stage in graph]
    after = [gated.test_evaluation(shown.get("test_evaluation")), *live.assets(suites.get("monitoring", ()))]
    assets = [study, *stored, *after]
    if unknown := {*suites, *shown, *before} - {each.name for each in assets}:
        raise ValueError(f"The pipeline has no asset named {unknown.pop()!r}.")
    return assets


@asset(after=[], phase="always")
def study(step: Step) -> Metadata:
    """The study file. Every run reads it afresh, so an edit needs no reload."""
    recipe = step.study.recipe
    settings = dg.MetadataValue.json(recipe.settings.model_dump(mode="json"))
    return {"title": step.study.title, "recipe": recipe.tag, "settings": settings}


def _stored(
    graph: Graph,
    stage: Stage[Any],
    suites: Mapping[str, Sequence[Suite]],
    to_check: ToCheck,
    show: Show | None,
    first: Callable[[Step], object] | None,
) -> Asset:
    """The asset of a stage: find its address, and if that is empty compute, check, and only then write."""

    def materialize(step: Step) -> Metadata:
        if first:
            first(step)
        if stage is graph.model:
            gated.admit_to_fitting(step)
        store = step.store
        if not (stored := store.find(stage)):
            output = store.compute(stage, lambda name, values: step.check(suites[name], to_check(step, values)))
        entry = stored or store.write(stage, output, step.checked)
        step.checked = entry.checked
        if stage is graph.validation:
            # Before any score is shown.
            step.gate.record_attempt(store.read(stage))
        shown = [each(step, store.read(stage)) for each in (_SHOWN.get(stage.name), show) if each]
        place = {"address": entry.address, "path": dg.MetadataValue.path(entry.folder), "computed": not stored}
        return {name: value for own in (*shown, place) for name, value in own.items()}

    own_suites = [suite for name in stage.checked_as for suite in suites[name]]
    after = graph.parents(stage) or [study.name]
    return Asset(stage.name, stage.description, materialize, after, own_suites, _PHASES.get(stage.name, "always"))
