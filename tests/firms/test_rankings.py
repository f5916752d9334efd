"""When a year is ranked, what it is set against, and the list that comes of it."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from ebbwatch.firms.ranking import ranking
from ebbwatch.firms.scores import score
from ebbwatch.firms.settings import Portfolio
from ebbwatch.firms.simulation import simulate
from ebbwatch.live.publishing import write_report
from tests.desk import on
from tests.firms.conftest import FirmDesk

STATEMENTS, PRICES = (rows.assign(firm="0" + rows["firm"].str[3:]) for rows in simulate(firms=60, years=11))
DAY = pd.Timestamp("2012-04-30")
NEWEST, APRIL = STATEMENTS["period_end"] == "2011-12-31", PRICES["date"] == DAY


@pytest.mark.parametrize(
    ("statements", "prices", "cause"),
    [
        (STATEMENTS, PRICES, None),
        (STATEMENTS[:-1], PRICES, None),
        (STATEMENTS.assign(published=STATEMENTS["published"].mask(NEWEST, "2012-06-01")), PRICES, None),
        (STATEMENTS[~NEWEST], PRICES, "statements are not in"),
        (STATEMENTS[:-6], PRICES, "6 of"),
        (STATEMENTS.assign(net_income=STATEMENTS["net_income"].mask(NEWEST)), PRICES, "report roa (0%, from 100%)"),
        (STATEMENTS, PRICES[:-10], "prices are not in"),
        (
            STATEMENTS,
            PRICES.assign(date=PRICES["date"].mask(APRIL & (PRICES["firm"] > "00005"), "2012-04-20")),
            "04-20",
        ),
    ],
    ids=["whole", "one late", "filed later", "none", "some", "one item", "some prices", "prices stop early"],
)
def test_a_ranking_waits_for_its_years_data(desk, statements, prices, cause):
    causes = [each.cause for each in desk.panel(statements, prices).history().shortfalls(DAY) if each.remedy]
    assert (cause in causes[0]) if cause else not causes


def test_a_ranking_is_stale_when_its_year_is_over(desk):
    history = desk.panel(STATEMENTS, PRICES).history()
    with on("2013-04-29"):
        assert history.staleness() is None
    with on("2013-05-02"):
        assert "ended on 2013-04-30" in history.staleness()


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    desk = FirmDesk(tmp_path_factory.mktemp("firms")).panel(STATEMENTS, PRICES, sample={"end": "2011-04-30"})
    desk.ok("run", "s", "--open-test")
    return desk


def test_prices_a_day_before_statements_fix_no_ranking_and_the_page_lists_every_firm(tested, tmp_path):
    desk = tested.copy(tmp_path)
    STATEMENTS[~NEWEST].to_csv(desk.root / "statements.csv", index=False)
    with on("2012-05-01"):
        assert [hold.month for hold in desk.refresh().held] == ["2012-05"]
    STATEMENTS.to_csv(desk.root / "statements.csv", index=False)
    with on("2012-05-02"):
        log = desk.ok("refresh", "s")["forecasts"]
    assert [each["month"] for each in log] == ["2011-05", "2012-05"]

    page = (desk.state().folder / "report.html").read_text("utf-8")
    firms = PRICES.loc[APRIL, "firm"]
    assert all(f"<td>{firm}</td>" in page for firm in firms)
    assert all(words in page for words in ("Equally weighted ranks", "Sort on growth", 'id="coverage"'))
    assert set('="' + firms + '"') <= set(pd.read_csv(desk.state().folder / "ranking.csv")["entity"])
    assert "Out of date" not in page
    with on("2013-05-02"):
        assert "Out of date" in write_report(desk.state()).read_text("utf-8")


def test_each_sort_runs_the_way_that_paid_in_the_training_years(tested):
    results = tested.results()
    rows, expected = results.rows, {"roa": [], "growth": [], None: []}
    for day in results.test.predictions["decided"].unique():
        year, past = rows[rows["decided"] == day], rows[rows["decided"].dt.year.between(day.year - 6, day.year - 1)]
        ranks = {}
        for name in ("roa", "growth"):
            paid = np.mean([spearmanr(own[name], own["y"]).statistic for _, own in past.groupby("decided")])
            ranks[name] = (np.sign(paid) * year[name]).rank()
        for name, own in (ranks | {None: sum(ranks.values())}).items():
            expected[name].append(spearmanr(own, year["y"]).statistic)
    rivals = {each["feature"]: each["rank_correlation"]["mean"] for each in results.test.scores["rivals"]}
    assert rivals == pytest.approx({name: np.mean(own) for name, own in expected.items()})
    assert list(rivals.values()) == sorted(rivals.values(), reverse=True)


def year(day, predictions):
    rows = {"entity": list(predictions), "decided": pd.Timestamp(day), "prediction": list(predictions.values())}
    return pd.DataFrame(rows).assign(spread=0.0)


def test_the_list_has_weights_and_the_changes_since_last_year():
    then = year("2010-04-30", {"a": 6, "gone": 5, "b": 4, "c": 3, "d": 2, "e": 1})
    now = year("2011-04-30", {"a": 5, "b": 4, "c": 2, "d": 6, "e": 3, "new": 1})
    listed = ranking(now, then, Portfolio(quantiles=3))
    assert listed[["entity", "weight", "trade", "change"]].to_numpy().tolist() == [
        ["d", 0.5, 1.0, "enters long"],
        ["a", 0.5, 0.0, "stays long"],
        ["b", 0.0, 0.0, ""],
        ["e", 0.0, 0.5, "leaves short"],
        ["c", -0.5, -0.5, "enters short"],
        ["new", -0.5, -0.5, "enters short"],
        ["gone", 0.0, -0.5, "leaves long"],
    ]
    assert listed["previous_rank"].fillna(0).tolist() == [5, 1, 3, 6, 4, 0, 2]


def test_intervals_over_two_years_stay_inside_their_ranges():
    rows = pd.concat([year(day, dict(zip("abcd", range(4), strict=True))) for day in ("2010-04-30", "2011-04-30")])
    rows = rows.reset_index(drop=True).assign(y=[1, 2, 3, 4, 4, 1, 3, 2], twin=0, expected=0.0)
    overall = score(rows, Portfolio(quantiles=2)).overall
    assert (overall["hit_rate"].interval, overall["rank_correlation"].interval) == ((0, 1), (-1, 1))


def test_a_released_test_keeps_its_result_and_is_held_if_its_rows_have_changed(tmp_path):
    desk = FirmDesk(shutil.copytree(Path(__file__).parents[1] / "records/formats/1", tmp_path / "project"))
    stored = desk.state("firms").test.scores
    statements, prices = simulate(firms=12, years=8)
    last_year = prices[prices["date"] > "2008-04-30"]
    prices = pd.concat([prices, last_year.assign(date=last_year["date"] + pd.offsets.MonthEnd(12))])
    split = (prices["firm"] == "SIM0000") & (prices["date"] > "2007-06-30")
    prices = prices.rename(columns={"adj_close": "close"}).assign(adj_factor=1 + 0.2 * split)
    desk.panel(statements, prices)
    refreshed = desk.refresh("firms")
    assert refreshed.issued == 0
    assert refreshed.held[0].needs_a_person
    assert "close multiplied by adj_factor" in refreshed.held[0].reason
    assert desk.state("firms").test.scores == stored
    assert "No simple rivals were recorded" in write_report(desk.state("firms")).read_text("utf-8")
