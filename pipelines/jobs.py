"""The assets and jobs of a project's studies. They are built from file names and kinds alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import dagster as dg

from assets.asset import Asset, Phase
from assets.step import Request
from assets.workbench import WORKBENCH
from ebbwatch.reading.files import some
from ebbwatch.workspace.kinds import kind_of
from ebbwatch.workspace.project import Project
from pipelines.badges import Badges

_STUDIES_IN_A_TAG = 8


@dataclass(frozen=True)
class _Job:
    """The phases whose assets a job runs, what it asks of them, and what it is for."""

    phases: tuple[Phase, ...]
    request: dict[str, bool]
    description: str


_JOBS = {
    "check": _Job(("always",), {}, "Check the data and the features. Fit nothing."),
    "run": _Job(("always", "fitting", "test"), {}, "Fit and validate. A sealed test stays sealed."),
    "refresh": _Job(
        ("always", "test", "live"), {"refresh": True}, "Read new data, forecast, and score past forecasts."
    ),
    "open_test": _Job(
        ("always", "fitting", "test"),
        {"open_test": False},
        "Fit and validate; and, if open_test is set to true in the launchpad, score the test. That works once.",
    ),
}


def assets_of(kind: str) -> list[Asset]:
    return import_module(f"assets.{kind}").ASSETS


def keys_of(project: Project, studies: Sequence[str], job: str) -> list[dg.AssetKey]:
    return [
        dg.AssetKey([study, asset.name])
        for study in studies
        for asset in assets_of(kind_of(project, study))
        if asset.phase in _JOBS[job].phases
    ]


def run_config(job: str, **request: object) -> dict[str, Any]:
    """The UI keeps the whole log, so none of it is printed."""
    quiet = {"console": {"config": {"log_level": "CRITICAL"}}}
    return {"resources": {"request": {"config": _JOBS[job].request | request}}, "loggers": quiet}


def study_tag(studies: Sequence[str]) -> dict[str, str]:
    """The tag by which the UI's list of runs names a run's studies."""
    return {"study": some(studies, _STUDIES_IN_A_TAG)}


def define(project: Project, studies: Sequence[str], badges: Badges | None = None) -> dg.Definitions:
    """`check`, `run` and `refresh` over all these studies, and an `open_test` job for each alone."""
    kinds = {study: kind_of(project, study) for study in studies}
    assets = [
        asset.definition(project, study, kind, (badges or {}).get(study, ()))
        for study, kind in kinds.items()
        for asset in assets_of(kind)
    ]
    jobs = [_job(job, project, studies, job) for job in ("check", "run", "refresh") if studies]
    jobs += [_job(f"{study}_open_test", project, [study], "open_test") for study in studies]
    return dg.Definitions(
        assets, jobs=jobs, resources={"request": Request(), "workbench": WORKBENCH}, executor=_executor(project)
    )


@lru_cache(maxsize=4)
def job_for(root: str, study: str, kind: str, job: str) -> dg.JobDefinition:
    """One study's share of a job, as the command line runs it and a worker rebuilds it.

    Dagster asks several times in each run. A study that changes its `kind` is another graph.
    """
    name = f"{study}_open_test" if job == "open_test" else job
    return define(Project(Path(root)), [study]).resolve_job_def(name)


def _job(name: str, project: Project, studies: Sequence[str], job: str) -> Any:
    selection = keys_of(project, studies, job)
    return dg.define_asset_job(
        name,
        selection,
        config=run_config(job),
        description=_JOBS[job].description,
        tags=study_tag(studies),  # The button "Materialize" ignores `run_tags`.
    )


def _executor(project: Project) -> dg.ExecutorDefinition:
    # A process for each step would spend most of the run importing.
    if not (cluster := project.cluster):
        return dg.in_process_executor
    from pipelines.cluster import executor_for  # It needs the `cluster` extra.

    return executor_for(cluster)
