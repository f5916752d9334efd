"""The gate as a researcher meets it: strict where a result could have been chosen, and silent everywhere else."""

import json
import re
import shutil

import pytest

from ebbwatch.firms.simulation import simulate
from ebbwatch.scoring.verdict import judge_ranking
from ebbwatch.workspace.project import BUNDLED
from pipelines import launch
from tests.desk import Desk, make_bars

pytestmark = pytest.mark.slow

ANOTHER = {"models": {"m": {"kind": "logistic", "l2": 2.0}}}
TURBULENT = {"label": {"kind": "volatility", "level": 0.17}}


def page(desk, name):
    return " ".join((desk.root / "reports" / name).read_text("utf-8").split())


def lines(reply):
    return {answer["study"]: answer for answer in map(json.loads, reply.out.splitlines())}


@pytest.fixture
def in_turn(monkeypatch):
    """Several studies run in this process: workers would take longer to start than they do."""
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)


def test_a_series_is_known_by_the_months_after_its_sample_too(desk):
    desk.study(
        "old", sample={"end": "2015-12-31"}, split={"validation_start": "2013-06-01", "test_start": "2014-06-01"}
    )
    desk.ok("run", "old", "--open-test")
    desk.ok("refresh", "old")
    desk.study(
        "new", sample={"start": "2016-01-01"}, split={"validation_start": "2019-06-01", "test_start": "2020-03-01"}
    )
    reply = desk.say("run", "new", "--open-test")
    assert (reply.status, "old (recipe" in reply.err, "scoring its forecasts" in reply.err) == (3, True, True)


def test_a_panel_is_known_by_its_firms(desk):
    def study(name, statements, prices, **tables):
        statements.to_csv(desk.root / f"{name}_s.csv", index=False)
        prices.to_csv(desk.root / f"{name}_p.csv", index=False)
        files = {
            "data": {"path": f"{name}_s.csv"},
            "prices": {"path": f"{name}_p.csv"},
            "sample": {"end": "2011-04-30"},
        }
        desk.study(name, base={"kind": "firms", "features": {"use": ["revenue"]}, **files}, **tables)
        return desk.say("run", name, "--open-test").status

    statements, prices = simulate(firms=40, years=10)
    assert study("all", statements, prices, models={"ols": {}}) == 0
    fewer = [
        frame[frame["firm"] >= "SIM0008"].replace({"firm": r"(\d+)$"}, {"firm": r"\1.SZ"}, regex=True)
        for frame in (statements, prices)
    ]
    assert study("fewer", *fewer, models={"logistic": {}}) == 3
    assert study("same_codes_elsewhere", *simulate(firms=40, years=10, seed=1), models={"logistic": {}}) == 0


def test_ones_own_unopened_test_moves_with_the_file_and_what_was_validated_stays_spent(sealed):
    sealed.study(split={"test_start": "2019-07-01"})
    sealed.ok("run", "s")
    (kept,) = [each["months"] for each in sealed.ok("status", "s")["ledger"] if each["use"] == "sealed"]
    assert kept == {"first": "2019-08", "last": "2020-12"}

    sealed.study()
    assert sealed.say("run", "s", "--open-test").status == 3
    sealed.study(split={"test_start": "2019-07-01"})
    assert sealed.ok("run", "s", "--open-test")["test"]["reused"] is False


def test_retiring_gives_up_a_sealed_test_even_if_the_file_has_gone(sealed):
    sealed.project.study_file("s").rename(sealed.root / "s.toml")
    sealed.study("greedy", split={"test_start": "2019-07-01"})
    assert "`ebbwatch retire s`" in sealed.say("run", "greedy").err
    assert sealed.say("retire", "typo").status == 2
    sealed.ok("retire", "s")
    assert sealed.ok("run", "greedy")["validation"]["attempts"] == 2


def test_a_retired_study_is_not_refreshed_and_still_counts(opened):
    opened.ok("retire", "s")
    (opened.root / "bars.csv").rename(opened.root / "gone.csv")
    assert opened.say("refresh").status == 0
    assert "is retired" in opened.ok("refresh", "s")["warnings"][0]
    assert opened.ok("status")["retired"] is True
    assert "1 test opened" in page(opened, "index.html")
    assert "retired" in page(opened, "index.html")

    (opened.root / "gone.csv").rename(opened.root / "bars.csv")
    opened.study("another", **ANOTHER)
    assert opened.say("run", "another", "--open-test").status == 3
    opened.ok("retire", "s", "--undo")
    assert opened.ok("refresh", "s")["issued"] == 1


@pytest.mark.usefixtures("in_turn")
def test_recipes_that_one_command_opens_do_not_spend_one_another_and_each_allows_for_the_rest(desk):
    for name, level in (("dd5", 0.05), ("dd7", 0.07), ("copy", 0.07), ("late", 0.06)):
        desk.study(name, label={"kind": "drawdown", "level": level})
    reply = desk.say("run", "dd5", "dd7", "copy", "s", "--open-test", "--json")
    tests = {name: answer["test"] for name, answer in lines(reply).items()}
    assert (reply.status, {test["reused"] for test in tests.values()}) == (0, {False})
    assert (len(tests["dd5"]["opened_with"]), tests["dd7"]["opened_with"], tests["s"]["opened_with"]) == (
        1,
        ["dd5"],
        [],
    )
    assert tests["copy"] == tests["dd7"]
    assert "2 recipes were opened together" in desk.say("status", "dd5").out
    assert "2 recipes were opened together" in page(desk, "dd7/report.html")

    rows = desk.results("dd5").test.predictions
    alone = judge_ranking(rows["y"].to_numpy(int), rows["probability"].to_numpy())
    assert tests["dd5"]["detectable_auc"] > alone.detectable
    assert desk.say("run", "dd5", "late", "--open-test").status == 3, "`late` could have been chosen after dd5's score"


@pytest.mark.usefixtures("in_turn")
@pytest.mark.parametrize("names", [("s", "greedy"), ("greedy", "s")])
def test_but_the_validation_of_one_still_spends_the_test_of_another(desk, names):
    desk.study("greedy", split={"test_start": "2019-07-01"})
    answers = lines(desk.say("run", *names, "--open-test", "--json"))
    assert (answers[names[0]]["test"]["opened_with"], answers[names[1]]["exit_status"]) == ([], 3)


@pytest.mark.usefixtures("in_turn")
def test_an_interrupted_joint_opening_can_be_finished_but_not_with_another_recipe(desk, monkeypatch):
    desk.study("t", **ANOTHER)
    whole = launch.launch
    with monkeypatch.context() as patch:
        patch.setattr(launch, "launch", lambda *given: whole(*given) if given[1::3] != ("t", "the test") else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            desk.say("run", "s", "t", "--open-test")
    desk.study("t", alert={"threshold": 0.3}, **ANOTHER)
    assert desk.say("run", "t", "--open-test").status == 3
    desk.study("t", **ANOTHER)
    test = desk.ok("run", "t", "--open-test")["test"]
    assert (test["reused"], test["opened_with"]) == (False, ["s"])


def test_the_reports_trading_cost_is_no_part_of_the_recipe(opened):
    opened.study(alert={"trading_cost": 0.0025})
    assert opened.ok("refresh", "s")["issued"] == 1
    assert "cost 0.25% each" in page(opened, "s/report.html")


def test_every_attempt_is_counted_and_kept_and_validation_claims_no_skill(desk):
    texts, answers = [], []
    for tables in (
        {},
        {"models": {"m": {"kind": "logistic", "l2": [1.0, 9.0, 81.0]}}},
        {"features": {"use": ["average_move_10d"]}},
    ):
        desk.study(split={"validation_start": "2013-06-01"}, **TURBULENT, **tables)
        texts.append(desk.load().text)
        answers.append(desk.ok("run", "s")["validation"])
    assert [(each["attempts"], each["candidates"]) for each in answers] == [(1, 1), (2, 4), (3, 5)]
    assert answers[-1]["auc_interval"][0] > 0.5
    for text in (desk.say("run", "s").out, page(desk, "s/report.html")):
        assert "3 recipes, with 5 candidates in all, were tried on validation" in text
        assert "vidence of skill" not in text

    attempts = desk.ok("history", "s")["attempts"]
    assert [each["validation"]["auc"] for each in attempts] == [each["auc"] for each in answers]
    assert (attempts[0]["changes"], attempts[2]["changes"][0].partition(" was")[0]) == ([], "features.use")
    assert attempts[2]["changes"][0].replace('"', "&#34;") in page(desk, "s/report.html")

    desk.project.study_file("s").rename(desk.project.study_file("renamed"))
    assert desk.ok("history", "s", "--recipe", attempts[1]["recipe"])["files"] == {"studies/s.toml": texts[1]}
    assert desk.say("history", "s", "--recipe", "none").status == 2
    assert desk.ok("run", "renamed", "--open-test")["validation"]["attempts"] == 3
    assert "were tried on validation before this test" in desk.say("status", "renamed").out


def test_the_count_of_tests_comes_from_the_records(opened):
    shutil.copy(opened.project.study_file("s"), opened.project.study_file("copy"))
    opened.study("failed", label={"kind": "drawdown"})
    opened.ok("run", "failed", "--open-test")
    opened.project.study_file("failed").unlink()
    opened.ok("run", "copy", "--open-test")
    assert "2 tests opened" in page(opened, "index.html")


def test_a_sealed_report_does_not_depend_on_the_tests_prices(sealed, tmp_path):
    other, bars = sealed.copy(tmp_path / "other"), make_bars()
    later = bars.index > "2019-01-31"
    bars[later] = make_bars(seed=1)[later] * (bars / make_bars(seed=1)).loc["2019-01-31", "close"]
    other.bars(bars)
    charts = []
    for desk in (sealed, other):
        desk.ok("refresh", "s")
        desk.ok("run", "s")
        charts.append(re.findall(r"<svg.*?</svg>\s*</figure>", page(desk, "s/report.html")))
    assert charts[0] == charts[1] != []


def test_the_running_verdict_takes_in_every_later_month_and_the_tests_own_never_changes(desk):
    desk.study(features={"use": ["average_move_20d"]}, sample={"end": "2019-12-31"}, **TURBULENT)
    test = desk.ok("run", "s", "--open-test")["test"]
    assert (test["verdict"], desk.results().running_verdict) == ("no_evidence", None)
    desk.bars(make_bars("2026-11-30"))
    assert desk.ok("refresh", "s")["running_verdict"] == {"months": 11 + 83, "verdict": "skill"}
    assert desk.ok("status", "s")["test"] == test
    assert "(94 in all): evidence of skill" in page(desk, "s/report.html")


@pytest.fixture
def csi_300(tmp_path):
    """An empty folder, and the user's own copy of the examples' bars."""
    desk = Desk(tmp_path)
    desk.project.studies.rmdir()
    shutil.copy(BUNDLED / "data/hs300.h5", tmp_path / "mine.h5")
    return desk


def write_mine(desk):
    desk.ok("init", "mine", "--data", desk.root / "mine.h5", "--label", "drawdown")


def test_an_example_spends_nothing_and_is_disclosed_in_the_one_project(csi_300):
    example = csi_300.ok("run", "hs300_drawdown", "--open-test")["test"]
    csi_300.ok("refresh", "hs300_drawdown")
    write_mine(csi_300)
    answer = csi_300.ok("run", "mine", "--open-test")
    assert (answer["test"]["reused"], answer["validation"]["attempts"]) == (False, 1)
    assert "The bundled example hs300_drawdown had already seen" in " ".join(answer["test"]["disclosures"])
    assert csi_300.ok("run", "hs300_drawdown", "--open-test")["test"] == example


def test_an_example_may_follow_a_users_test_but_not_reveal_a_sealed_one(csi_300):
    write_mine(csi_300)
    csi_300.ok("run", "mine")
    reply = csi_300.say("run", "hs300_drawdown", "--open-test")
    assert (reply.status, "spoil a test that is sealed" in reply.err) == (3, True)
    csi_300.ok("run", "mine", "--open-test")
    assert "mine had already seen" in csi_300.ok("run", "hs300_drawdown", "--open-test")["test"]["disclosures"][0]


def test_once_an_example_is_edited_its_earlier_uses_are_spent(csi_300):
    csi_300.ok("run", "hs300_drawdown", "--open-test")
    file = csi_300.project.study_file("hs300_drawdown")
    file.write_text(file.read_text("utf-8").replace("level = 0.08", "level = 0.07"), "utf-8")
    assert csi_300.say("run", "hs300_drawdown", "--open-test").status == 3
    csi_300.ok("run", "hs300_drawdown")
    write_mine(csi_300)
    assert csi_300.say("run", "mine", "--open-test").status == 3


def test_an_example_never_takes_the_place_of_a_users_file(desk):
    (desk.root / "data").mkdir()
    (desk.root / "data/hs300.h5").write_text("mine")
    assert (desk.say("run", "hs300").status, (desk.root / "data/hs300.h5").read_text()) == (2, "mine")


def test_a_project_in_ebbwatch_examples_is_the_folders_project(opened, tmp_path):
    opened.copy(tmp_path / "outer/ebbwatch-examples")
    outer = Desk(tmp_path / "outer")
    outer.project.studies.rmdir()
    assert outer.ok("status", "s")["test"] == opened.results().test.summary()
