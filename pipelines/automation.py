"""What runs unattended: the schedules, and the sensors on data files, states and messages."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import dagster as dg
import pandas as pd

from ebbwatch.errors import EbbwatchError
from ebbwatch.live.state import state_of
from ebbwatch.reading.files import some
from ebbwatch.reading.table import read_table, sharing_tables
from ebbwatch.records.retirements import retired_studies
from ebbwatch.study import Study
from ebbwatch.workspace.kinds import load_study
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.records import records_of
from ebbwatch.workspace.store import Store
from ebbwatch.workspace.stored_study import StoredStudy
from pipelines.messages import message_sensors
from pipelines.run_requests import refreshes
from pipelines.state_sensor import study_states
from pipelines.timetable import Closing, Timetable, timetable_of

_WATCH_SECONDS = 10
# A file that stays unreadable for this long is broken, not half written, and a run should say so.
_PATIENCE_SECONDS = 600


def automate(project: Project, studies: Sequence[str]) -> dg.Definitions:
    timetables = {name: timetable_of(project, name) for name in studies}
    by_zone, by_closing = defaultdict(list), defaultdict[Closing, dict[str, Timetable]](dict)
    for name, timetable in timetables.items():
        by_zone[timetable.zone].append(name)
        if closing := timetable.closing():
            by_closing[closing][name] = timetable
    schedules = [_monthly(project, zone, names) for zone, names in by_zone.items()]
    schedules += [_after_close(project, closing, own) for closing, own in by_closing.items()]
    sensors = [_data_changed(project, studies), study_states(project, studies), *message_sensors(project)]
    return dg.Definitions(schedules=schedules, sensors=sensors if studies else [])


def _in_service(project: Project, studies: Sequence[str]) -> Sequence[str]:
    """Those that are not retired. If the records cannot say, a run will show why."""
    try:
        with records_of(project).connection() as records:
            retired = retired_studies(records)
    except EbbwatchError:
        return studies
    return [name for name in studies if name not in retired]


def _is_overdue(project: Project, name: str, day: pd.Timestamp) -> bool:
    """Whether a tested study still lacks a forecast that should cover `day`, or a run must show why none can tell."""
    try:
        stored = StoredStudy.load(project, name)
        if not stored.test:
            return False
        return not stored.log or any(stored.month_due(market) <= day.to_period("M") for market in stored.test.markets)
    except EbbwatchError:
        return True


def _in_a_name(zone: str) -> str:
    return re.sub(r"\W", "_", zone)


def _monthly(project: Project, zone: str, studies: Sequence[str]) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=f"monthly_refresh_{_in_a_name(zone)}",
        cron_schedule="0 8,20 * * *",
        execution_timezone=zone,
        job_name="refresh",
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Refreshes at 08:00 on the 1st. Every other tick is skipped, unless a forecast is still missing.",
    )
    def monthly(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        tick = pd.Timestamp(context.scheduled_execution_time).tz_convert(zone).tz_localize(None)
        opens_month = tick.day == 1 and tick.hour < 12
        in_service = _in_service(project, studies)
        if due := [name for name in in_service if opens_month or _is_overdue(project, name, tick)]:
            return refreshes(project, due)
        first = (tick.to_period("M") + 1).start_time
        said = f"No forecast is due. The next refresh is at 08:00 on {first:%Y-%m-%d}, in {zone}."
        states = {name: state_of(project, name) for name in in_service}
        stopped = [f"{name} ({state.name})" for name, state in states.items() if state.needs_action]
        return dg.SkipReason(f"{said} In need of action: {', '.join(stopped)}." if stopped else said)

    return monthly


def _after_close(project: Project, closing: Closing, timetables: dict[str, Timetable]) -> dg.ScheduleDefinition:
    week = "".join(str(day + 1) for day in closing.weekdays)

    @dg.schedule(
        name=f"after_close_{_in_a_name(closing.zone)}_{closing.hour:02}{closing.minute:02}_days_{week}",
        cron_schedule=closing.cron,
        execution_timezone=closing.zone,
        job_name="refresh",
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description=f"Downloads each session's bar, and refreshes {some(list(timetables), 10)}.",
    )
    def after_close(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        day = pd.Timestamp(pd.Timestamp(context.scheduled_execution_time).tz_convert(closing.zone).date())
        if not (tested := [name for name in _in_service(project, list(timetables)) if _is_tested(project, name)]):
            return dg.SkipReason("None of its studies issues forecasts: each is sealed, edited or retired.")
        traded = [name for name in tested if timetables[name].has_session(day)]
        return refreshes(project, traded) or dg.SkipReason(f"There was no session on {day:%Y-%m-%d}.")

    return after_close


def _is_tested(project: Project, name: str) -> bool:
    """If that cannot be told, a run will show why."""
    try:
        return StoredStudy.load(project, name).test is not None
    except EbbwatchError:
        return True


def _data_changed(project: Project, studies: Sequence[str]) -> dg.SensorDefinition:
    @dg.sensor(
        job_name="refresh",
        minimum_interval_seconds=_WATCH_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Refreshes a study once its data files have changed, stopped changing, and can be read.",
    )
    def data_changed(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        watched, overdue, changed, broken = json.loads(context.cursor or "{}"), [], [], []
        for name in _in_service(project, studies):
            try:
                study = load_study(project, name)
            except EbbwatchError as error:
                broken.append(f"{name} cannot be refreshed. {error}")
                continue
            if name not in watched:
                # What happened before the first look is unknown, so only a missing forecast counts.
                watched[name] = {"seen": _stamp(study), "refreshed": _stamp(study), "since": time.time()}
                overdue += [name] * _is_overdue(project, name, pd.Timestamp.now())
            elif _has_settled(study, watched[name]) and not _was_refreshed(project, study):
                changed.append(name)
        context.update_cursor(json.dumps(watched))
        runs = [*refreshes(project, overdue), *refreshes(project, changed, download=False)]
        return runs or dg.SkipReason("\n".join(broken) or "No data file has changed since it was last read.")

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
