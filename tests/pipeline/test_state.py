"""A study has one state, and `status`, its report and Dagster all show it."""

import html
import json
import re
import shutil
from datetime import date

import dagster as dg
import pytest

from ebbwatch.live.state import state_of
from pipelines.automation import automate
from pipelines.badges import read_badges
from pipelines.jobs import define
from tests.desk import make_bars, on


def report_of(desk, name="s"):
    return html.unescape((desk.project.reports / name / "report.html").read_text(encoding="utf-8"))


def state_on(page):
    (name,) = re.findall(r'id="state" data-state="(\w+)"', page)
    return name


def state_on_the_desk_page(desk):
    page = (desk.project.reports / "index.html").read_text(encoding="utf-8")
    (name,) = re.findall(r'data-study="s" data-state="(\w+)"', page)
    return name


def checks_in_dagster(desk):
    """What the sensor tells the UI, by check."""
    defs = dg.Definitions.merge(define(desk.project, ["s"]), automate(desk.project, ["s"]))
    with dg.DagsterInstance.ephemeral() as instance:
        context = dg.build_sensor_context(instance=instance, definitions=defs)
        tick = defs.resolve_sensor_def("study_states").evaluate_tick(context)
    return {event.check_name: event for event in tick.asset_events}


def with_negative_close(bars, day):
    return bars.assign(close=bars["close"].mask(bars.index == day, -1))


@pytest.mark.slow
def test_every_state_is_the_same_in_status_on_both_pages_and_in_dagster(desk):
    def everywhere():
        check = checks_in_dagster(desk)["up_to_date"]
        (state,) = {
            desk.say("status", "s", "--json").json["state"],
            check.metadata["state"].value,
            state_on(report_of(desk)),
            state_on_the_desk_page(desk),
        }
        assert check.passed == (state in ("draft", "sealed", "current", "retired"))
        specs = define(desk.project, ["s"], read_badges(desk.project)).resolve_all_asset_specs()
        badges = {kind for spec in specs for kind in spec.kinds} - {"ALERT"}
        assert badges == (set() if check.passed else {state})
        return state

    with on("2020-12-31", hour=23):
        desk.ok("check", "s")
        assert everywhere() == "draft"
        desk.ok("run", "s")
        assert everywhere() == "sealed"
        desk.ok("run", "s", "--open-test")
    with on("2021-01-04"):
        desk.ok("refresh", "s")
        assert everywhere() == "current"
    with on("2021-02-02"):
        desk.bars(make_bars("2021-01-28"))
        desk.ok("refresh", "s")
        assert everywhere() == "held"
    with on("2021-02-12"):
        assert everywhere() == "stale"
        desk.bars(with_negative_close(make_bars("2021-02-11"), "2021-02-03"))
        assert desk.say("refresh", "s").status == 1
        assert everywhere() == "failed"
        desk.bars(make_bars("2021-02-11"))
        desk.ok("refresh", "s")
        assert everywhere() == "current"
        desk.study(label={"horizon": 2})
        assert desk.say("refresh", "s").status == 3
        assert everywhere() == "edited"
        desk.project.study_file("s").write_text("[data")
        assert everywhere() == "failed"
        desk.ok("retire", "s")
        assert everywhere() == "retired"


@pytest.mark.parametrize(
    ("last_bar", "eve", "expires"),
    [("2021-01-08", "2021-01-31", "2021-02-01"), ("2021-01-27", "2021-02-10", "2021-02-11")],
)
def test_a_state_turns_stale_on_the_day_that_it_and_its_page_name(opened, last_bar, eve, expires):
    opened.bars(make_bars(last_bar))
    with on(last_bar, hour=23):
        opened.ok("refresh", "s")
        assert opened.ok("status", "s")["expires"] == expires
    assert f"as of <time>{last_bar}" in report_of(opened)
    assert f"expires on <time>{expires}" in report_of(opened)
    with on(eve):
        assert state_of(opened.project, "s").name != "stale"
    with on(expires):
        assert state_of(opened.project, "s").name == "stale"


def test_old_data_are_stale_and_their_alert_is_not_in_force(opened):
    with on("2021-09-01"):
        opened.ok("refresh", "s")
        page, checks = report_of(opened), checks_in_dagster(opened)
        table = " ".join(opened.say("status").out.split())
    assert "Last forecast, not current" in page
    assert "Checks passed" not in page
    assert (checks["up_to_date"].passed, checks["no_alert"].passed) == (False, True)
    assert "the last bar is from 2020-12-31, 244 days ago" in table
    assert "None in force" in table


@pytest.mark.parametrize(
    ("today", "state"), [("2021-01-29", "current"), ("2021-02-02", "held"), ("2021-09-01", "stale")]
)
def test_the_state_needs_no_cache(opened, today, state):
    opened.bars(make_bars("2021-01-28"))
    with on(today):
        opened.ok("refresh", "s")
        before = state_of(opened.project, "s")
        shutil.rmtree(opened.project.cache)
        assert state_of(opened.project, "s") == before
    assert (before.name, before.last_bar) == (state, date(2021, 1, 28))


def test_a_hold_needs_action_only_once_waiting_has_cost_the_live_forecast(opened):
    opened.bars(make_bars("2021-01-28"))
    with on("2021-02-02"):
        opened.ok("refresh", "s")
        assert not state_of(opened.project, "s").needs_action
    with on("2021-02-10"):
        assert state_of(opened.project, "s").needs_action


def test_an_edited_study_says_so_and_keeps_its_verdict_and_forecast_in_sight(opened):
    with on("2021-01-04"):
        probability = opened.ok("refresh", "s")["forecasts"][0]["probability"]
        opened.study(models={"other": {"kind": "logistic"}}, features={"use": ["monthly_return"]})
        opened.ok("run", "s")
        said = opened.say("status", "s").out
    page = report_of(opened)
    assert (state_on(page), "Its forecasts have stopped" in page) == ("edited", True)
    assert re.search(rf"Its last forecast, for 2021-01: .*probability {probability:.0%}", page)
    assert "evidence of skill" in page.lower()
    for text in (page, said):
        assert not re.search("test (is )?sealed", text, re.IGNORECASE)


def test_a_typo_fails_the_study_with_its_cause_above_the_last_report(opened):
    opened.study(splt={})
    assert opened.say("refresh", "s").status == 2
    page, told = report_of(opened), opened.say("status", "s", "--json").json
    assert (state_on(page), told["state"], told["exit_status"]) == ("failed", "failed", 2)
    assert "splt" in page.partition("<!--/state-->")[0]
    assert 'id="scores"' in page


def test_a_study_that_never_loaded_gets_a_page_with_its_cause(desk):
    desk.study(**{"<b>": {}})
    desk.say("run", "s")
    raw = (desk.project.reports / "s" / "report.html").read_text(encoding="utf-8")
    assert (state_on(raw), "&lt;b&gt;" in raw) == ("failed", True)


@pytest.mark.slow
def test_a_refused_refresh_is_a_failure_until_a_refresh_passes(opened):
    opened.bars(make_bars("2022-12-30"))
    later = {"validation_start": "2019-01-01", "test_start": "2021-06-01"}
    opened.study("later", sample={"end": "2022-12-31"}, split=later)
    with on("2023-01-03"):
        opened.ok("run", "later")
        assert opened.say("refresh", "s").status == 3
        assert "spoil a test" in state_of(opened.project, "s").reason
        assert state_on(report_of(opened)) == "failed"
        opened.ok("retire", "later")
        opened.ok("refresh", "s")
        assert state_of(opened.project, "s").name == state_on(report_of(opened)) == "current"


def test_a_truncated_file_keeps_the_last_good_report_and_mending_clears_it(sealed):
    good = report_of(sealed).partition("<!--/state-->")[2]
    sealed.bars(make_bars("2010-01-20"))
    for _ in range(2):
        assert sealed.say("run", "s").status == 1
        above, _, below = report_of(sealed).partition("<!--/state-->")
        assert (state_on(above), below.strip()) == ("failed", good.strip())
    assert re.search("Not run: the checks of .*features", above)
    sealed.bars(make_bars())
    assert state_of(sealed.project, "s").name == "sealed"
    sealed.ok("run", "s")
    assert state_on(report_of(sealed)) == "sealed"


@pytest.mark.slow
def test_a_failure_after_the_sample_names_the_files_last_bar_and_clears_with_a_run(opened):
    with on("2021-01-04"):
        opened.ok("refresh", "s")
    opened.bars(with_negative_close(make_bars("2021-01-28"), "2021-01-12"))
    with on("2021-01-29"):
        assert opened.say("refresh", "s").status == 1
        told = opened.ok("status", "s")
        assert (told["state"], told["last_bar"], "2021-01-12" in told["reason"]) == ("failed", "2021-01-28", True)
        opened.ok("run", "s")
        assert state_on(report_of(opened)) == "failed"
        opened.bars(make_bars("2021-01-28"))
        opened.ok("run", "s")
        assert opened.ok("status", "s")["warnings"] == []
    assert state_on(report_of(opened)) == "current"
    assert not re.search(r"\d failed check", report_of(opened))


def test_a_missing_data_file_is_a_failure(opened):
    (opened.root / "bars.csv").unlink()
    state = state_of(opened.project, "s")
    assert (state.name, "bars.csv cannot be read" in state.reason) == ("failed", True)


def test_status_is_one_table_with_what_needs_action_first(opened):
    text = opened.project.study_file("s").read_text()
    for number in range(18):
        opened.study(f"draft_{number:02}", label={"horizon": 2})
    (opened.project.studies / "mine-v2.toml").write_text(text)
    with on("2021-09-01"):
        reply, told = opened.say("status"), opened.say("status", "--json")
    rows = re.findall(r"^ *(\S+) +(failed|stale|draft)\b", reply.out, re.MULTILINE)
    assert rows[:3] == [("mine-v2", "failed"), ("s", "stale"), ("draft_00", "draft")]
    assert (len(rows), reply.status) == (20, 2)
    assert len(reply.out.splitlines()) < 35
    assert "letters, digits and underscores" in reply.out
    assert [json.loads(line)["state"] for line in told.out.splitlines()] == ["draft"] * 18 + ["failed", "stale"]
