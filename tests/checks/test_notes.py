"""Warnings that need action, and notes on history."""

import re

from tests.desk import make_bars


def fallen(*days):
    bars = make_bars()
    for day in days:
        bars.loc[day:, ["high", "low", "close"]] *= 0.85
    return bars


def moves(answer):
    return next(check for check in answer["checks"] if check["name"] == "moves_ordinary")


def test_history_is_a_note_that_is_shown_only_when_asked_for(desk):
    desk.bars(fallen("2012-06-15"))
    found = moves(desk.ok("check", "s"))
    assert (found["passed"], found["severity"], found["needs_action"]) == (False, "warning", False)
    assert desk.ok("run", "s")["warnings"] == desk.ok("status", "s")["warnings"] == []
    for command in ("check", "status"):
        assert "2012-06-15" not in desk.say(command, "s").out
        assert "2012-06-15" in desk.say(command, "s", "--notes").out
    page = (desk.root / "reports/s/report.html").read_text("utf-8")
    assert page.index("Checks passed") < page.index("<details><summary>1 note on history") < page.index("2012-06-15")


def test_a_recent_doubt_needs_action_and_comes_first_everywhere(desk):
    days = [f"{year}-06-15" for year in (2011, 2012, 2015, 2016, 2017, 2018)] + ["2020-12-31"]
    bars = fallen(*days)
    bars.loc["2013-06-14", "volume"] = 0
    desk.bars(bars)
    found = moves(desk.ok("check", "s"))
    assert found["needs_action"]
    assert re.findall(r"\d{4}-\d\d-\d\d", found["message"]) == days[::-1][:5]
    page = (desk.root / "reports/s/data_docs/index.html").read_text("utf-8")
    assert page.index("moves_ordinary") < page.index(days[0]) < page.index("activity_positive") < page.index("<h2")


def test_an_unconverged_fit_needs_action_unless_validation_has_another_to_choose(desk):
    desk.study(models={"mlp": {"epochs": 2}})
    assert "did not converge" in desk.ok("run", "s")["warnings"][0]
    desk.study(models={"mlp": {"epochs": 2}, "logistic": {}})
    assert desk.ok("run", "s")["warnings"] == []
