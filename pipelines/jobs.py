"""The assets and jobs of a project's studies. They are built from file names and kinds alone."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import dagster as dg

from assets import evaluation, firms, index, live
from assets.stage import Stage
from assets.step import Request
from ebbwatch.workspace.project import Project

_OWN_STAGES = {"index": index.STAGES, "firms": firms.STAGES}
_AFTER_THE_TEST = {"latest_rows", "forecasts", "track_record", "monitoring"}
_FITTING = {"model", "validation"}

# What each job leaves out, what it asks for, and what it is for.
_JOBS: dict[str, tuple[set[str], dict[str, bool], str]] = {
    "check": ({*_FITTING, "test_evaluation", *_AFTER_THE_TEST}, {}, "Check the data and the features. Fit nothing."),
    "run": (_AFTER_THE_TEST, {}, "Fit and validate. A sealed test stays sealed."),
    "refresh": (_FITTING, {"refresh": True}, "Read new data, forecast, and score past forecasts."),
    "open_test": (_AFTER_THE_TEST, {"open_test": True}, "Fit, validate and score the test. This works once."),
}


def stages_of(kind: str) -> tuple[Stage, ...]:
    return (*_OWN_STAGES[kind], *evaluation.STAGES, *live.STAGES)


def keys_of(project: Project, studies: Sequence[str], job: str) -> list[dg.AssetKey]:
    return [
        dg.AssetKey([study, stage.name])
        for study in studies
        for stage in stages_of(project.kind(study))
        if stage.name not in _JOBS[job][0]
    ]


def run_config(job: str, **request: object) -> dict[str, Any]:
    """The UI keeps the whole log, so none of it is printed."""
    quiet = {"console": {"config": {"log_level": "CRITICAL"}}}
    return {"resources": {"request": {"config": _JOBS[job][1] | request}}, "loggers": quiet}


def define(project: Project, studies: Sequence[str]) -> dg.Definitions:
    """`check`, `run` and `refresh` over all these studies, and an `open_test` job for each alone."""
    assets = []
    for study in studies:
        kind = project.kind(study)
        stages = stages_of(kind)
        assets += [stage.asset(project, study, kind, [each.name for each in stages]) for stage in stages]
    jobs = [_job(job, project, studies, job) for job in ("check", "run", "refresh") if studies]
    jobs += [_job(f"{study}_open_test", project, [study], "open_test") for study in studies]
    return dg.Definitions(assets, jobs=jobs, resources={"request": Request()}, executor=_executor(project))


@lru_cache(maxsize=4)
def job_for(root: str, study: str, kind: str, job: str) -> dg.JobDefinition:
    """One study's share of a job, as the command line runs it and a worker rebuilds it.

    Dagster asks several times in each run. A study that changes its `kind` is another graph.
    """
    name = f"{study}_open_test" if job == "open_test" else job
    return define(Project(Path(root)), [study]).resolve_job_def(name)


def _job(name: str, project: Project, studies: Sequence[str], job: str) -> Any:
    selection = keys_of(project, studies, job)
    return dg.define_asset_job(name, selection, config=run_config(job), description=_JOBS[job][2])


def _executor(project: Project) -> dg.ExecutorDefinition:
    # A process for each step would spend most of the run importing.
    if not (cluster := project.cluster):
        return dg.in_process_executor
    from dagster_celery import celery_executor

    return celery_executor.configured({"broker": cluster.broker, "backend": cluster.broker})
