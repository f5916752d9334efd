"""After the test, each market is forecast or held by itself."""

import pytest

from ebbwatch.records.log import Log
from tests.desk import on
from tests.risk.markets import market, study, with_markets, write_markets


def refreshed(desk, day="2020-02-03", **options):
    with on(day):
        return desk.refresh(**options)


def logged(desk):
    return {(each["market"], each["month"]): each for each in desk.state().forecasts}


def refit_of_2020(desk):
    state = desk.state()
    return next(
        each for each in Log(state.records, state.test.id).refits() if (each.role, each.block) == ("candidate", "2020")
    )


@pytest.fixture(scope="module")
def undisturbed(_risk_opened, tmp_path_factory):
    desk = _risk_opened.copy(tmp_path_factory.mktemp("undisturbed"))
    write_markets(desk, "2020-02-03")
    with on("2020-02-03", hour=23):
        return desk, desk.ok("refresh", "s")


def test_each_market_gets_its_forecasts_and_their_outcomes(undisturbed):
    desk, answer = undisturbed
    assert (answer["issued"], answer["held"]) == (6, [])
    assert [(each["month"], each["market"], each["live"]) for each in answer["forecasts"]] == [
        (month, name, month == "2020-02") for month in ("2020-01", "2020-02") for name in "abc"
    ]
    closes, january = market("a", "2020-02-03")["close"], answer["forecasts"][0]
    assert january["outcome"]["return"] == pytest.approx(closes["2020-01-31"] / closes["2019-12-31"] - 1)
    assert 0 < january["var_95"] < january["es_95"]
    # The last days of January may yet come for `b`, which no calendar says were holidays.
    assert desk.results().track_record["backfilled"]["rows"] == 2
    assert refit_of_2020(desk).fitted_through < "2020-01-28"


def test_a_late_market_is_held_alone_and_its_earlier_decision_learns_nothing_later(opened):
    write_markets(opened, "2020-02-03")
    write_markets(opened, "2020-01-20", "b")
    assert [(hold.market, hold.month, hold.needs_a_person) for hold in refreshed(opened).held] == [
        ("b", "2020-02", False)
    ]
    first = logged(opened)
    assert {name for name, month in first if month == "2020-02"} == {"a", "c"}
    assert "went ahead without the latest data of b" in first["a", "2020-02"]["notes"][-1]

    write_markets(opened, "2020-02-03", "b")
    assert refreshed(opened, "2020-02-04").issued == 1
    assert refit_of_2020(opened).fitted_through < "2020-01-28"
    assert logged(opened)["a", "2020-02"] == first["a", "2020-02"]


@pytest.mark.parametrize(
    "day",
    ["2015-03-03", *(pytest.param(day, marks=pytest.mark.slow) for day in ("2020-01-15", None))],
    ids=["old", "new", "no file"],
)
def test_bad_data_hold_that_market_alone_and_still_stop_a_run(opened, day):
    write_markets(opened, "2020-02-03")
    if day:
        opened.bars(
            market("a", "2020-02-03").assign(close=lambda bars: bars["close"].mask(bars.index == day, -1)), "a.csv"
        )
    else:
        (opened.root / "a.csv").unlink()
    with on("2020-02-03", hour=23):
        reply = opened.say("refresh", "s", "--json")
        assert reply.status == 1
        (hold,) = reply.json["held"]
        assert hold["market"] == "a"
        assert (day or "no such file") in hold["reason"]
        assert {each["market"] for each in reply.json["forecasts"]} == {"b", "c"}
        if day == "2015-03-03":
            run = opened.say("run", "s")
            assert run.status == 1
            assert "a 2015-03-03" in run.err


def test_a_market_added_later_is_untested_unscored_and_teaches_nothing(opened, undisturbed):
    write_markets(opened, "2020-02-03", "abcd")
    with_markets(opened, {name: name for name in "abcd"})
    with on("2020-02-03", hour=23):
        answer = opened.ok("refresh", "s")
    assert {each["market"]: each["tested"] for each in answer["forecasts"]} == {
        "a": True,
        "b": True,
        "c": True,
        "d": False,
    }
    assert refit_of_2020(opened).model == refit_of_2020(undisturbed[0]).model
    assert opened.results().track_record == undisturbed[0].results().track_record


def test_a_renamed_market_keeps_its_record_and_a_removed_one_is_noted(opened):
    refreshed(opened, "2020-01-01", accept="the last bar is final")
    write_markets(opened, "2020-02-03")
    with_markets(opened, {"z": "a", "b": "b"})
    with on("2020-02-03", hour=23):
        assert opened.ok("refresh", "s")["issued"] == 2
    forecasts = logged(opened)
    assert set(forecasts) == {("z", "2020-01"), ("b", "2020-01"), ("c", "2020-01"), ("z", "2020-02"), ("b", "2020-02")}
    assert forecasts["z", "2020-02"]["tested"]
    assert "without the latest data of c" in forecasts["z", "2020-02"]["notes"][-1]


def test_a_market_that_has_lost_its_early_history_is_held_until_that_is_accepted(opened):
    write_markets(opened, "2020-02-03")
    opened.bars(market("c", "2020-02-03")["2014":], "c.csv")
    held = refreshed(opened).held
    assert {hold.market for hold in held} == {"c"}
    assert held[0].needs_a_person
    assert "now start in 2014-01" in held[0].reason
    assert refreshed(opened, accept="the vendor keeps six years").issued == 2
    assert logged(opened)["c", "2020-02"]["accepted"] == "the vendor keeps six years"


def test_a_market_whose_past_has_changed_beyond_a_revision_is_held_alone(opened):
    write_markets(opened, "2020-02-03")
    opened.bars(market("a", "2020-02-03").assign(high=lambda bars: 1.05 * bars["high"]), "a.csv")
    result = refreshed(opened)
    assert (result.issued, {hold.market for hold in result.held}) == (4, {"a"})
    assert "log_true_range_5d" in result.held[0].reason


def test_changed_code_holds_every_market(opened, monkeypatch):
    write_markets(opened, "2020-02-03")
    monkeypatch.setattr("ebbwatch.market.indicators._TREND_UNIT", 10)
    result = refreshed(opened)
    assert (result.issued, {hold.market for hold in result.held}) == (0, {"a", "b", "c"})


def test_todays_alert_is_a_view_of_the_recorded_distribution(undisturbed, tmp_path):
    desk = undisturbed[0].copy(tmp_path)
    study(desk, alert={"drawdown": 0.5}, markets={"a": {"path": "a.csv", "drawdown": 0.001}})
    assert {name: each["alert"] for (name, _), each in logged(desk).items()} == {"a": True, "b": False, "c": False}
