"""Records written by each release. Never regenerate a folder under formats/: add one for a new format."""

import json
import shutil
from pathlib import Path

import pytest

from ebbwatch import load
from ebbwatch.models import classical
from ebbwatch.records import schema
from ebbwatch.records.connections import rows
from ebbwatch.workspace.project import BUNDLED
from tests.desk import Desk, make_bars, on

FORMATS = Path(__file__).parent / "formats"


def test_the_current_format_has_a_committed_copy():
    assert (FORMATS / str(schema.VERSION) / "records" / "records.db").is_file()


@pytest.mark.slow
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


@pytest.mark.slow
def test_format_2_opens_whole_and_its_stored_models_forecast(tmp_path, monkeypatch):
    desk = Desk(shutil.copytree(FORMATS / "2", tmp_path / "project"))
    assert desk.results().forecasts[-1]["accepted"] == "the exchange was shut"
    assert desk.results("trees").test.scores["auc"] == pytest.approx(69 / 112)
    monkeypatch.setattr(classical, "learn_each", lambda *_: pytest.fail("a model was fitted"))
    desk.bars(make_bars("2021-05-31"))
    desk.bars(make_bars(seed=1), "other.csv")
    assert [desk.ok("refresh", name)["issued"] for name in ("s", "trees")] == [1, 1]


@pytest.fixture
def released(tmp_path):
    """The study `tested` has three forecasts, and had a URL with secrets when it was opened. `sealed` was only run."""
    desk = Desk(shutil.copytree(FORMATS / "1_sealed", tmp_path / "project"))
    desk.bars(make_bars("2021-02-26"))
    desk.bars(make_bars(seed=1), "other.csv")
    return desk


def contains(now, then):
    """Whether JSON has all that it had, whatever keys it has gained."""
    if isinstance(then, dict):
        return all(key in now and contains(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(contains, now, then))
    return now == then


def files_of(desk):
    return {path: path.read_bytes() for path in desk.root.rglob("*") if path.is_file()}


def test_reading_a_released_project_gives_what_the_release_gave_and_writes_nothing(released):
    before = files_of(released)
    for name, then in json.loads((released.root / "answers.json").read_bytes()).items():
        results, status = load(name, released.root), released.ok("status", name)
        assert contains(status["test"], then["test"])
        assert contains(status["ledger"], then["ledger"])
        assert contains(results.forecasts, then["forecasts"])
        assert not results.test or contains(results.validation.scores, then["validation"])
    assert files_of(released) == before


@pytest.mark.slow
def test_a_released_project_goes_on_forecasting_and_its_sealed_test_is_clean(released, monkeypatch):
    then = json.loads((released.root / "answers.json").read_bytes())
    released.bars(make_bars("2021-03-31"))
    with on("2021-04-01"):
        *old, new = released.ok("refresh", "tested")["forecasts"]
    then["tested"]["forecasts"][-1]["outcome"] = old[-1]["outcome"]
    assert contains(old, then["tested"]["forecasts"])
    assert old[-1]["outcome"] is not None
    assert (new["month"], new["live"], new["notes"]) == ("2021-04", True, [])

    opened = released.ok("run", "sealed", "--open-test")
    assert opened["test"]["reused"] is False
    assert opened["validation"]["brier"] == pytest.approx(then["sealed"]["validation"]["brier"], abs=1e-4)

    monkeypatch.setattr(classical, "learn_each", lambda *_: pytest.fail("the model was fitted a third time"))
    released.bars(make_bars("2021-04-30"))
    assert released.ok("refresh", "tested")["issued"] == 1


def edit_behind_the_import(desk):
    (desk.project.studies / "lib/vol.py").write_text("def size(bars):\n    return bars['close'].pct_change() ** 2\n")


@pytest.mark.parametrize("change", [lambda desk: desk.bars(make_bars("2021-03-31")["2012":]), edit_behind_the_import])
def test_a_model_that_format_1_did_not_keep_must_fit_as_it_did(released, change):
    released.bars(make_bars("2021-03-31"))
    change(released)
    (hold,) = released.refresh("tested").held
    assert (hold.month, hold.needs_a_person, "misses the recorded predictions" in hold.reason) == (
        "2021-04",
        True,
        True,
    )
    assert released.refresh("tested", accept="the old file is lost").issued == 1
    released.bars(make_bars("2021-04-30"))
    released.refresh("tested")
    assert released.results("tested").forecasts[-1]["notes"] == [
        "Its model was fitted for 2021-04: see that forecast's notes."
    ]


def test_the_migration_backs_up_first_and_leaves_no_secret_in_any_file(released):
    secrets = (b"hunter2", b"t0kenpath", b"t0kenquery")
    assert all(secret in released.project.records_file.read_bytes() for secret in secrets)
    released.ok("refresh", "tested")
    assert not [path for path, data in files_of(released).items() if any(secret in data for secret in secrets)]

    forecasts, backups = released.results("tested").forecasts, released.root / "records/backups"
    (backups / "format-1.db").replace(released.project.records_file)
    shutil.rmtree(backups)
    assert released.results("tested").forecasts == forecasts


def test_an_example_that_the_release_ran_is_disclosed_and_spends_nothing(tmp_path):
    desk = Desk(shutil.copytree(FORMATS / "1_example", tmp_path / "project"))
    desk.ok("init", "mine", "--data", BUNDLED / "data/hs300.h5", "--label", "drawdown")
    test = desk.ok("run", "mine", "--open-test")["test"]
    assert (test["reused"], "The bundled example hs300_drawdown" in " ".join(test["disclosures"])) == (False, True)
