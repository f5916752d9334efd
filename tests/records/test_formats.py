"""Records written by each release. Never regenerate a folder under formats/: add one for a new format."""

import shutil
from pathlib import Path

import pytest

from ebbwatch.records import schema
from ebbwatch.records.connections import rows
from tests.desk import Desk, make_bars

FORMATS = Path(__file__).parent / "formats"


def test_the_current_format_has_a_committed_copy():
    assert (FORMATS / str(schema.VERSION) / "records" / "records.db").is_file()


def test_format_1_opens_whole_and_still_guards_its_months(tmp_path):
    desk = Desk(shutil.copytree(FORMATS / "1", tmp_path / "project"))
    results, challenger, firms = map(desk.results, ("s", "challenger", "firms"))
    assert results.test.scores["auc"] == pytest.approx(49 / 132)
    assert (len(results.test.predictions), len(results.validation.curves)) == (23, 5)
    assert [
        (each["month"], each["live"], round(each["probability"], 4), each["outcome"]) for each in results.forecasts
    ] == [
        ("2021-01", False, 0.5103, 0),
        ("2021-02", False, 0.4859, 0),
        ("2021-03", True, 0.4860, None),
    ]
    assert challenger.test.reuse == {"count": 1, "spent_months": 23, "reason": "a challenger"}
    assert [each["outcome"] for each in firms.forecasts] == [pytest.approx(-47 / 165), None]
    with desk.state().records.connection() as records:
        assert [row.body["event"] for row in rows(records, schema.messages)] == ["stale_data"]

    desk.bars(make_bars("2021-03-31"))
    assert desk.ok("refresh", "s")["issued"] == 1
    desk.study("another", alert={"threshold": 0.1})
    assert desk.say("run", "another", "--open-test").status == 3
