"""A catalogue of planted leaks. The audit names each, in a study's check and from a notebook."""

import itertools
import time
from types import SimpleNamespace

import pandas as pd
import pytest

import ebbwatch
from data_checks.features import AUDIT
from data_checks.splits import COPIES
from ebbwatch.errors import StudyError
from ebbwatch.evaluation.stages import Splits
from ebbwatch.index.labels import make_labels
from ebbwatch.index.settings import Label
from ebbwatch.market import months
from ebbwatch.market.audit import audit_features
from ebbwatch.market.features import Feature, make_features
from ebbwatch.market.indicators import _PATTERNS, Family, indicator
from ebbwatch.reading.bars import read_bar_file
from ebbwatch.reading.source import DataSettings
from ebbwatch.splits import Split, Table, one_table
from tests.desk import make_bars

BARS = make_bars("2015-12-31")
BARS["gappy"] = BARS["close"].mask(BARS.index.to_series().between("2012-05-25", "2012-06-05"))
ENDS = pd.date_range("2010-01", "2015-12-31", freq="BME")


def failures(features, bars=BARS, ends=ENDS):
    checked = AUDIT.run({"features": SimpleNamespace(audit=audit_features(features, bars, ends))})
    return {finding.name: finding.message for finding in checked.findings if finding.blocks}


LOOKS_AHEAD = {
    "lead_of_a_day": (lambda b: b["close"].shift(-1), "2010-01"),
    "lead_of_a_month": (lambda b: b["close"].resample("ME").last().pct_change().shift(-1), "2010-01"),
    "centred_window": (lambda b: b["close"].rolling(11, center=True, min_periods=1).mean(), "2010-01"),
    "whole_sample_scaling": (lambda b: (b["close"] - b["close"].mean()) / b["close"].std(), "2010-01"),
    "whole_sample_rank": (lambda b: b["close"].rank(pct=True), "2010-01"),
    "whole_year_mean": (lambda b: b["close"].groupby(b.index.year).transform("mean"), "2010-01"),
    "backward_smoothing": (lambda b: b["close"][::-1].ewm(span=9).mean(), "2010-01"),
    "backfill_over_a_month_end": (lambda b: b["gappy"].bfill(), "2012-05"),
    "interpolation_over_a_month_end": (lambda b: b["gappy"].interpolate(), "2012-05"),
    "one_month_only": (lambda b: b["close"].mask(b.index == "2014-07-31", b["close"].shift(-1)), "2014-07"),
    "one_part_in_a_hundred_million": (lambda b: b["close"] * (1 + 1e-8 * b["close"].shift(-1).notna()), "2010-01"),
    "one_column_of_several": (lambda b: pd.DataFrame({"a": b["close"], "b": b["close"].shift(-2)}), "2010-01"),
}


@pytest.mark.parametrize("name", LOOKS_AHEAD)
def test_a_feature_that_looks_ahead_is_named_with_its_first_month(name):
    compute, month = LOOKS_AHEAD[name]
    found = failures([Feature("honest", lambda b: b["close"]), Feature(name, compute)])
    assert list(found) == ["no_look_ahead"]
    assert f"Found: {name} (first in {month}" in found["no_look_ahead"]
    in_a_notebook = ebbwatch.audit(compute, BARS)
    assert not in_a_notebook.passed
    assert f"first in {month}" in in_a_notebook.message


def test_the_audit_gives_both_values():
    (message,) = failures([Feature("f", LOOKS_AHEAD["lead_of_a_day"][0])]).values()
    whole, cut = BARS.loc[["2010-02-01", "2010-01-29"], "close"]
    assert f"{whole:.12g} on the whole data, {cut:.12g} on the data cut" in message


def test_a_feature_that_is_not_repeatable_is_reported_as_that():
    calls = itertools.count()
    found = failures([Feature("restless", lambda b: b["close"] + next(calls))])
    assert list(found) == ["features_repeatable"]


def test_a_feature_that_remembers_its_first_call_has_nothing_to_leak():
    seen = {}
    feature = Feature("sly", lambda bars: seen.setdefault("first", bars["close"].shift(-1)))
    audit_features([feature], BARS, ENDS)
    assert make_features([feature], BARS, ENDS)["sly"][1:].isna().all()


def test_a_feature_may_fail_on_less_history_than_its_window():
    late = Feature("late", lambda b: pd.Series(b["close"].iloc[100], b.index[100:]))
    assert not failures([late])


def test_a_slow_audit_shows_progress(capsys):
    audit_features([Feature("slow", lambda bars: time.sleep(0.3) or bars["close"])], BARS[:"2010-08"], ENDS[:8])
    assert "Auditing slow" in capsys.readouterr().err


def test_from_a_notebook_an_honest_feature_passes_and_an_empty_one_does_not():
    assert ebbwatch.audit(lambda bars: bars["close"].pct_change().rolling(20).std(), BARS).passed
    assert "no value" in ebbwatch.audit(lambda bars: bars["close"].rolling(9999).std(), BARS).message
    with pytest.raises(ebbwatch.EbbwatchError, match="indexed by date"):
        ebbwatch.audit(lambda bars: bars["close"], BARS.reset_index())


def test_two_columns_of_one_name_are_said_to_be_that():
    twins = Feature("mine:twins", lambda bars: pd.concat([bars["close"], bars["close"].shift()], axis=1))
    with pytest.raises(StudyError, match=r"two columns named mine:twins\.close"):
        audit_features([twins], BARS, ENDS)


HONEST = [
    "monthly_return",
    "momentum_3m",
    "realized_volatility",
    "ewm_volatility_5d",
    "downside_volatility_20d",
    "log_range_volatility_5d",
    "log_average_range_20d",
    "average_move_20d",
    "fall_from_peak_250d",
    "distance_from_average_50d",
    "turnover_growth",
    "turnover_per_session",
    "month_of_year",
    "daily_window_5d",
]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["cac40", "chinext", "csi500", "dax", "hang_seng", "nikkei225", "sensex", "sp500", "sse50", "sse_composite"]
)
def test_no_honest_feature_is_flagged_on_real_indices(shared, name):
    bars = read_bar_file(shared / "indices" / f"{name}.csv", DataSettings(path=name)).frame
    monthly = months.resample(bars, months.complete_months(bars.index, bars.index[-1], None))
    bars = months.within(bars, monthly)
    features = [Feature(each, indicator(each).compute) for each in HONEST if indicator(each).needs <= set(bars)]
    assert not failures(features, bars, monthly.index)
    values = make_features(features, bars, monthly.index).dropna(axis=1, how="all")
    for kind in ("return", "drawdown", "volatility"):
        table = one_table(values, make_labels(bars["close"], monthly.index, Label(kind=kind))).dropna()
        assert not COPIES.run({"splits": Splits(Table(table), Split().parts(table), None, {})}).blocks


def test_a_leak_in_a_built_in_feature_is_caught_as_it_would_be_in_a_users(monkeypatch):
    monkeypatch.setitem(_PATTERNS, "of_all", Family(lambda bars, ends: bars["close"][ends] / bars["close"].mean()))
    leaky = indicator("of_all")
    found = audit_features([Feature("of_all", leaky.compute, leaky)], BARS, ENDS)
    assert found.at["of_all", "looks_ahead"] == len(ENDS) - 1
    pd.testing.assert_frame_equal(found, audit_features([Feature("of_all", leaky.compute)], BARS, ENDS))
