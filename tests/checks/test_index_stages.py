"""Each check from an index study's series to its validation, tripped by a fault in the stage's own code or input."""

import numpy as np
import pandas as pd
import pytest

from data_checks.index import SUITES
from ebbwatch.evaluation import point_forecaster, stages
from ebbwatch.evaluation.walk_forward import Walk
from ebbwatch.index import labels, table
from ebbwatch.market import bars, months
from ebbwatch.market.series import Publication, as_of
from ebbwatch.models.fitted import Fitted
from ebbwatch.models.scaling import Layout
from ebbwatch.splits import Split
from tests.checks.planting import names_of, spoiling
from tests.desk import make_bars


def studying(**tables):
    return lambda desk, monkeypatch: desk.study(**tables)


def reading(change):
    return lambda desk, monkeypatch: desk.bars(change(make_bars()))


def computing(expression):
    def plant(desk, monkeypatch):
        desk.code(f"import numpy as np\nimport pandas as pd\ndef f(b):\n    return {expression}\n")
        desk.study(features={"use": ["monthly_return", "mine:f"]})

    return plant


def joining_without_the_lag(desk, monkeypatch):
    quarters = pd.date_range("2010-03-31", periods=44, freq="QE", name="date")
    pd.Series(np.arange(44.0), quarters, name="gdp").to_csv(desk.root / "gdp.csv")
    desk.study(series={"gdp": {"path": "gdp.csv", "lag_days": 20}})
    assert not desk.failures("daily_bars")
    at_once = Publication(lag_days=0, timing="as_dated")
    monkeypatch.setattr(bars, "as_of", lambda days, values, *_: as_of(days, values, at_once))


def keeping_a_partial_month(cut, months_kept):
    def plant(desk, monkeypatch):
        desk.bars(make_bars().loc[cut])
        monkeypatch.setattr(months, "complete_months", lambda *_: pd.period_range(*months_kept, freq="M"))

    return plant


def with_the_event(kind, event):
    def plant(desk, monkeypatch):
        desk.study(label={"kind": kind} | ({"level": 0.17} if kind == "volatility" else {}))
        assert not desk.failures("labels")
        monkeypatch.setitem(labels._EVENTS, kind, event)

    return plant


def unpurged(part):
    def spoil(parts, *_):
        return parts.mask((parts == "purged") & (parts.shift() == part), part)

    return spoiling(Split, "parts", spoil)


def copying_the_label(sign):
    def spoil(rows, *_):
        return rows.assign(copy=sign * rows["y"] + np.random.default_rng(0).normal(0, 0.2, len(rows)))

    return spoiling(stages, "one_table", spoil)


def scaling_on_all_rows(desk, monkeypatch):
    everything = desk.load().build_table().rows.iloc[:, 4:].to_numpy()
    moments = Layout.moments
    monkeypatch.setattr(Layout, "moments", lambda layout, _: moments(layout, everything))


def learning_a_month_too_late(desk, monkeypatch):
    spoiling(Walk, "learned", lambda learned, *_: np.append(learned, learned[-1] + 1))(desk, monkeypatch)


def labelled(spoil):
    return spoiling(table, "make_labels", lambda rows, *_: spoil(rows))


def tabled(spoil):
    return spoiling(stages, "one_table", lambda rows, *_: spoil(rows).reset_index(drop=True))


# The stage, the check, the fault, and what the message must name.
FAULTS = [
    ("daily_bars", "series_public", joining_without_the_lag, "2020-12-31 (gdp is public on 2021-01-20)"),
    ("monthly_bars", "months_consecutive", reading(lambda b: b.drop(b.loc["2014-06"].index)), "2014-06"),
    (
        "monthly_bars",
        "months_consecutive",
        spoiling(months, "resample", lambda m, *_: pd.concat([m, m[5:6]])),
        "2010-06",
    ),
    (
        "monthly_bars",
        "months_complete",
        keeping_a_partial_month(slice(None, "2020-12-15"), ("2010-01", "2020-12")),
        "2020-12",
    ),
    (
        "monthly_bars",
        "months_complete",
        keeping_a_partial_month(slice("2010-01-20", None), ("2010-01", "2020-12")),
        "2010-01",
    ),
    ("monthly_bars", "sample_reached", reading(lambda b: b[:"2020-12-15"]), "2020-11 is the last complete month"),
    ("features", "features_repeatable", computing("b.close + np.random.random()"), "mine:f (first in 2010-01"),
    ("features", "no_look_ahead", computing("b.close.shift(-1)"), "mine:f (first in 2010-01"),
    ("features", "features_present", computing("b.close.rolling(9999).mean()"), "mine:f"),
    ("features", "features_finite", computing("1 / (b.index.to_series().dt.month - 3)"), "mine:f (2020-03)"),
    ("features", "features_finite", computing("-1 / (b.index.to_series().dt.month - 3)"), "mine:f (2020-03)"),
    ("features", "features_unbroken", computing("b.close[b.index.strftime('%y%m') != '1405']"), "mine:f (2014-05)"),
    ("labels", "labels_known_on_time", labelled(lambda r: r.assign(known=r["known"].shift(-1)).dropna()), "2020-10"),
    ("labels", "labels_known_on_time", labelled(lambda r: r.assign(known=r["decided"])), "2020-11 (known in 2020-11)"),
    (
        "labels",
        "labels_at_month_ends",
        labelled(lambda r: r.assign(decided=r["decided"] - pd.offsets.BDay())),
        "2020-11",
    ),
    ("labels", "labels_match_prices", labelled(lambda r: r.assign(y=r["y"].shift(1)).dropna()), "Found: 2020-"),
    ("labels", "labels_match_prices", labelled(lambda r: r.assign(y=r["y"].shift(-1)).dropna()), "Found: 2020-"),
    ("labels", "labels_match_prices", with_the_event("return", lambda c, level: c[-1] / c[0] - 1 > level), "2020-11"),
    ("labels", "labels_match_prices", with_the_event("drawdown", lambda c, level: 1 - c.min() / c[0] > level), "Found"),
    (
        "labels",
        "labels_match_prices",
        with_the_event("volatility", lambda c, level: np.diff(np.log(c)).std() * 15 > level),
        "Found",
    ),
    ("splits", "known_after_decided", tabled(lambda r: r.assign(known=r["decided"])), "2020-11-30"),
    ("splits", "parts_ordered", spoiling(Split, "parts", lambda p, *_: p[::-1].set_axis(p.index)), "Found: 20"),
    ("splits", "parts_ordered", tabled(lambda r: r.iloc[[1, 0, *range(2, len(r))]]), "2010-02-26"),
    ("splits", "parts_disjoint", tabled(lambda r: r.iloc[[0, *range(len(r))]]), "2010-02-26"),
    ("splits", "training_purged", unpurged("train"), "Found: 2015-12-31."),
    ("splits", "validation_purged", unpurged("validation"), "Found: 2018-12-31."),
    ("splits", "history_long_enough", reading(lambda b: b["2014":]), "train (22 decision days"),
    ("splits", "both_classes", studying(label={"kind": "drawdown", "level": 0.9}), "train (2010-02 to 2015-11)"),
    ("splits", "no_label_copy", copying_the_label(1), "copy (AUC"),
    ("splits", "no_label_copy", copying_the_label(-1), "copy (AUC"),
    ("model", "scaled_on_training", scaling_on_all_rows, "plain (monthly_return)"),
    ("model", "fits_ended_normally", studying(models={"mlp": {"epochs": 2}}), "did not converge"),
    ("validation", "refits_purged", learning_a_month_too_late, "2016-01-29"),
]


@pytest.mark.parametrize(("stage", "check", "plant", "named"), FAULTS, ids=[fault[1] for fault in FAULTS])
def test_a_planted_fault_fails_its_check(desk, monkeypatch, stage, check, plant, named):
    plant(desk, monkeypatch)
    assert named in desk.failures(stage)[check]


def test_a_prediction_that_is_no_number_fails_its_check(desk, monkeypatch):
    spoiling(Fitted, "members", lambda members, *_: np.where(np.arange(members.shape[1]) == 3, np.nan, members))(
        desk, monkeypatch
    )
    monkeypatch.setattr(point_forecaster, "diagnose", lambda *_: "")
    reply = desk.say("run", "s")
    assert (reply.status, "predictions_finite" in reply.err, "2016-04-29" in reply.err) == (1, True, True)


STAGES = ("monthly_bars", "features", "labels", "splits", "model", "validation")


def test_every_check_has_a_fault_that_trips_it():
    planted = {check for _, check, *_ in FAULTS} | {"predictions_finite"}
    assert planted == {"series_public"}.union(*(names_of(SUITES[stage]) for stage in STAGES))


@pytest.mark.parametrize("stage", STAGES)
def test_a_sound_study_passes(desk, stage):
    desk.study(split={"window": 48})
    assert desk.failures(stage) == {}


def test_a_copy_of_the_label_in_the_test_alone_is_not_looked_at(desk, monkeypatch):
    tabled(lambda r: r.assign(copy=r["y"].where(r["decided"] > "2019", r["monthly_return"])))(desk, monkeypatch)
    assert desk.failures("splits") == {}


def emptied(frame, *_):
    return frame.iloc[:0]


def nulled(frame, *_):
    return frame.where(np.zeros(frame.shape, dtype=bool))


@pytest.mark.parametrize("spoil", [emptied, nulled])
@pytest.mark.parametrize(
    ("stage", "module", "function"),
    [
        ("monthly_bars", months, "resample"),
        ("features", table, "audit_features"),
        ("features", table, "make_features"),
        ("labels", table, "make_labels"),
        ("splits", Split, "parts"),
    ],
)
def test_a_stage_that_makes_nothing_or_only_nulls_is_stopped(desk, monkeypatch, stage, module, function, spoil):
    spoil = nulled if function == "parts" else spoil
    spoiling(module, function, spoil)(desk, monkeypatch)
    errors = {check.name for suite in SUITES[stage] for check in suite.checks if check.severity == "error"}
    assert errors & set(desk.failures(stage))


def test_data_docs_show_no_label_and_no_markup_when_a_check_fails(desk, monkeypatch):
    labelled(lambda rows: rows.assign(y=rows["y"] + 0.123456))(desk, monkeypatch)
    desk.code("def f(b):\n    return b[['close']].rename(columns={'close': '<i>x</i>'})[b.index.year != 2014]\n")
    desk.study(features={"use": ["mine:f"]})
    assert "labels_match_prices" in desk.say("check", "s").err
    page = (desk.root / "reports/s/data_docs/index.html").read_text("utf-8")
    assert ("123456" in page, "<i>x</i>" in page, "&lt;i&gt;x&lt;/i&gt; (2014-12)" in page) == (False, False, True)
