import numpy as np
import pandas as pd
import pytest

from ebbwatch import read_bars
from ebbwatch.live.readings import current_readings
from ebbwatch.records.log import Log
from ebbwatch.workspace.project import BUNDLED
from tests.desk import Desk, on
from tests.risk.markets import NAMES, market, write_markets


def refreshed(desk, day, name="s"):
    with on(day, hour=23):
        return desk.ok("refresh", name)


@pytest.fixture(scope="module")
def march(_risk_opened, tmp_path_factory):
    """The answers of refreshes on a month's end, and 5 and 21 sessions later."""
    desk, answers = _risk_opened.copy(tmp_path_factory.mktemp("march")), {}
    for day in ("2020-02-28", "2020-03-23", "2020-03-30"):
        write_markets(desk, day)
        answers[day] = refreshed(desk, day)
        answers[day]["models"] = len(Log(desk.state().records, desk.state().test.id).refits())
    return desk, answers


def by_market(rows):
    return {row["market"]: row for row in rows}


def test_at_a_months_end_the_reading_is_the_recorded_forecast(march):
    answer = march[1]["2020-02-28"]
    forecasts, readings = by_market(answer["forecasts"]), by_market(answer["readings"])
    for name in NAMES:
        assert forecasts[name]["month"] == "2020-03"
        assert readings[name]["volatility"] == pytest.approx(forecasts[name]["volatility"], rel=1e-6)
        # The forecast is for the 22 sessions or so of a month, and the reading for 21.
        assert readings[name]["var_95"] == pytest.approx(forecasts[name]["var_95"] * np.sqrt(21 / 22), rel=1e-6)
        assert readings[name]["month_so_far"]["return"] == 0


def test_readings_inside_a_month_add_no_model_and_no_forecast(march):
    first, _, last = march[1].values()
    assert (last["models"], last["forecasts"], last["issued"]) == (first["models"], first["forecasts"], 0)
    assert {reading["as_of"] for reading in last["readings"]} == {"2020-03-30"}


def test_last_weeks_and_last_months_figures_are_what_was_read_then(march):
    month_ago, week_ago, now = (by_market(answer["readings"]) for answer in march[1].values())
    for name in NAMES:
        assert now[name]["volatility_a_week_ago"] == pytest.approx(week_ago[name]["volatility"])
        assert now[name]["volatility_a_month_ago"] == pytest.approx(month_ago[name]["volatility"])


def test_the_month_so_far_agrees_with_every_pair_of_closes(march):
    answer = march[1]["2020-03-30"]
    assert answer["month_so_far"] is None
    for name, reading in by_market(answer["readings"]).items():
        closes = market(name, "2020-03-30").loc["2020-02-28":, "close"].tolist()
        deepest = max(1 - later / peak for day, peak in enumerate(closes) for later in closes[day:])
        assert reading["month_so_far"]["return"] == pytest.approx(closes[-1] / closes[0] - 1)
        assert reading["month_so_far"]["drawdown"] == pytest.approx(deepest)


def test_the_usual_level_is_near_the_markets_own_typical_month(march):
    readings = current_readings(march[0].state())
    assert [each.times_usual for each in readings] == sorted((each.times_usual for each in readings), reverse=True)
    for reading in readings:
        realised = market(reading.market, "2020-03-30").loc["2011":, "close"].pct_change().rolling(21).std()
        assert reading.usual_volatility == pytest.approx(realised.median() * np.sqrt(252), rel=0.1)
        assert reading.position * reading.volatility <= reading.usual_volatility + 1e-12


def test_code_that_no_longer_gives_the_tested_model_gives_no_reading(march, tmp_path, monkeypatch):
    desk = march[0].copy(tmp_path)
    assert len(current_readings(desk.state())) == len(NAMES)
    monkeypatch.setattr("ebbwatch.risk.regression._FLOORS", np.array([0.05, 0.05]))
    assert refreshed(desk, "2020-03-30")["readings"] == []


def test_a_sealed_study_has_no_reading_and_no_month_so_far(sealed):
    write_markets(sealed, "2020-03-16")
    answer = refreshed(sealed, "2020-03-16")
    assert (answer["readings"], answer["month_so_far"]) == ([], None)
    for page in ("index.html", "s/report.html"):
        assert "in the month to" not in (sealed.project.reports / page).read_text(encoding="utf-8")


@pytest.mark.parametrize("example", ["hs300_risk", "hs300_drawdown"])
@pytest.mark.slow
def test_the_fall_of_the_csi_300_in_april_2025_is_the_first_thing_said(tmp_path, example):
    desk, bars = Desk(tmp_path), read_bars(BUNDLED / "data" / "hs300.h5").loc["2010":]
    text = (BUNDLED / "studies" / f"{example}.toml").read_text(encoding="utf-8")
    text = text.replace("data/hs300.h5", "bars.csv").replace('key = "hs300"', "").replace("2025-12-31", "2024-12-31")
    desk.project.study_file("s").write_text(text.replace("2006-01-01", "2010-01-01"), encoding="utf-8")
    desk.bars(bars.loc[:"2025-03-31"])
    with on("2025-04-01"):
        desk.ok("run", "s", "--open-test")
        before = desk.ok("refresh", "s")
    desk.bars(bars.loc[:"2025-04-07"])
    with on("2025-04-08"):
        after, said = desk.ok("refresh", "s"), desk.say("refresh", "s").out

    fall = bars["close"][pd.Timestamp("2025-04-07")] / bars["close"][pd.Timestamp("2025-03-31")] - 1
    assert before["month_so_far"] is None
    assert after["month_so_far"]["as_of"] == "2025-04-07"
    assert after["month_so_far"]["return"] == pytest.approx(fall)
    assert "down 7.7% in the month to 2025-04-07" in said.splitlines()[1]
    for page in ("s/report.html", "index.html"):
        body = (desk.project.reports / page).read_text(encoding="utf-8").partition("<main>")[2]
        assert body.index("7.7%") == body.index("%") - len("7.7")
    assert len(after["readings"]) == (example == "hs300_risk")
    for then, now in zip(before["readings"], after["readings"], strict=True):
        assert now["volatility"] > 1.5 * then["volatility"]
        assert now["drawdown_probability"] > 2 * then["drawdown_probability"]
