"""Running one study's job on the project's Dagster instance."""

import sys
from contextlib import redirect_stdout
from functools import cache

import dagster as dg

from ebbwatch.findings import Finding
from ebbwatch.project import Project
from pipelines.home import PACKAGES, prepare_home
from pipelines.jobs import job_for, run_config
from pipelines.outcome import Outcome

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@cache
def instance_of(project: Project) -> dg.DagsterInstance:
    # Two processes that create the instance's tables at once trip over each other.
    with project.lock("dagster"):
        return dg.DagsterInstance.from_config(str(prepare_home(project)))


def launch(project: Project, study: str, job: str, reuse_test: str | None) -> Outcome:
    rebuildable = dg.build_reconstructable_job(
        job_for.__module__,
        job_for.__name__,
        (str(project.root), study, project.kind(study), job),
        reconstructor_working_directory=str(PACKAGES),
    )
    config = run_config(job, reuse_test=reuse_test) | _QUIET
    # Standard output is for results, whatever a user's feature prints.
    with redirect_stdout(sys.stderr):
        run = dg.execute_job(rebuildable, instance_of(project), run_config=config, tags={"study": study})

    checks = [
        Finding(
            each.check_name,
            each.passed,
            "error" if each.severity.value == "ERROR" else "warning",
            each.description or "",
        )
        for each in run.get_asset_check_evaluations()
    ]
    shown = {
        name: entry.value
        for event in run.get_asset_materialization_events()
        for name, entry in event.materialization.metadata.items()
    }
    for event in run.get_step_failure_events():
        failure = event.step_failure_data
        if expected := failure.user_failure_data:
            return Outcome(study, checks, int(expected.metadata["exit_status"].value), expected.description)  # type: ignore[call-overload]
        return Outcome(study, checks, 1, f"{study}: an unexpected error, which is a bug.\n{failure.error}")
    if not run.success:
        ending = run.get_run_failure_event().job_failure_data.error
        return Outcome(
            study, checks, 1, f"{study}: the run stopped early. {ending.message if ending else ''}"
        )
    return Outcome(study, checks, issued=shown.get("issued", 0), webhook=shown.get("webhook"))  # type: ignore[arg-type]
