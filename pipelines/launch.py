"""Running one study's job on the project's Dagster instance."""

import sys
from contextlib import redirect_stdout
from functools import lru_cache
from typing import Any

import dagster as dg
from sqlalchemy.exc import DBAPIError

from assets import state_checks
from ebbwatch.errors import DataError
from ebbwatch.findings import Finding
from ebbwatch.live.notifications.failures import announce_stopped_run
from ebbwatch.records.retirements import is_retired
from ebbwatch.workspace.kinds import kind_of
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.stored_study import records_of
from pipelines.home import PACKAGES, prepare_home
from pipelines.jobs import job_for, keys_of, run_config
from pipelines.outcome import Outcome, Part


def instance_of(project: Project) -> dg.DagsterInstance:
    # Two processes that create the instance's tables at once trip over each other.
    with project.lock("dagster"):
        return dg.DagsterInstance.from_config(str(prepare_home(project)))


@lru_cache(maxsize=1)
def _instance_for(project: Project, _command: object) -> dg.DagsterInstance:
    """The runs of one command share it: opening it costs a tenth of a small study."""
    return instance_of(project)


def launch(project: Project, study: str, job: str, request: dict[str, object], part: Part = "whole") -> Outcome:
    arguments: Any = (str(project.root), study, kind_of(project, study), job)
    rebuildable = dg.build_reconstructable_job(
        job_for.__module__, job_for.__name__, arguments, reconstructor_working_directory=str(PACKAGES)
    )
    config = run_config(job, **request)
    at_the_test = [dg.AssetKey([study, name]) for name in ("test_evaluation", "report")]
    before = [key for key in keys_of(project, [study], job) if key not in at_the_test]
    selection = {"whole": None, "before the test": before, "the test": at_the_test}[part]
    try:
        if job == "refresh" and is_retired(records_of(project), study):
            return Outcome(study)
        # Standard output is for results, whatever a user's feature prints.
        with redirect_stdout(sys.stderr):
            instance = _instance_for(project, request["command"])
            run = dg.execute_job(rebuildable, instance, config, tags={"study": study}, asset_selection=selection)
            if not (run.success or run.get_step_failure_events() or request.get("at_keyboard")):
                announce_stopped_run(project, run.dagster_run.job_name, run.run_id)
            return _outcome(study, run)
    except DBAPIError as error:
        raise DataError(
            f"Dagster's history cannot be written: {error.orig}. Free some space if the disk is full; "
            f"if the history is damaged, delete {project.cache / 'dagster'}, which holds no result."
        ) from None


def _outcome(study: str, run: dg.JobExecutionResult) -> Outcome:
    checks = [
        Finding(
            each.check_name,
            each.passed,
            "error" if each.severity is dg.AssetCheckSeverity.ERROR else "warning",
            each.description or "",
            note=bool(_values(each.metadata).get("note on history")),
        )
        for each in run.get_asset_check_evaluations()
        if each.check_name not in state_checks.CHECKS
    ]
    for event in run.get_step_failure_events():
        failure = event.step_failure_data
        if failure.error and failure.error.cls_name == dg.DagsterExecutionInterruptedError.__name__:
            raise KeyboardInterrupt
        if expected := failure.user_failure_data:
            told = _values(expected.metadata)
            return Outcome(study, checks, told["exit_status"], told["on the command line"])
        return Outcome(study, checks, 1, f"{study}: an unexpected error, which is a bug.\n{failure.error}")
    if not run.success:
        ending = run.get_run_failure_event().job_failure_data.error
        cause = ending.message.partition("\n\nStack Trace:")[0] if ending else ""
        return Outcome(study, checks, 1, f"{study}: the run stopped early. {cause}")
    shown: dict[str, Any] = {}
    for event in run.get_asset_materialization_events():
        shown |= _values(event.materialization.metadata)
    return Outcome(
        study, checks, issued=shown.get("issued", 0), held=shown.get("held", []), webhook=shown.get("webhook")
    )


def _values(metadata: Any) -> dict[str, Any]:
    return {name: entry.value for name, entry in metadata.items()}
