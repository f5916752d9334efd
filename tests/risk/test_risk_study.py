"""A risk study as a user meets it: `init`, `run`, the gate and the report."""

import tomllib

import numpy as np
import pandas as pd
import pytest
import scoringrules

from ebbwatch.evaluation.result import predict_beside_rivals
from ebbwatch.evaluation.walk_forward import Walk
from ebbwatch.models.kinds import Ridge
from ebbwatch.reading import table as reading
from ebbwatch.records.gate import Gate
from ebbwatch.risk import quantiles
from ebbwatch.risk.forecaster import PooledForecaster
from ebbwatch.risk.rivals import RIVALS
from ebbwatch.workspace.kinds import load_study
from ebbwatch.workspace.project import BUNDLED, Project
from tests.desk import on
from tests.risk.markets import NAMES, RISK, market, study, with_markets


def drafted(desk, *words):
    desk.ok("init", "new", *words)
    return tomllib.loads(desk.project.study_file("new").read_text("utf-8"))


def test_init_makes_a_market_of_each_file_in_a_folder_and_starts_one_after_its_early_fault(desk):
    (desk.root / "more").mkdir()
    (desk.root / "more" / "README.txt").write_text("Notes.")
    faulty = market("d")
    faulty.loc["2010-06-15", "close"] = -1
    desk.bars(faulty, "more/上证 50.csv")
    desk.bars(market("e"), "more/a.csv")
    tables = drafted(desk, "--data", "a.csv", "--data", "more")
    assert tables["kind"] == "risk"
    assert {name: own["path"] for name, own in tables["markets"].items()} == {
        "a": "a.csv",
        "a_2": "more/a.csv",
        "上证_50": "more/上证 50.csv",
    }
    assert str(tables["markets"]["上证_50"]["start"]) == "2010-07-01"
    assert desk.failures("daily_bars", "new") == {}


@pytest.mark.parametrize("layout", ["long", "wide"])
def test_init_makes_a_market_of_each_symbol(desk, layout):
    closes = pd.DataFrame({"000300": market("a")["close"], "SPX": market("c")["close"]})
    long = closes.melt(var_name="symbol", value_name="close", ignore_index=False)
    desk.bars(long if layout == "long" else closes, "many.csv")
    assert list(drafted(desk, "--data", "many.csv")["markets"]) == ["000300", "SPX"]
    rows = desk.load("new").build_table().rows.set_index(["entity", "decided"])
    assert rows.loc[("SPX", "2015-03-31"), "y[return]"] == pytest.approx(
        closes.loc["2015-04-30", "SPX"] / closes.loc["2015-03-31", "SPX"] - 1
    )


def test_a_file_of_many_symbols_is_parsed_once_for_all_of_them(desk, monkeypatch):
    desk.bars(pd.concat(market(name).assign(symbol=name) for name in "abd"), "many.csv")
    desk.study("s", RISK | {"markets": {name: {"path": "many.csv", "symbol": name} for name in "abd"}})
    honest, parsed = reading.read_text, []
    monkeypatch.setattr(reading, "read_text", lambda *given: parsed.append(given) or honest(*given))
    assert set(desk.load().build_table().rows["entity"]) == set("abd")
    assert len(parsed) == 1


@pytest.mark.slow
def test_the_shortest_history_that_init_takes_can_be_scored(desk):
    desk.bars(market("a", "2014-11-30"), "short.csv")
    assert "too short" in desk.say("init", "new", "--data", "short.csv").err
    desk.bars(market("a", "2014-12-31"), "short.csv")
    drafted(desk, "--data", "short.csv")
    test = desk.ok("run", "new", "--open-test")["test"]
    assert (test["months"], test["verdict"]) == (3, "no_evidence")


def test_only_a_risk_study_takes_several_files(desk):
    reply = desk.say("init", "new", "--data", "a.csv", "--data", "b.csv", "--label", "drawdown")
    assert reply.status == 2
    assert "several --data" in reply.err


@pytest.mark.slow
def test_the_bundled_example_is_what_init_writes_and_gives_what_the_manual_says(desk):
    drafted(desk, "--data", BUNDLED / "data" / "hs300.h5")
    assert desk.load("new").recipe == load_study(Project(BUNDLED), "hs300_risk").recipe
    with on("2026-01-05"):
        test = desk.ok("run", "hs300_risk", "--open-test")["test"]
        assert desk.refresh("hs300_risk").issued == 1
    gains = [test["measures"]["volatility"]["against"][rival]["gain"] for rival in RIVALS]
    assert gains == pytest.approx([0.313, 0.182, 0.079, 0.087], abs=0.002)
    assert "2011 to 2021" in test["disclosures"][-1]


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ({"models": {"logistic": {}}}, "a risk study cannot use 'logistic'"),
        ({"alert": {"drawdown": 8}}, "alert.drawdown"),
        ({"markets": {"a": {"path": "a.csv", "calender": "XNYS"}}}, "Did you mean 'calendar'"),
        ({"features": {"use": ["log_true_rnge_5d"]}}, "Did you mean 'log_true_range_5d'"),
    ],
)
def test_a_mistake_in_the_study_file_is_named(desk, tables, said):
    study(desk, **tables)
    reply = desk.say("status")
    assert reply.status == 2
    assert said in reply.err


def forecasts_of_2017(desk):
    loaded = desk.load()
    table, task = loaded.build_table(), loaded.task
    wanted = table.rows.index[table.rows["decided"].dt.year == 2017]
    rows = predict_beside_rivals(task, Walk(table, task.split, "2016-01"), wanted, task.candidates["ridge"])
    return rows.set_index(["decided", "entity"])[["quantiles", *RIVALS]]


@pytest.mark.parametrize("decided", ["2017-01-27", "2017-06-30"], ids=["the earliest of a refit", "a later one"])
def test_no_bar_after_a_decision_changes_any_of_its_quantiles_in_any_market(desk, decided):
    before = forecasts_of_2017(desk)
    for name in NAMES:
        bars = market(name)
        noise = np.exp(0.03 * np.random.default_rng(0).standard_normal(len(bars))) ** (bars.index > decided)
        desk.bars(bars.mul(noise, axis=0), f"{name}.csv")
    after = forecasts_of_2017(desk)
    is_earlier = before.index.get_level_values("decided") <= decided
    assert is_earlier.any()
    for column in before:
        moved = np.abs(quantiles.unpack(before[column]) - quantiles.unpack(after[column])).max(axis=(1, 2))
        assert not moved[is_earlier].any(), column
        assert moved[~is_earlier].any() or column == "constant"


def test_a_sealed_test_has_no_quantiles_and_its_prices_reach_nothing_before_it(sealed):
    path = sealed.project.reports / "s" / "quantiles.parquet"
    before = pd.read_parquet(path)
    assert set(before["part"]) == {"validation"}
    for name in NAMES:
        bars = market(name)
        bars.loc["2018":] *= 1.05
        sealed.bars(bars, f"{name}.csv")
    assert sealed.ok("run", "s")["test"] is None
    pd.testing.assert_frame_equal(pd.read_parquet(path), before)


def test_the_scores_can_be_worked_out_again_from_the_published_quantiles(opened):
    table = pd.read_parquet(opened.project.reports / "s" / "quantiles.parquet").query("part == 'test'")
    scores = opened.results().test.scores
    assert (scores["rows"], scores["months"], len(table)) == (69, 23, 3 * 69)
    for measure, rows in table.groupby("measure"):
        forecasts, outcomes = rows[quantiles.NAMES].to_numpy(), rows["outcome"].to_numpy()
        losses = scoringrules.crps_quantile(outcomes, forecasts, quantiles.LEVELS, backend="numpy")
        own = scores["measures"][measure]
        assert own["crps"] == pytest.approx(losses.mean(), rel=1e-5)
        assert own["coverage"] == pytest.approx(rows["outcome"].between(rows["q05"], rows["q95"]).mean())
        assert set(own["against"]) == {"constant", "trailing", "har", "garch"}
    returns, drawdowns = (table[table["measure"] == measure] for measure in ("return", "drawdown"))
    assert scores["var_95_broken"] == pytest.approx((returns["outcome"] < returns["q05"]).mean())
    event, alert = drawdowns["outcome"] > 0.08, drawdowns["q80"] >= 0.08
    assert scores["alert"]["costs"]["model"] == 4 * (event & ~alert).sum() + (alert & ~event).sum()


def test_the_alert_is_no_part_of_the_recipe_and_the_test_keeps_the_one_it_judged(opened):
    before = opened.results().test.scores
    study(opened, alert={"drawdown": 0.03}, markets={"a": {"path": "a.csv", "title": "<b>A</b>", "drawdown": 0.02}})
    assert opened.ok("run", "s", "--open-test")["test"]["alert"] == before["alert"]
    page = (opened.project.reports / "s" / "report.html").read_text("utf-8")
    assert "&lt;b&gt;A&lt;/b&gt;" in page
    assert "<b>A</b>" not in page


def test_dropping_a_market_makes_another_recipe_whose_months_are_spent(opened):
    with_markets(opened, {"a": "a", "b": "b"})
    assert opened.say("run", "s", "--open-test").status == 3


@pytest.mark.parametrize("label", ["volatility", "drawdown", "return"])
def test_the_test_has_spent_each_market_for_each_label(opened, label):
    opened.study("one", data={"path": "c.csv"}, label={"kind": label}, sample={"end": "2019-12-31"})
    state = opened.state("one")
    entries = Gate(state.records, state.study, state.study.build_latest().fingerprints).entries()
    assert {entry.use: entry.months.last for entry in entries} == {"development": "2017-12", "test": "2019-12"}


def test_a_network_can_be_a_candidate_and_is_stored_with_its_regression(desk):
    study(desk, models={"net": {"kind": "network", "members": 2, "epochs": 5}})
    loaded = desk.load()
    table, forecaster = loaded.build_table(), loaded.task.forecaster(loaded.task.candidates["net"])
    learned, later = np.flatnonzero(table.learning["known"] < "2016"), table.rows.tail(30)
    (model,) = forecaster.fit(table.learning, [learned])
    forecasts = forecaster.quantiles(model, later)
    assert np.array_equal(forecasts, forecaster.quantiles(forecaster.load(model.to_bytes()), later))
    (plain,) = PooledForecaster(Ridge()).fit(table.learning, [learned])
    ratios = forecasts[:, 0, 49] / PooledForecaster(Ridge()).quantiles(plain, later)[:, 0, 49]
    assert 0.001 < np.abs(np.log(ratios)).max() < 0.5
