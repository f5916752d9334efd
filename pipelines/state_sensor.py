"""The sensor that keeps the UI true between runs."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import dagster as dg

from assets import state_checks
from ebbwatch.errors import EbbwatchError
from ebbwatch.files import digest
from ebbwatch.live.publishing import write_overview, write_state
from ebbwatch.reading.files import some
from ebbwatch.report.stamping import shows_another_state
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.stored_study import StoredStudy
from pipelines.badges import read_badges, write_badges
from pipelines.jobs import run_config, study_tag

_SECONDS = 60
_LONGEST_RUN_SECONDS = 3600
_STUDIES_NAMED = 10


def study_states(project: Project, studies: Sequence[str]) -> dg.SensorDefinition:
    @dg.sensor(
        name="study_states",
        job_name="run",
        minimum_interval_seconds=_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Keeps each study's state up to date, in the checks of `forecasts` and on its pages.",
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        shown, events, runs = json.loads(context.cursor or "{}"), [], []
        by_state, badges, rewritten = defaultdict(list), read_badges(project), False
        for study in studies:
            last_run = _last_run(context.instance, dg.AssetKey([study, state_checks.ASSET]))
            if last_run and _is_under_way(context.instance, last_run):
                continue
            checks = state_checks.evaluations(project, study)
            state = str(checks[0].metadata["state"].value)
            by_state[state].append(study)
            badges[study] = [
                state if each.check_name == "up_to_date" else "ALERT" for each in checks if not each.passed
            ]
            said = digest([(each.passed, each.severity.value, each.description) for each in checks])
            # A run that fails before `forecasts` leaves its checks with no result, so they follow every run.
            now = [said, last_run and last_run.run_id]
            before, shown[study] = shown.get(study), now
            if now != before:
                events += checks
            # A state can keep its name while a second market stops, or a hold comes to need action.
            rewritten |= _rewrite_report(project, study, state, has_news=bool(before) and before[0] != said)
            runs += _mended(project, context.instance, study) if state != "failed" else []
        write_badges(project, badges)
        if rewritten:
            with suppress(EbbwatchError, OSError):
                write_overview(project)
        summary = None if runs else _summary(project, studies, by_state)
        return dg.SensorResult(runs, summary, json.dumps(shown), asset_events=events)

    return sensor


def _rewrite_report(project: Project, study: str, state: str, *, has_news: bool) -> bool:
    """If there is one, and it is behind; and say whether it was."""
    report = project.reports / study / "report.html"
    with suppress(EbbwatchError, OSError):
        if shows_another_state(report, state) or (has_news and report.exists()):
            write_state(project, study)
            return True
    return False


def _last_run(instance: dg.DagsterInstance, key: dg.AssetKey) -> dg.DagsterRun | None:
    """The last run that set out to materialize the asset."""
    run_ids = [record.asset_entry.last_run_id for record in instance.get_asset_records([key])]
    return instance.get_run_by_id(run_ids[0]) if run_ids and run_ids[0] else None


def _is_under_way(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    """A run whose machine went down stays unfinished for ever."""
    record = None if run.is_finished else instance.get_run_record_by_id(run.run_id)
    return record is not None and time.time() - record.create_timestamp.timestamp() < _LONGEST_RUN_SECONDS


def _mended(project: Project, instance: dg.DagsterInstance, study: str) -> list[dg.RunRequest]:
    """A refresh leaves out the fitting, which a failed run has left red. What is stored is shown again, unfitted."""
    keys = [dg.AssetKey([study, name]) for name in ("model", "validation")]
    run = _last_run(instance, keys[-1])
    if not run or run.status is not dg.DagsterRunStatus.FAILURE:
        return []
    made = instance.get_latest_materialization_event(keys[-1])
    with suppress(EbbwatchError):
        if (not made or made.run_id != run.run_id) and StoredStudy.load(project, study).output("validation"):
            key = f"{study} after {run.run_id}"
            return [dg.RunRequest(key, run_config("run"), study_tag([study]), asset_selection=keys)]
    return []


def _summary(project: Project, studies: Sequence[str], by_state: dict[str, list[str]]) -> str:
    said = [f"{state.capitalize()}: {some(names, _STUDIES_NAMED)}." for state, names in sorted(by_state.items())]
    if left_out := [f"{name}.toml" for name in project.names() if name not in studies]:
        said.append(f"Not loaded: {some(left_out, _STUDIES_NAMED)}. A name takes letters, digits and underscores.")
    return " ".join(said) or "Every study is in a run."
