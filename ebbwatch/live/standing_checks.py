"""Which of the checks' last findings still speak for the study."""

from ebbwatch.findings import Finding
from ebbwatch.live.last_run import LastRun
from ebbwatch.live.state import State
from ebbwatch.workspace.stored_study import StoredStudy


def checks_that_stand(stored: StoredStudy, state: State) -> dict[str, list[Finding]]:
    """By stage. Left out are those that a failure kept from running, and a failure that has been mended."""
    if state.name != "failed":
        return {stage: own for stage, own in stored.checks.items() if not any(each.blocks for each in own)}
    unreached = stages_not_run(stored)
    return {stage: own for stage, own in stored.checks.items() if stage not in unreached}


def stages_not_run(stored: StoredStudy) -> list[str]:
    """The stages below the one at which the last run failed."""
    failure, graph = LastRun(stored.store).failure(), stored.study.graph
    if not failure or failure.step not in graph:
        return []
    below = [failure.step]
    for stage in graph:
        if set(graph.parents(stage)) & set(below):
            below.append(stage.name)
    return [*below[1:], *(["forecasts", "monitoring"] if stored.test and graph.latest_rows.name in below else [])]
