"""Each check of a firm study's own stages, tripped by a fault in the stage's own code or input."""

from dataclasses import replace

import pandas as pd
import pytest

from data_checks.firms import SUITES
from ebbwatch.firms import statements as forming
from ebbwatch.firms import table, targets
from ebbwatch.firms.settings import Timing
from ebbwatch.firms.simulation import simulate
from ebbwatch.firms.statements import year_of
from tests.checks.planting import names_of, spoiling

STUDY = {
    "kind": "firms",
    "data": {"path": "statements.csv"},
    "prices": {"path": "prices.csv"},
    "sample": {"end": "2100-01-01"},
    "timing": {"formation_month": 1},
    "ratios": {"roa": {"divide": "net_income", "by": "total_assets"}, "growth": {"growth": "revenue"}},
    "features": {"clip": 0.0},
}
DATED, PRICES = simulate(firms=60, years=8)
STATEMENTS = DATED.drop(columns="published")
RESTATED = pd.concat([STATEMENTS, STATEMENTS[:200].assign(published=pd.Timestamp("2007-06-01"), net_income=1.0)])
STAGES = ("statements", "prices", "features", "labels")


@pytest.fixture
def desk(desk):
    RESTATED.to_csv(desk.root / "statements.csv", index=False)
    PRICES.to_csv(desk.root / "prices.csv", index=False)
    desk.study(base=STUDY)
    return desk


def writing(name, rows):
    return lambda desk, monkeypatch: rows.to_csv(desk.root / f"{name}.csv", index=False)


def forming_by(build):
    return lambda desk, monkeypatch: monkeypatch.setattr(forming, "year_of", build)


def labelled(spoil):
    return spoiling(targets, "make_labels", lambda rows, *_: spoil(rows))


def ignoring_the_lag(statements, monthly, on, rules):
    return year_of(statements, monthly, on, replace(rules, timing=Timing(lag_months=0, formation_month=1)))


def taking_restatements(statements, monthly, on, rules):
    return year_of(statements.assign(published=statements["published"].where(lambda d: d.isna())), monthly, on, rules)


def keeping_survivors(statements, monthly, on, rules):
    survivors = monthly.loc[monthly["month"] == monthly["month"].max(), "firm"]
    return year_of(statements[statements["firm"].isin(survivors)], monthly, on, rules)


def centring_on_next_years_median(statements, monthly, on, rules):
    later = statements[statements["period_end"].dt.year <= on.year]
    newest = later[later["period_end"] == later["period_end"].max()]
    year = year_of(statements, monthly, on, rules)
    return year.assign(roa=year["roa"] - (newest["net_income"] / newest["total_assets"]).median())


def repeating_a_firm(desk, monkeypatch):
    spoiling(table, "make_features", lambda rows, *_: pd.concat([rows[:1], rows], ignore_index=True))(desk, monkeypatch)
    monkeypatch.setattr(table, "audit", lambda *_: pd.DataFrame({"firms_differ": [0], "values_differ": 0}))


def forming_in_april_with_no_dates(desk, monkeypatch):
    """30 April 2005 was a Saturday."""
    desk.study(base=STUDY, timing={"formation_month": 4})


def scaled(factor, *, for_good):
    """One firm's price in April 2004, or from then on."""
    days = PRICES["date"] >= "2004-04-30" if for_good else PRICES["date"] == "2004-04-30"
    hit = days & (PRICES["firm"] == "SIM0001")
    return PRICES.assign(adj_close=PRICES["adj_close"].mask(hit, PRICES["adj_close"] * factor))


STAYERS = PRICES.loc[PRICES["date"] == PRICES["date"].max(), "firm"]
FAULTS = [
    ("statements", "publication_days_read", writing("statements", DATED.rename(columns={"published": "out"}))),
    ("statements", "statements_unique", writing("statements", RESTATED.drop(columns="published"))),
    ("statements", "published_after_period", writing("statements", STATEMENTS.assign(published="2003-01-01"))),
    ("prices", "prices_unique", writing("prices", pd.concat([PRICES, PRICES[5:6].assign(adj_close=1.0)]))),
    (
        "prices",
        "prices_positive",
        writing("prices", PRICES.assign(adj_close=PRICES["adj_close"].mask(PRICES.index == 5, 0))),
    ),
    (
        "prices",
        "no_future_prices",
        writing("prices", pd.concat([PRICES, PRICES[5:6].assign(date=pd.Timestamp("2099-01-31"))])),
    ),
    ("prices", "price_months_consecutive", writing("prices", PRICES[PRICES["date"] != "2003-03-31"])),
    ("prices", "no_bad_prints", writing("prices", scaled(0.001, for_good=False))),
    ("prices", "no_bad_prints", writing("prices", scaled(10, for_good=False))),
    ("prices", "no_bad_prints", writing("prices", scaled(0.01, for_good=True))),
    ("prices", "splits_adjusted", writing("prices", scaled(0.5, for_good=True).rename(columns={"adj_close": "close"}))),
    ("prices", "splits_adjusted", writing("prices", scaled(10, for_good=True).rename(columns={"adj_close": "close"}))),
    ("prices", "no_missed_splits", writing("prices", scaled(0.25, for_good=True))),
    (
        "features",
        "features_covered",
        writing("statements", STATEMENTS.assign(net_income=STATEMENTS["net_income"][::3])),
    ),
    ("features", "features_covered", writing("statements", STATEMENTS.assign(revenue=STATEMENTS["revenue"][:300]))),
    ("features", "statements_fresh", forming_in_april_with_no_dates),
    ("features", "one_row_a_firm_and_year", repeating_a_firm),
    ("features", "lag_respected", forming_by(ignoring_the_lag)),
    (
        "features",
        "lag_respected",
        lambda desk, _: desk.study(base=STUDY, timing={"lag_months": 0, "formation_month": 12}),
    ),
    ("features", "no_look_ahead", forming_by(taking_restatements)),
    ("features", "no_look_ahead", forming_by(centring_on_next_years_median)),
    ("features", "no_survivor_filter", forming_by(keeping_survivors)),
    ("labels", "abnormal_returns_average_zero", labelled(lambda rows: rows.assign(y=rows["y"] + 0.01))),
    ("labels", "returns_inside_window", labelled(lambda rows: rows.assign(sold=rows["sold"] + pd.Timedelta(days=31)))),
    (
        "labels",
        "returns_inside_window",
        labelled(lambda rows: rows.assign(bought=rows["bought"] - pd.Timedelta(days=31))),
    ),
    ("labels", "returns_inside_window", labelled(lambda rows: rows[:0])),
    ("labels", "every_firm_labelled", labelled(lambda rows: rows[~rows["stopped"]])),
    ("labels", "coverage_enough", writing("statements", STATEMENTS[STATEMENTS["firm"] < "SIM0020"])),
    ("labels", "firms_leave", writing("prices", PRICES[PRICES["firm"].isin(STAYERS)])),
]


@pytest.mark.parametrize(("stage", "check", "plant"), FAULTS, ids=[fault[1] for fault in FAULTS])
def test_a_planted_fault_fails_its_check(desk, monkeypatch, stage, check, plant):
    plant(desk, monkeypatch)
    assert check in desk.failures(stage)


def test_every_check_has_a_fault_that_trips_it():
    assert {check for _, check, _ in FAULTS} == set().union(*(names_of(SUITES[stage]) for stage in STAGES))


@pytest.mark.parametrize("stage", STAGES)
def test_a_sound_panel_passes(desk, stage):
    assert desk.failures(stage) == {}


@pytest.mark.parametrize("stage", STAGES[:2])
def test_a_sample_with_no_rows_fails(desk, stage):
    desk.study(base=STUDY, sample={"end": "1990-01-01"})
    assert set(desk.failures(stage)) == names_of(SUITES[stage]) - {"publication_days_read"}
