"""Each check of a risk study, tripped by a planted fault."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from data_checks.risk import markets, monitoring, stages
from ebbwatch.evaluation.history import Watched
from ebbwatch.risk import quantiles, regression, table
from ebbwatch.risk.columns import OUTCOMES
from ebbwatch.risk.settings import RiskSplit
from tests.checks.planting import names_of, spoiling
from tests.desk import on
from tests.risk.markets import market, study

DAY = "2014-03-12"


def studying(**tables):
    return lambda desk, monkeypatch: study(desk, **tables)


def reading(change):
    return lambda desk, monkeypatch: desk.bars(change(market("b")), "b.csv")


def closing_at(close, day=DAY):
    return reading(lambda bars: bars.assign(close=bars["close"].mask(bars.index == day, close)))


def computing(expression):
    def plant(desk, monkeypatch):
        desk.code(f"import numpy as np\n\ndef f(bars):\n    c = bars.close\n    return {expression}\n")
        study(desk, features={"use": ["log_true_range_5d", "mine:f"]})

    return plant


def with_a_series_that_closes_later(desk, monkeypatch):
    desk.bars(market("d")[["close"]], "d.csv")
    series = {"d": {"path": "d.csv", "lag_days": 0, "calendar": "XNYS"}}
    study(desk, series=series, features={"use": ["d"]}, markets={"a": {"path": "a.csv", "calendar": "XSHG"}})


def with_the_future_in_a_series(desk, monkeypatch):
    desk.bars(market("a")["close"].pct_change(21).shift(-22).rename("value").dropna(), "d.csv")
    study(desk, series={"d": {"path": "d.csv", "lag_days": 1}}, features={"use": ["d"]})


def learning_too_late(desk, monkeypatch):
    honest = RiskSplit.learnable
    monkeypatch.setattr(RiskSplit, "learnable", lambda self, rows, day: honest(self, rows, day + pd.Timedelta(days=9)))


def labelled(spoil):
    return spoiling(table, "outcomes_between", lambda rows, *_: spoil(rows))


FAULTS = [
    ("daily_bars", "markets_readable", lambda desk, _: (desk.root / "b.csv").unlink(), "markets.b:"),
    ("daily_bars", "markets_readable", studying(features={"use": ["volume_growth"]}), "markets.c: There is no volume"),
    ("daily_bars", "prices_positive", closing_at(0), f"b {DAY}"),
    ("daily_bars", "no_spikes", closing_at(1e6), "markets.NAME.accept"),
    ("daily_bars", "days_unique", reading(lambda bars: pd.concat([bars, bars.loc[[DAY]] * 1.001])), f"b {DAY}"),
    ("daily_bars", "months_consecutive", reading(lambda bars: bars.drop(bars.loc["2014-03"].index)), "b 2014-03-01"),
    ("daily_bars", "sample_reached", studying(sample={"end": "2020-03-31"}), "2019-12 is the last"),
    ("daily_bars", "series_close_first", with_a_series_that_closes_later, "a: series.d"),
    ("features", "no_look_ahead", computing("c.groupby(c.index.to_period('M')).transform('mean')"), "mine:f in a"),
    ("features", "no_look_ahead", computing("c if 'high' in bars else c.shift(-1)"), "Found: mine:f in c"),
    ("features", "features_repeatable", computing("c + np.random.rand()"), "mine:f in b"),
    ("features", "features_present", computing("c * np.nan"), "mine:f"),
    ("features", "features_finite", computing("c / (c.index.year != 2013)"), "mine:f"),
    ("features", "features_in_every_market", computing("c * (1 if 'high' in bars else np.nan)"), "mine:f in c"),
    ("features", "features_unbroken", computing("c.mask(c.index.year == 2013)"), "12 months"),
    ("labels", "labels_known_on_time", labelled(lambda rows: rows.assign(known=rows["decided"])), "a 2019"),
    ("labels", "labels_match_prices", labelled(lambda rows: rows.assign(**{OUTCOMES[1]: 0.05})), "a 2019"),
    ("splits", "history_long_enough", studying(split={"validation_start": "2014-06-01"}), "train"),
    ("splits", "no_label_copy", with_the_future_in_a_series, "in a"),
    ("model", "scaled_on_training", learning_too_late, "ridge"),
    ("validation", "refits_purged", learning_too_late, "b 2017-01-27"),
    ("validation", "quantiles_ordered", spoiling(regression, "predict", lambda found, *_: found[..., ::-1]), "a 2017"),
]


@pytest.mark.parametrize(("stage", "check", "plant", "named"), FAULTS, ids=[fault[1] for fault in FAULTS])
def test_a_planted_fault_fails_its_check(desk, monkeypatch, stage, check, plant, named):
    plant(desk, monkeypatch)
    assert named in desk.failures(stage)[check]


def test_every_check_of_this_kinds_own_has_a_fault_that_trips_it():
    own = [markets.FILES, markets.SAMPLE, stages.AUDIT, stages.VALUES, stages.LABELS, stages.COPIES]
    assert names_of(own) <= {fault[1] for fault in FAULTS}


def test_a_bar_from_the_future_is_named_with_its_market(desk):
    desk.bars(market("b", "2020-01-06"), "b.csv")
    study(desk, sample={"end": "2020-01-31"})
    with on("2020-01-03"):
        assert "b 2020-01-06" in desk.failures("daily_bars")["no_future_bars"]


def test_an_honest_feature_that_has_a_value_only_at_each_months_end_passes(desk):
    computing("c.resample('ME').last().pct_change()")(desk, None)
    assert desk.failures("features") == {}


def test_a_blocked_market_stops_a_run_and_an_accepted_day_lets_it_through(desk):
    closing_at(0)(desk, None)
    reply = desk.say("run", "s")
    assert reply.status == 1
    assert f"b {DAY}" in reply.err
    assert desk.stored() == set()
    study(desk, markets={"b": {"path": "b.csv", "accept": {DAY: "a holiday"}}})
    assert "prices_positive" not in desk.failures("daily_bars")


def test_monitoring_names_the_market_that_is_stale_revised_or_out_of_range(desk):
    desk.bars(market("c", "2019-09-30"), "c.csv")
    loaded = desk.load()
    latest = loaded.build_latest()
    history, rows = loaded.history(latest.history), latest.table.rows
    first_seen = {
        name: own.closes.mask((own.days == DAY) & (name == "b"), 1.0) for name, own in history.markets.items()
    }
    outcomes = rows[OUTCOMES].fillna(0).to_numpy()[..., None].repeat(99, axis=2)
    live = rows.assign(quantiles=quantiles.pack(2 * outcomes), constant=quantiles.pack(1.5 * outcomes)).dropna()
    watched = Watched(rows, latest.table.learning, live, first_seen)
    watched = replace(watched, rows=rows.assign(trend_5d=np.where(rows["entity"] == "a", 99, rows["trend_5d"])))
    values = {"settings": loaded.settings, "history": history, "watched": watched}
    with on("2020-01-02"):
        found = [each for suite in monitoring.SUITES for each in suite.run(values).findings]
    failed = {each.name: each.message for each in found if not each.passed}
    assert "c (2019-09-30)" in failed["data_fresh"]
    assert f"b {DAY} (from 1.00" in failed["history_unrevised"]
    assert "trend_5d in a" in failed["features_in_range"]
    assert "-100.0%" in failed["live_record_holds"]
