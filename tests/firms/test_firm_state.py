"""A ranking is in force for its year, and then stale everywhere."""

import pytest

from ebbwatch.firms.simulation import simulate
from tests.desk import on
from tests.firms.conftest import FirmDesk
from tests.pipeline.test_state import checks_in_dagster, report_of, state_on
from tests.report.test_desk import Page


@pytest.fixture(scope="module")
def ranked(tmp_path_factory):
    """Its prices end in April 2012, so its last ranking is for the year from May."""
    desk = FirmDesk(tmp_path_factory.mktemp("ranked"))
    desk.panel(*simulate(firms=30, years=11), sample={"end": "2011-04-30"})
    with on("2012-05-02"):
        desk.ok("run", "s", "--open-test")
        desk.ok("refresh", "s")
    return desk


def test_a_ranking_is_current_until_its_year_ends(ranked):
    page = Page(ranked.project.reports / "index.html")
    assert (page.states("research"), page.states("stopped")) == (["current"], [])
    assert "2012-05, backfilled: " in page.text
    assert "This page expires on 2013-05-01." in page.text
    with on("2013-04-30"):
        told = ranked.ok("status", "s")
        assert (told["state"], told["expires"]) == ("current", "2013-05-01")
        assert checks_in_dagster(ranked)["up_to_date"].passed


@pytest.mark.parametrize("today", ["2013-05-01", "2016-01-04"])
def test_an_expired_ranking_is_stale_in_status_on_both_pages_and_in_dagster(ranked, tmp_path, today):
    desk = ranked.copy(tmp_path)
    with on(today):
        check, told = checks_in_dagster(desk)["up_to_date"], desk.ok("status", "s")
        table = " ".join(desk.say("status").out.split())
    assert (told["state"], told["needs_action"], check.passed) == ("stale", True, False)
    assert (state_on(report_of(desk)), "None in force" in table) == ("stale", True)
    page = Page(desk.project.reports / "index.html")
    (row,) = page.rows["stopped"]
    assert (row["data-state"], "ended on 2013-04-30" in row["text"]) == ("stale", True)
    assert "2012-05, backfilled: " not in page.text
    assert "Nothing on this page is a current forecast." in page.text
