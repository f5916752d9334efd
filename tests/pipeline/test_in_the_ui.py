"""What Dagster is told: of failures, alerts and refusals, and of when to refresh."""

import time
from datetime import datetime
from zoneinfo import ZoneInfo

import dagster as dg
import pytest
import time_machine

from pipelines.jobs import run_config
from tests.desk import make_bars, on
from tests.pipeline.test_automation import definitions
from tests.pipeline.test_selections import complaint, made, materialize
from tests.pipeline.test_state import with_negative_close

SOURCE = {"url": "http://127.0.0.1:9/never-fetched.csv"}


def shown(result, asset):
    (event,) = [each for each in result.get_asset_materialization_events() if each.asset_key.path[1] == asset]
    return {name: entry.value for name, entry in event.materialization.metadata.items()}


def tick(defs, prefix, *time):
    (schedule,) = [each for each in defs.schedules if each.name.startswith(prefix)]
    when = datetime(*time, tzinfo=ZoneInfo(schedule.execution_timezone))
    context = dg.build_schedule_context(scheduled_execution_time=when, repository_def=defs.get_repository_def())
    return schedule.evaluate_tick(context)


@pytest.mark.parametrize(
    ("day", "below"),
    [
        ("2012-02-02", ["test_evaluation", "forecasts", "track_record", "monitoring", "report"]),
        ("2021-01-12", ["forecasts", "track_record", "monitoring", "report"]),
    ],
)
@pytest.mark.parametrize("project", ["sealed", "opened"])
def test_nothing_below_a_failed_check_turns_green_alone(request, project, day, below):
    desk = request.getfixturevalue(project)
    desk.bars(with_negative_close(make_bars("2021-01-28"), day))
    assert not materialize(desk).success
    assert [asset for asset in below if made(materialize(desk, [asset]))] == []


def test_the_sensor_clears_the_red_that_a_refresh_leaves_on_the_fitting(sealed):
    defs = definitions(sealed)
    with dg.DagsterInstance.ephemeral() as instance:

        def run(job, config, selection=None):
            chosen = defs.resolve_job_def(job)
            return chosen.execute_in_process(config, instance, asset_selection=selection, raise_on_error=False)

        def requests():
            context = dg.build_sensor_context(instance=instance, definitions=defs)
            return defs.resolve_sensor_def("study_states").evaluate_tick(context).run_requests

        sealed.bars(with_negative_close(make_bars(), "2012-02-02"))
        assert not run("run", run_config("run")).success
        assert requests() == []
        sealed.bars(make_bars())
        (asked,) = requests()
        result = run("run", asked.run_config, asked.asset_selection)
        assert (made(result), shown(result, "model")["computed"]) == ({"model", "validation"}, False)
        assert requests() == []


def test_a_run_that_never_ends_does_not_freeze_the_state(desk):
    defs = definitions(desk)
    with dg.DagsterInstance.ephemeral() as instance:

        def checks():
            context = dg.build_sensor_context(instance=instance, definitions=defs)
            return defs.resolve_sensor_def("study_states").evaluate_tick(context).asset_events

        job = defs.resolve_job_def("refresh")
        instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED)
        assert checks() == []
        with time_machine.travel(time.time() + 2 * 3600):
            assert [each.check_name for each in checks()] == ["up_to_date", "no_alert"]


@pytest.mark.slow
def test_a_live_alert_is_a_headline_a_picture_and_a_failed_check(desk):
    desk.study(alert={"threshold": 0.01})
    with on("2020-12-31", hour=23):
        desk.ok("run", "s", "--open-test")
    with on("2021-01-04"):
        result = materialize(desk, job="refresh", name="refresh")
        assert not any("Alert" in warning for warning in desk.ok("refresh", "s")["warnings"])
    forecasts = shown(result, "forecasts")
    assert next(iter(forecasts)) == "headline"
    assert forecasts["headline"].startswith("2021-01: ALERT, probability")
    assert (forecasts["state"], forecasts["next forecast due"]) == ("current", "2021-02-01")
    assert "data:image/svg+xml" in forecasts["picture"]
    checks = {each.check_name: each.passed for each in result.get_asset_check_evaluations()}
    assert (checks["no_alert"], checks["up_to_date"]) == (False, True)


def test_forecasts_stop_saying_sealed_once_the_test_is_opened(sealed):
    defs, key = definitions(sealed), dg.AssetKey(["s", "forecasts"])
    with dg.DagsterInstance.ephemeral() as instance:

        def said():
            return instance.get_latest_materialization_event(key).asset_materialization.metadata["forecasts"].value

        defs.resolve_job_def("refresh").execute_in_process(instance=instance)
        assert said() == "sealed"
        defs.resolve_job_def("s_open_test").execute_in_process(run_config("open_test", open_test=True), instance)
        assert "The test is open" in said()


def test_a_refusal_names_the_launchpad_in_the_ui_and_the_option_on_the_command_line(opened):
    opened.study(features={"use": ["monthly_return"]})
    said = complaint(materialize(opened, job="open_test", name="s_open_test", open_test=True))
    assert ("reuse_test" in said, "launchpad" in said, "--" in said) == (True, True, False)
    assert "--reuse-test REASON" in opened.say("run", "s", "--open-test").err


def test_a_broken_study_is_named_by_the_sensor_and_tried_by_the_schedule(opened):
    opened.study(splt={})
    defs = definitions(opened)
    looked = defs.resolve_sensor_def("data_changed").evaluate_tick(dg.build_sensor_context(definitions=defs))
    assert "s cannot be refreshed" in looked.skip_message
    assert "splt" in looked.skip_message
    (run,) = tick(defs, "monthly", 2021, 1, 15, 8).run_requests
    assert run.tags["study"] == "s"


def test_a_skipped_tick_names_the_next_refresh_and_what_has_stopped(opened):
    opened.study(label={"horizon": 2})
    said = tick(definitions(opened), "monthly", 2021, 1, 15, 8).skip_message
    assert "next refresh is at 08:00 on 2021-02-01" in said
    assert "s (edited)" in said


def test_scheduled_studies_are_shared_among_the_cores(desk, monkeypatch):
    monkeypatch.setattr("pipelines.run_requests.cpu_count", lambda: 2)
    for name in "abc":
        desk.study(name)
    runs = tick(definitions(desk, list("abc")), "monthly", 2021, 2, 1, 8).run_requests
    assert [run.tags["study"] for run in runs] == ["a, c", "b"]
    assert [{key.path[0] for key in run.asset_selection} for run in runs] == [{"a", "c"}, {"b"}]


def test_a_job_that_is_launched_by_hand_names_its_studies(desk):
    desk.study("t")
    defs = definitions(desk, ["s", "t"])
    assert {defs.resolve_job_def(job).tags["study"] for job in ("check", "run", "refresh")} == {"s, t"}


def test_a_study_with_a_source_is_refreshed_after_each_sessions_close(opened):
    assert [each.name for each in definitions(opened).schedules] == ["monthly_refresh_UTC"]
    opened.study(data=SOURCE | {"calendar": "XNYS"})
    defs = definitions(opened)
    (schedule,) = [each for each in defs.schedules if each.name.startswith("after_close")]
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("30 17 * * 1,2,3,4,5", "America/New_York")
    (run,) = tick(defs, "after_close", 2021, 1, 15, 17, 30).run_requests
    assert run.run_config["resources"]["request"]["config"]["download"] is True
    assert tick(defs, "after_close", 2021, 1, 18, 17, 30).skip_message == "There was no session on 2021-01-18."
