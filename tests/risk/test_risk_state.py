"""Each market has a state of its own, and the study that of the worst."""

from datetime import date

import dagster as dg

from ebbwatch.live.headline import headline_of
from ebbwatch.live.state import state_of
from pipelines.badges import read_badges
from tests.desk import on
from tests.pipeline.test_automation import definitions
from tests.pipeline.test_state import checks_in_dagster
from tests.report.test_desk import Page
from tests.risk.markets import market, study, write_markets


def states(desk, day):
    with on(day, hour=23):
        state = state_of(desk.project, "s")
    return state.name, {market: own.name for market, own in state.markets.items()}


def test_a_late_market_is_held_and_then_stale_while_the_others_are_current(opened):
    write_markets(opened, "2020-02-03")
    write_markets(opened, "2020-01-20", "b")
    with on("2020-02-03", hour=23):
        opened.ok("refresh", "s")
        assert state_of(opened.project, "s").of_market("a").expires == date(2020, 3, 1)
    assert states(opened, "2020-02-03") == ("held", {"a": "current", "b": "held", "c": "current"})
    report = (opened.project.reports / "s" / "report.html").read_text(encoding="utf-8")
    assert "<b>b</b>: held." in report
    assert (report.count(">not current<"), 'b <span class="tag caution">not current' in report) == (1, True)
    assert states(opened, "2020-02-04") == ("stale", {"a": "current", "b": "stale", "c": "current"})


def test_a_market_whose_file_has_gone_has_failed_alone(opened):
    write_markets(opened, "2020-02-03")
    opened.load().path_of(opened.load().settings.markets["c"]).unlink()
    with on("2020-02-03", hour=23):
        assert opened.say("refresh", "s").status == 1
    assert states(opened, "2020-02-03") == ("held", {"a": "current", "b": "current", "c": "failed"})


def test_a_reading_in_alert_is_an_alert_in_status_and_in_dagster_until_its_market_is_stale(opened):
    study(opened, alert={"drawdown": 0.10})
    write_markets(opened, "2020-01-10")
    bars = market("a", "2020-01-10")
    for first, factor in [("06", 0.92), ("07", 1.06), ("08", 0.92), ("09", 1.05), ("10", 0.91)]:
        bars.loc[f"2020-01-{first}" :, ["high", "low", "close"]] *= factor
    opened.bars(bars, "a.csv")
    fall = 1 - bars["close"].iloc[-1] / bars.at["2019-12-31", "close"]
    with on("2020-01-10", hour=23):
        assert not any(each["alert"] for each in opened.ok("refresh", "s")["forecasts"])
        table, check = " ".join(opened.say("status").out.split()), checks_in_dagster(opened)["no_alert"]
        assert "a, for the 21 sessions after 2020-01-10: ALERT" in opened.say("status", "s").out
    assert f"Reading in ALERT: a. a is down {fall:.1%}" in table
    assert (check.passed, read_badges(opened.project)) == (False, {"s": ["ALERT"]})
    with on("2020-02-03"):
        assert checks_in_dagster(opened)["no_alert"].passed
        assert "a is down" not in opened.say("status").out


def test_the_headline_does_not_give_one_markets_next_month_to_all(opened):
    write_markets(opened, "2020-01-30")
    write_markets(opened, "2020-01-31", "a")
    with on("2020-01-31", hour=23):
        opened.refresh()
        assert headline_of(opened.state(), state_of(opened.project, "s")).startswith("2020-01 and 2020-02: ")


def test_the_sensor_rewrites_the_desk_page_when_a_second_market_stops(opened):
    write_markets(opened, "2020-01-28")
    write_markets(opened, "2020-01-10", "b")
    defs, cursor = definitions(opened), None
    with dg.DagsterInstance.ephemeral() as instance:
        for day, stale in [("2020-02-03", 1), ("2020-02-12", 3)]:
            with on(day):
                context = dg.build_sensor_context(instance=instance, definitions=defs, cursor=cursor)
                cursor = defs.resolve_sensor_def("study_states").evaluate_tick(context).cursor
            assert Page(opened.project.reports / "index.html").states("stopped").count("stale") == stale
