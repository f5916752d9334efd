"""What runs unattended: the monthly schedule, the sensor on data files, and the webhook's two sensors."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import dagster as dg
import pandas as pd

from ebbwatch.calendars import time_zone
from ebbwatch.errors import EbbwatchError
from ebbwatch.live import webhook
from ebbwatch.reading.table import read_table, sharing_tables
from ebbwatch.records.retirements import retired_studies
from ebbwatch.study import Study
from ebbwatch.workspace.kinds import load_study
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.records import records_of
from ebbwatch.workspace.store import Store
from ebbwatch.workspace.stored_study import StoredStudy
from pipelines.jobs import keys_of, run_config

_WATCH_SECONDS = 10
# A file that stays unreadable for this long is broken, not half written, and a run should say so.
_PATIENCE_SECONDS = 600


def automate(project: Project, studies: Sequence[str]) -> dg.Definitions:
    by_zone = defaultdict(list)
    for name in studies:
        zone = "UTC"
        with suppress(EbbwatchError):
            zone = time_zone(load_study(project, name).settings.calendar)
        by_zone[zone].append(name)
    return dg.Definitions(
        schedules=[_monthly(project, zone, names) for zone, names in by_zone.items()],
        sensors=[_data_changed(project, studies), *_webhook_sensors(project)] if studies else [],
    )


def _refresh(project: Project, studies: Sequence[str], *, download: bool = True) -> dg.RunRequest:
    """One run for all of them: a study that fails stops only its own steps."""
    return dg.RunRequest(
        asset_selection=keys_of(project, studies, "refresh"), run_config=run_config("refresh", download=download)
    )


def _in_service(project: Project, studies: Sequence[str]) -> Sequence[str]:
    """Those that are not retired. If the records cannot say, a run will show why."""
    try:
        with records_of(project).connection() as records:
            retired = retired_studies(records)
    except EbbwatchError:
        return studies
    return [name for name in studies if name not in retired]


def _is_overdue(project: Project, name: str, day: pd.Timestamp) -> bool:
    """Whether a tested study still lacks the forecast that should cover `day`."""
    with suppress(EbbwatchError):
        stored = StoredStudy.load(project, name)
        if stored.test:
            due = pd.Period(stored.log[-1].month) + stored.study.months_between if stored.log else None
            return due is None or due <= day.to_period("M")
    return False


def _monthly(project: Project, zone: str, studies: Sequence[str]) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=f"monthly_refresh_{zone.replace('/', '_').replace('-', '_')}",
        cron_schedule="0 8,20 * * *",
        execution_timezone=zone,
        job_name="refresh",
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Refreshes on the 1st, then at each tick for as long as the month's forecast is missing.",
    )
    def monthly(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        tick = pd.Timestamp(context.scheduled_execution_time).tz_convert(zone).tz_localize(None)
        opens_month = tick.day == 1 and tick.hour < 12
        due = [name for name in _in_service(project, studies) if opens_month or _is_overdue(project, name, tick)]
        return _refresh(project, due) if due else dg.SkipReason("No forecast is due.")

    return monthly


def _data_changed(project: Project, studies: Sequence[str]) -> dg.SensorDefinition:
    @dg.sensor(
        job_name="refresh",
        minimum_interval_seconds=_WATCH_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Refreshes a study once its data files have changed, stopped changing, and can be read.",
    )
    def data_changed(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest]:
        watched, overdue, changed = json.loads(context.cursor or "{}"), [], []
        for name in _in_service(project, studies):
            with suppress(EbbwatchError):
                study = load_study(project, name)
                if name not in watched:
                    # What happened before the first look is unknown, so only a missing forecast counts.
                    watched[name] = {"seen": _stamp(study), "refreshed": _stamp(study), "since": time.time()}
                    overdue += [name] * _is_overdue(project, name, pd.Timestamp.now())
                elif _has_settled(study, watched[name]) and not _was_refreshed(project, study):
                    changed.append(name)
        context.update_cursor(json.dumps(watched))
        if overdue:
            yield _refresh(project, overdue)
        if changed:
            yield _refresh(project, changed, download=False)

    return data_changed


def _has_settled(study: Study[Any, Any], state: dict[str, Any]) -> bool:
    """Whether the study's files have changed, and are now as they were a tick ago. This updates `state`."""
    stamp = _stamp(study)
    if stamp != state["seen"]:
        state.update(seen=stamp, since=time.time())
        return False
    if stamp == state["refreshed"] or not (_is_readable(study) or time.time() - state["since"] > _PATIENCE_SECONDS):
        return False
    state["refreshed"] = stamp
    return True


def _was_refreshed(project: Project, study: Study[Any, Any]) -> bool:
    """Whether a refresh has taken up these very files, as it has those that it downloaded itself."""
    store = Store(project.cache, study)
    try:
        return store.last_refreshed == store.data_hash
    except EbbwatchError:
        return False


def _stamp(study: Study[Any, Any]) -> list[list[int]]:
    paths = [study.path_of(file) for file in study.settings.files.values()]
    return [[stat.st_size, stat.st_mtime_ns] for stat in (path.stat() for path in paths if path.exists())]


def _is_readable(study: Study[Any, Any]) -> bool:
    try:
        with sharing_tables():
            for file in study.settings.files.values():
                read_table(study.path_of(file), file)
    except EbbwatchError:
        return False
    return True


def _webhook_sensors(project: Project) -> list[dg.SensorDefinition]:
    @dg.sensor(minimum_interval_seconds=300, default_status=dg.DefaultSensorStatus.RUNNING)
    def webhook_retry() -> dg.SkipReason:
        """Sends again any message that the webhook has not taken."""
        return dg.SkipReason(webhook.deliver(records_of(project)) or "No message is waiting.")

    @dg.run_failure_sensor(default_status=dg.DefaultSensorStatus.RUNNING)
    def run_crashed(context: dg.RunFailureSensorContext) -> None:
        """Announces a run that died. A step that fails announces that itself."""
        if not context.get_step_failure_events():
            run = context.dagster_run
            text = f"A run of {run.job_name} in {project.root} stopped before it could finish."
            webhook.announce(records_of(project), run.job_name, "run_failed", run.run_id, text)
            webhook.deliver(records_of(project))

    return [webhook_retry, run_crashed]
