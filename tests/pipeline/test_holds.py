"""A permanent forecast comes only from the tested model and from whole inputs."""

import numpy as np
import pandas as pd
import pytest

from ebbwatch.calendars import sessions
from ebbwatch.market import indicators
from ebbwatch.models import classical
from ebbwatch.versions import versions
from tests.desk import make_bars, on

PRICES = ["high", "low", "close"]


def open_test(desk, day="2020-12-31", **tables):
    desk.study(**tables)
    with on(day, hour=23):
        desk.ok("run", "s", "--open-test")


def probabilities(desk):
    return {each["month"]: each["probability"] for each in desk.results().forecasts}


def undisturbed(desk, tmp_path, bars):
    other = desk.copy(tmp_path / "undisturbed")
    other.bars(bars)
    other.refresh()
    return probabilities(other)


def held(refreshed):
    return [hold.month for hold in refreshed.held]


def revised(bars):
    bars.loc["2012-05-31", PRICES] *= 1.05
    return bars


@pytest.mark.parametrize("change", [lambda bars: bars["2012":], revised], ids=["shorter", "revised"])
def test_the_tested_model_is_never_fitted_again(opened, tmp_path, monkeypatch, change):
    expected = undisturbed(opened, tmp_path, make_bars("2021-03-31"))
    monkeypatch.setattr(classical, "learn_each", lambda *_: pytest.fail("a model was fitted"))
    opened.bars(change(make_bars("2021-03-31")))
    assert opened.ok("refresh", "s")["held"] == []
    assert probabilities(opened) == expected
    assert {each["base_rate"] for each in opened.results().forecasts} == {
        opened.results().test.predictions["base_rate"][0]
    }


@pytest.mark.slow
def test_a_refit_is_held_for_as_long_as_its_history_is_gone(desk, tmp_path):
    open_test(desk, split={"refit": "yearly"})
    expected = undisturbed(desk, tmp_path, make_bars("2021-03-31"))
    for end, months in (("2021-01-29", ["2021-02"]), ("2021-03-31", ["2021-02", "2021-03", "2021-04"])):
        desk.bars(make_bars(end)["2012":])
        reply = desk.say("refresh", "s", "--json")
        assert (reply.status, [hold["month"] for hold in reply.json["held"]]) == (1, months)
        assert "2010-02, 2010-03, 2010-04 and 21 more" in reply.json["held"][0]["reason"]
        assert list(probabilities(desk)) == ["2021-01"], "the model of the test serves December's decision"
    assert any("2021-02 is held" in warning for warning in desk.ok("status", "s")["warnings"])

    desk.bars(make_bars("2021-03-31"))
    assert desk.ok("refresh", "s")["held"] == []
    assert probabilities(desk) == expected


def test_a_refit_on_a_window_does_not_miss_what_lies_before_it(desk, tmp_path):
    open_test(desk, split={"refit": "yearly", "window": 60})
    expected = undisturbed(desk, tmp_path, make_bars("2021-03-31"))
    desk.bars(make_bars("2021-03-31")["2012":])
    assert held(desk.refresh()) == []
    assert probabilities(desk) == expected


def test_a_feature_that_looks_back_into_what_has_gone_is_held(desk):
    desk.code("def level(bars):\n    return bars['close'] / bars['close'].expanding().mean()\n")
    open_test(desk, features={"use": ["mine:level"]})
    desk.bars(make_bars()["2012":])
    (hold,) = desk.refresh().held
    assert (hold.needs_a_person, "look back into what has gone" in hold.reason) == (True, True)


@pytest.mark.slow
def test_a_changed_built_in_feature_holds_until_accepted_even_beside_a_revision(opened, monkeypatch):
    monkeypatch.setattr(indicators, "SESSIONS_A_MONTH", 21)
    for end in ("2020-12-31", "2021-02-26"):
        opened.bars(revised(make_bars(end)))
        reply = opened.say("refresh", "s", "--json")
        assert (reply.status, reply.json["forecasts"]) == (1, [])
        assert "misses its recorded predictions" in reply.json["held"][0]["reason"]

    assert opened.say("refresh", "s", "--accept", " ").status == 2
    accepted = opened.ok("refresh", "s", "--accept", "a <b>better</b> scale")
    assert [each["accepted"] for each in accepted["forecasts"]] == ["a <b>better</b> scale"] * 3
    assert "a &lt;b&gt;better" in (opened.root / "reports/s/report.html").read_text("utf-8")
    opened.bars(make_bars("2021-03-31"))
    latest = opened.ok("refresh", "s")["forecasts"][-1]
    assert (latest["month"], latest["accepted"]) == ("2021-04", None)


@pytest.mark.slow
def test_a_dividend_adjustment_and_a_small_revision_go_through_a_refit(desk, tmp_path):
    open_test(desk, split={"refit": "yearly"})
    desk.ok("refresh", "s")
    bars = make_bars("2021-02-26")
    expected = undisturbed(desk, tmp_path, bars)
    bars[PRICES] = (bars[PRICES] * 0.97).round(2)
    bars.loc["2020-12-15", "close"] += 0.01
    desk.bars(bars)
    with on("2021-03-01"):
        answer = desk.ok("refresh", "s")
    assert answer["held"] == []
    assert not [warning for warning in answer["warnings"] if "revised" in warning]
    assert probabilities(desk) == pytest.approx(expected, abs=1e-4)


@pytest.fixture
def new_york(desk):
    """A study that has forecast November 2021, and its bars to 3 December."""
    bars = make_bars("2021-12-03")
    bars = bars.loc[sessions("XNYS", bars.index[0], bars.index[-1])]
    desk.bars(bars[:"2021-10-29"])
    open_test(desk, data={"calendar": "XNYS"})
    desk.refresh()
    return bars


@pytest.mark.slow
def test_a_missing_last_session_is_waited_for(desk, new_york, tmp_path):
    expected = undisturbed(desk, tmp_path, new_york)
    desk.bars(new_york.drop("2021-11-30"))
    with on("2021-12-06"):
        answer = desk.ok("refresh", "s")
        assert [hold["month"] for hold in answer["held"]] == ["2021-12"]
        assert "none for 2021-11-30" in answer["held"][0]["reason"]
        assert (answer["issued"], answer["forecasts"][-1]["outcome"]) == (0, None), "nor is November scored"
        desk.bars(new_york)
        latest = desk.ok("refresh", "s")["forecasts"][-1]
    assert (latest["probability"], latest["live"], latest["notes"]) == (expected["2021-12"], True, [])


def test_after_the_10th_a_last_session_is_given_up_unless_the_file_merely_stops(desk, new_york):
    desk.bars(new_york[:"2021-11-29"])
    with on("2021-12-02"):
        assert "The bars stop on 2021-11-29" in desk.refresh().held[0].reason
    with on("2021-12-20"):
        assert desk.refresh(accept="I insist").issued == 0
    desk.bars(new_york.drop("2021-11-30"))
    with on("2021-12-10", hour=23):
        assert held(desk.refresh()) == ["2021-12"]
    with on("2021-12-11"):
        assert desk.refresh().issued == 1
    assert "none for 2021-11-30. It was given up" in desk.results().forecasts[-1]["notes"][0]


def test_a_day_that_the_calendar_has_wrong_is_accepted_in_the_study_file(desk, new_york):
    desk.bars(new_york.drop("2021-11-30"))
    desk.study(data={"calendar": "XNYS", "accept": {"2021-11-30": "a day of mourning"}})
    with on("2021-12-06"):
        assert desk.refresh().issued == 1


def test_a_thin_last_bar_is_held_until_it_is_whole_or_another_follows(desk, new_york):
    thin = new_york.assign(volume=new_york["volume"].mask(new_york.index == "2021-11-30", 19e6))
    desk.bars(thin[:"2021-11-30"])
    with on("2021-12-02"):
        answer = desk.ok("refresh", "s")
        assert (answer["issued"], "may be unfinished" in answer["held"][0]["reason"]) == (0, True)
        desk.bars(thin[:"2021-12-01"])
        assert desk.refresh().issued == 1
    assert "% of the usual volume" in desk.results().forecasts[-1]["notes"][0]


@pytest.mark.parametrize(
    ("frequency", "lag", "stops"), [("B", 1, "2020-12-31"), ("W-FRI", 3, "2020-12-31"), ("ME", 20, "2020-11-30")]
)
@pytest.mark.slow
def test_a_series_that_is_behind_holds_the_forecasts_that_need_it(desk, tmp_path, frequency, lag, stops):
    days = pd.date_range("2009-10-01", "2021-03-31", freq=frequency, name="date")
    fear = pd.Series(np.random.default_rng(0).normal(20, 3, len(days)), days, name="fear")
    fear.to_csv(desk.root / "fear.csv")
    open_test(desk, series={"fear": {"path": "fear.csv", "lag_days": lag}}, features={"use": ["fear"]})
    expected = undisturbed(desk, tmp_path, make_bars("2021-03-31"))
    assert len(expected) == 4

    desk.bars(make_bars("2021-03-31"))
    fear[:stops].to_csv(desk.root / "fear.csv")
    answer = desk.ok("refresh", "s")
    assert [hold["month"] for hold in answer["held"]] == ["2021-02", "2021-03", "2021-04"]
    assert "The series fear is behind" in answer["held"][0]["reason"]
    fear.to_csv(desk.root / "fear.csv")
    assert desk.refresh().issued == 3
    assert probabilities(desk) == expected


def mistyped():
    return make_bars("2021-10-08").rename({pd.Timestamp("2021-10-08"): pd.Timestamp("2021-11-09")})


@pytest.mark.parametrize(
    ("bars", "today", "named"),
    [
        (mistyped(), "2021-10-10", "2021-11-09"),
        (make_bars("2021-10-29"), "2021-10-10", "2021-10-29"),
        (make_bars("2021-10-29"), "2019-06-03", "2020-12-31"),
    ],
    ids=["mistyped", "filled down", "clock behind"],
)
def test_a_bar_dated_after_today_is_an_error_that_names_it(opened, bars, today, named):
    opened.bars(bars)
    with on(today):
        reply = opened.say("refresh", "s")
    assert (reply.status, named in reply.err, opened.results().forecasts) == (1, True, [])


def test_so_it_is_when_the_clock_goes_back_after_the_checks_have_passed(sealed):
    sealed.ok("refresh", "s")
    sealed.ok("run", "s", "--open-test")
    with on("2019-06-03"):
        reply = sealed.say("refresh", "s")
    assert (reply.status, "2019-06-04" in reply.err, sealed.results().forecasts) == (1, True, [])


@pytest.mark.parametrize(("hour", "live"), [(20, True), (22, False)])
def test_a_recipe_that_was_tested_after_the_months_first_close_is_not_live_in_it(desk, new_york, hour, live):
    desk.bars(new_york[:"2021-11-30"])
    desk.study("challenger", data={"calendar": "XNYS"}, features={"use": ["momentum_2m"]})
    with on("2021-12-01", hour):
        desk.ok("run", "challenger", "--open-test", "--reuse-test", "a challenger")
    with on("2021-12-10"):
        desk.refresh("s"), desk.refresh("challenger")
    assert [desk.results(name).forecasts[-1]["live"] for name in ("s", "challenger")] == [True, live]


def test_the_report_gives_the_versions_of_the_opening(opened, monkeypatch):
    monkeypatch.setitem(versions(), "numpy", "99.9")
    opened.ok("refresh", "s")
    page = (opened.root / "reports/s/report.html").read_text("utf-8")
    assert ("99.9</code>" in page, f"<code>{np.__version__}</code>" in page) == (False, True)


def test_a_feature_that_exits_is_refused_plainly(desk):
    desk.code("import sys\ndef f(bars):\n    sys.exit(0)\n")
    desk.study(features={"use": ["mine:f"]})
    reply = desk.say("run", "s")
    assert (reply.status, "mine.py, line 3: SystemExit(0)" in reply.err) == (2, True)


def outcome_of(desk, month):
    return next(each["outcome"] for each in desk.results().forecasts if each["month"] == month)


def test_a_month_with_a_hole_holds_its_outcome_and_the_next_forecast(desk, new_york):
    desk.bars(new_york.drop(new_york["2021-11-10":"2021-11-16"].index))
    with on("2021-12-20"):
        (hold,) = desk.refresh().held
    assert (hold.month, hold.needs_a_person, outcome_of(desk, "2021-11")) == ("2021-12", True, None)


def test_one_missing_session_lets_the_forecast_go_and_its_outcome_waits_until_the_tenth(desk, new_york):
    desk.bars(new_york.drop("2021-11-10"))
    with on("2021-12-06"):
        assert (desk.refresh().issued, outcome_of(desk, "2021-11")) == (1, None)
    with on("2021-12-11"):
        desk.refresh()
    assert outcome_of(desk, "2021-11") == (new_york["close"]["2021-11-30"] < new_york["close"]["2021-10-29"])


def test_a_bar_that_the_test_had_and_the_file_has_lost_is_noted(opened):
    opened.bars(make_bars("2021-01-06").drop(pd.Timestamp("2020-11-19")))
    assert opened.refresh().issued == 1
    assert opened.results().forecasts[0]["notes"] == ["The file no longer had a bar for 2020-11-19."]


def test_with_no_calendar_a_week_missing_at_the_months_end_is_waited_for(desk, new_york):
    desk.study()
    desk.bars(new_york.drop(new_york["2021-11-22":"2021-11-30"].index))
    with on("2021-12-06"):
        assert (held(desk.refresh()), outcome_of(desk, "2021-11")) == (["2021-12"], None)
    with on("2021-12-11"):
        assert held(desk.refresh()) == []


def test_a_test_is_not_scored_while_its_last_month_lacks_bars(desk):
    bars = make_bars("2020-09-04")
    bars = bars.loc[sessions("XNYS", bars.index[0], bars.index[-1])]
    desk.study(data={"calendar": "XNYS"}, sample={"end": "2020-08-31"})
    desk.bars(bars.drop(pd.to_datetime(["2020-08-28", "2020-08-31"])))
    with on("2020-09-05"):
        refused = desk.say("run", "s", "--open-test")
        assert (refused.status, "none for 2020-08-28, 2020-08-31" in refused.err) == (1, True)
        desk.bars(bars)
        assert desk.ok("run", "s", "--open-test")["test"]["reused"] is False
    assert desk.results().test.predictions["known"].max() == pd.Timestamp("2020-08-31")


def test_a_revision_before_the_first_refresh_is_reported(opened):
    opened.bars(revised(make_bars()))
    assert any("2012-05-31" in warning for warning in opened.ok("refresh", "s")["warnings"])
