"""A catalogue of planted leaks. Each is caught by a check that names it."""

import itertools
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from data_checks.features import AUDIT, VALUES
from data_checks.labels import LABELS
from data_checks.models import MODELS, PREDICTIONS
from data_checks.months import MONTHS
from data_checks.series import SERIES
from data_checks.splits import COPIES, ROWS, SIZES
from ebbwatch.index.labels import make_labels
from ebbwatch.index.settings import Label, Publication
from ebbwatch.market import months
from ebbwatch.market.audit import audit
from ebbwatch.market.features import Feature, make_features
from ebbwatch.market.indicators import indicator
from ebbwatch.market.series import as_of
from ebbwatch.models.fitting import fit
from ebbwatch.models.kinds import Logistic
from ebbwatch.reading.bars import read_bar_file
from ebbwatch.reading.source import DataSettings
from ebbwatch.splits import Split, one_table
from tests.desk import make_bars

BARS = make_bars("2015-12-31")
BARS["gappy"] = BARS["close"].mask(BARS.index.to_series().between("2012-05-25", "2012-06-05"))
ENDS = pd.date_range("2010-01", "2015-12-31", freq="BME")
LABELLED = make_labels(BARS["close"], ENDS, Label())
TABLE = one_table(make_features([Feature("r", indicator("monthly_return").compute)], BARS, ENDS), LABELLED).dropna()
PARTS = Split().parts(TABLE)


def failures(suite, *inputs):
    return {finding.name: finding.message for finding in suite.run(*inputs).findings if finding.blocks}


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
    found = failures(AUDIT, audit([Feature("honest", lambda b: b["close"]), Feature(name, compute)], BARS, ENDS))
    assert list(found) == ["no_look_ahead"]
    assert f"Found: {name} (first in {month}" in found["no_look_ahead"]


def test_the_audit_gives_both_values():
    (message,) = failures(AUDIT, audit([Feature("f", LOOKS_AHEAD["lead_of_a_day"][0])], BARS, ENDS)).values()
    whole, cut = BARS.loc[["2010-02-01", "2010-01-29"], "close"]
    assert f"{whole:.12g} on the whole data, {cut:.12g} on the data cut" in message


def test_a_feature_that_is_not_repeatable_is_reported_as_that():
    calls = itertools.count()
    found = failures(AUDIT, audit([Feature("restless", lambda b: b["close"] + next(calls))], BARS, ENDS))
    assert list(found) == ["features_repeatable"]


def test_a_feature_that_remembers_its_first_call_has_nothing_to_leak():
    seen = {}
    feature = Feature("sly", lambda bars: seen.setdefault("first", bars["close"].shift(-1)))
    audit([feature], BARS, ENDS)
    assert make_features([feature], BARS, ENDS)["sly"][1:].isna().all()


def test_a_feature_may_fail_on_less_history_than_its_window():
    late = Feature("late", lambda b: pd.Series(b["close"].iloc[100], b.index[100:]))
    assert not failures(AUDIT, audit([late], BARS, ENDS))


def test_a_slow_audit_shows_progress(capsys):
    audit([Feature("slow", lambda bars: time.sleep(0.3) or bars["close"])], BARS[:"2010-08"], ENDS[:8])
    assert "Auditing slow" in capsys.readouterr().err


def test_a_series_joined_before_its_publication_is_caught():
    quarterly = pd.Series(np.arange(24.0), pd.date_range("2010-03-31", periods=24, freq="QE"))
    stated = {"gdp": Publication(lag_days=20)}
    joined = {lag: BARS.assign(gdp=as_of(BARS.index, quarterly, Publication(lag_days=lag))) for lag in (20, 0)}
    assert not failures(SERIES, joined[20], {"gdp": quarterly}, stated)
    message = failures(SERIES, joined[0], {"gdp": quarterly}, stated)["series_public"]
    assert "2010-03-31 (gdp is public on 2010-04-20)" in message


@pytest.mark.parametrize("shift", [-1, 1])
def test_a_label_one_month_off_is_caught_whether_or_not_its_date_moves(shift):
    assert not failures(LABELS, LABELLED, BARS["close"], Label())
    values = LABELLED.assign(y=LABELLED["y"].shift(shift)).dropna()
    assert list(failures(LABELS, values, BARS["close"], Label())) == ["labels_match_prices"]
    dates = values.assign(known=LABELLED["known"].shift(shift))
    assert "labels_known_on_time" in failures(LABELS, dates, BARS["close"], Label())


@pytest.mark.parametrize(("part", "check"), [("train", "training_purged"), ("validation", "validation_purged")])
def test_a_missing_purge_is_caught_at_each_boundary(part, check):
    assert not failures(ROWS, TABLE, PARTS, Split())
    row = PARTS.index[part == PARTS][-1] + 1
    found = failures(ROWS, TABLE, PARTS.mask(PARTS.index == row, part), Split())
    assert list(found) == [check]
    assert f"{TABLE['decided'][row]:%Y-%m-%d}" in found[check]


def test_shuffled_parts_and_repeated_rows_are_caught():
    assert "parts_ordered" in failures(ROWS, TABLE, PARTS[::-1].set_axis(PARTS.index), Split())
    twice = [0, *range(len(TABLE))]
    repeated = (each.iloc[twice].reset_index(drop=True) for each in (TABLE, PARTS))
    assert "parts_disjoint" in failures(ROWS, *repeated, Split())


def test_a_refit_without_a_purge_is_caught():
    rows = TABLE.assign(prediction=0.5, fitted_through=TABLE["decided"])
    assert list(failures(PREDICTIONS, rows, Split())) == ["refits_purged"]


def test_a_scaler_fitted_on_all_rows_is_caught():
    training = np.flatnonzero(PARTS == "train")
    honest, everything = fit(Logistic(), TABLE, [training, np.arange(len(TABLE))])
    leaky = replace(honest, shift=everything.shift, scale=everything.scale)
    found = failures(MODELS, {"honest": honest, "leaky": leaky}, TABLE.iloc[training])
    assert "Found: leaky (r)" in found["scaled_on_training"]


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_near_copy_of_the_label_is_caught_on_development_rows_alone(sign):
    copy = sign * TABLE["y"] + np.random.default_rng(0).normal(0, 0.2, len(TABLE))
    assert "Found: copy (AUC" in failures(COPIES, TABLE.assign(copy=copy), PARTS, Split())["no_label_copy"]
    assert not failures(COPIES, TABLE.assign(copy=copy.where(PARTS == "test", TABLE["r"])), PARTS, Split())


def emptied(frame):
    return frame.iloc[:0]


def nulled(frame):
    return frame.where(np.zeros(frame.shape, dtype=bool))


@pytest.mark.parametrize("spoil", [emptied, nulled])
def test_every_suite_fails_on_empty_and_on_all_null_input(spoil):
    monthly, periods = BARS.loc[ENDS], ENDS.to_period("M")
    predictions = TABLE.assign(prediction=0.5, fitted_through=ENDS[0] - pd.Timedelta(days=1))
    (model,) = fit(Logistic(), TABLE, [np.arange(len(TABLE))])
    report = audit([Feature("f", lambda b: b["close"])], BARS, ENDS)
    cases = [
        (MONTHS, monthly, periods, None),
        (SERIES, BARS, {}, {}),
        (AUDIT, report),
        (VALUES, TABLE),
        (LABELS, LABELLED, BARS["close"], Label()),
        (PREDICTIONS, predictions, Split()),
    ]
    for suite, frame, *rest in cases:
        assert not failures(suite, frame, *rest), suite.name
        assert failures(suite, spoil(frame), *rest), suite.name
    for suite in (ROWS, SIZES, COPIES):
        assert not failures(suite, TABLE, PARTS, Split()), suite.name
        assert failures(suite, spoil(TABLE), PARTS[spoil(TABLE).index], Split()), suite.name
    assert failures(MODELS, {"m": model}, spoil(TABLE))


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
    assert not failures(AUDIT, audit(features, bars, monthly.index))
    values = make_features(features, bars, monthly.index).dropna(axis=1, how="all")
    for kind in ("return", "drawdown", "volatility"):
        table = one_table(values, make_labels(bars["close"], monthly.index, Label(kind=kind))).dropna()
        assert not failures(COPIES, table, Split().parts(table), Split())
