"""Each market has a state of its own, and the study that of the worst."""

from datetime import date

from ebbwatch.live.state import state_of
from tests.desk import on
from tests.risk.markets import write_markets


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
    assert "<b>b</b>: held." in (opened.project.reports / "s" / "report.html").read_text(encoding="utf-8")
    assert states(opened, "2020-02-04") == ("stale", {"a": "current", "b": "stale", "c": "current"})


def test_a_market_whose_file_has_gone_has_failed_alone(opened):
    write_markets(opened, "2020-02-03")
    opened.load().path_of(opened.load().settings.markets["c"]).unlink()
    with on("2020-02-03", hour=23):
        assert opened.say("refresh", "s").status == 1
    assert states(opened, "2020-02-03") == ("held", {"a": "current", "b": "current", "c": "failed"})
