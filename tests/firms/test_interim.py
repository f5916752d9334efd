"""One set of firms' books, filed by quarter, by year to date and by year."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from ebbwatch.errors import DataError
from ebbwatch.firms.simulation import simulate

FLOWS = ["net_income", "revenue"]
PRICES = simulate(firms=12, years=5)[1]


def seeds(quick):
    return [pytest.param(seed, marks=[pytest.mark.slow] * (seed >= quick)) for seed in range(8)]


def books(seed, year_end=12, longest_delay=110):
    """Each firm's single quarters, with the day on which each was published."""
    draws = np.random.default_rng(seed)
    ends = pd.date_range("1998-01-01", "2005-12-31", freq="QE")
    ends = ends[np.argmax((ends.month - year_end) % 12 == 3) :]
    rows = pd.MultiIndex.from_product([PRICES["firm"].unique(), ends], names=["firm", "period_end"]).to_frame(False)
    return rows.assign(
        published=rows["period_end"] + pd.to_timedelta(draws.integers(20, longest_delay, len(rows)), "D"),
        net_income=draws.normal(10, 6, len(rows)).round(2),
        revenue=draws.uniform(80, 120, len(rows)).round(2),
        total_assets=draws.uniform(500, 900, len(rows)).round(2),
    )


def to_date(quarters):
    fiscal_year = quarters.groupby("firm").cumcount() // 4
    return quarters.assign(**quarters.groupby(["firm", fiscal_year])[FLOWS].cumsum())


def trailing(quarters):
    return quarters.assign(**quarters.groupby("firm")[FLOWS].rolling(4).sum().droplevel(0)).dropna()


@pytest.mark.parametrize("seed", seeds(quick=1))
def test_quarterly_year_to_date_and_annual_files_give_the_same_features(desk, seed):
    quarters = books(seed)
    annual = to_date(quarters)[quarters["period_end"].dt.month == 12]
    expected = desk.panel(annual, PRICES).features()
    assert len(expected) > 60
    assert_frame_equal(desk.panel(to_date(quarters), PRICES).features(), expected)
    assert_frame_equal(desk.panel(quarters, PRICES, data={"interim": "quarter"}).features(), expected)
    assert_frame_equal(desk.panel(quarters.assign(report_type=2), PRICES).features(), expected)


@pytest.mark.parametrize(("formation_month", "year_end"), [(7, 12), (1, 12), (4, 6)])
def test_a_part_of_a_year_becomes_the_last_four_quarters(desk, formation_month, year_end):
    quarters, timing = books(formation_month, year_end), {"formation_month": formation_month}
    expected = desk.panel(trailing(quarters), PRICES, timing=timing, data={"interim": "twelve_months"}).features()
    desk.panel(to_date(quarters), PRICES, timing=timing, data={"year_end_month": year_end})
    assert_frame_equal(desk.features(), expected)
    assert_frame_equal(desk.panel(quarters, PRICES, timing=timing, data={"interim": "quarter"}).features(), expected)


@pytest.mark.parametrize("seed", seeds(quick=2))
def test_no_later_filing_changes_an_earlier_row(desk, seed):
    draws, quarters = np.random.default_rng(seed), books(seed, longest_delay=200)
    filed = (to_date(quarters) if seed % 2 else quarters).assign(report_type=1 if seed % 2 else 2)
    restated = filed.sample(frac=0.4, random_state=seed)
    restated = restated.assign(
        f_ann_date=restated["published"] + pd.to_timedelta(draws.integers(1, 700, len(restated)), "D")
    )
    restated[FLOWS] *= 1.02
    filed.loc[draws.random(len(filed)) < 0.2, "report_type"] += 5
    rows = pd.concat([filed, restated]).sample(frac=1, random_state=seed)
    whole = desk.panel(rows, PRICES).features()
    for close in ("2002-04-30", "2004-04-30", "2005-04-29"):
        cut = desk.panel(rows[rows[["published", "f_ann_date"]].max(axis=1) <= close], PRICES).features()
        until = f"decided.dt.year <= {close[:4]}"
        assert_frame_equal(cut.reset_index().query(until), whole.reset_index().query(until))


def test_a_quarter_that_lacks_last_years_gives_way_to_the_quarter_before(desk):
    rows = to_date(books(0)).set_index(["firm", "period_end"]).drop([("SIM0000", pd.Timestamp("2002-06-30"))])
    features = desk.panel(rows.reset_index(), PRICES, timing={"formation_month": 10}).features()
    march = trailing(books(0)).set_index(["firm", "period_end"]).loc[("SIM0000", "2003-03-31")]
    assert features.loc[("SIM0000", "2003-10-31"), "roa"] == pytest.approx(march["net_income"] / march["total_assets"])


def mixed_fiscal_years():
    december, june = to_date(books(0)), to_date(books(0, year_end=6))
    return pd.concat([december[december["firm"] > "SIM0002"], june[june["firm"] <= "SIM0002"]])


@pytest.mark.parametrize(
    "rows",
    [books(0), trailing(books(0)), to_date(books(0, year_end=3)), mixed_fiscal_years()],
    ids=["quarters", "trailing", "years to March", "several fiscal years"],
)
def test_a_span_that_the_numbers_do_not_show_is_asked_for(desk, rows):
    with pytest.raises(DataError, match='set interim = "year_to_date"'):
        desk.panel(rows, PRICES).features()


def test_one_flow_of_single_quarters_among_years_to_date_is_asked_about(desk):
    rows = to_date(books(0)).assign(net_income=books(0)["net_income"], eps=lambda rows: rows["revenue"] / 100)
    with pytest.raises(DataError, match="net_income does not build up"):
        desk.panel(rows, PRICES, features={"use": ["roa", "growth", "eps"]}).features()


def test_an_item_of_unknown_nature_is_asked_about_only_where_it_matters(desk):
    rows, ratios = to_date(books(0)), {"roa": {"divide": "gain", "by": "size"}}
    timing, renamed = {"formation_month": 10}, rows.rename(columns={"net_income": "gain", "total_assets": "size"})
    expected = desk.panel(rows, PRICES, timing=timing).features()[["roa"]]
    with pytest.raises(DataError, match="this is: gain, size"):
        desk.panel(renamed, PRICES, ratios=ratios).features()
    desk.panel(renamed, PRICES, ratios=ratios, timing=timing, data={"flows": ["gain"], "stocks": ["size"]})
    assert_frame_equal(desk.features(), expected)
    assert len(desk.panel(renamed[rows["period_end"].dt.month == 12], PRICES, ratios=ratios).features())
