"""The study that `init` writes, on thirty real markets."""

import numpy as np
import pandas as pd
import pytest

from data_checks.index import SUITES
from ebbwatch.index.draft import draft_study
from ebbwatch.reading.bars import read_bar_file
from ebbwatch.reading.faults import RULES
from ebbwatch.reading.source import DataSettings
from ebbwatch.stages import run_in_turn

pytestmark = pytest.mark.slow


@pytest.fixture
def markets(shared):
    files = [shared / "hs300/hs300_daily.csv", *shared.glob("indices/*.csv"), *shared.glob("world/*.csv")]
    assert len(files) == 30
    return sorted(files)


def drafted_and_run(desk, file, label):
    """The validation, and the message of each check that needs action."""
    text = draft_study(file, stored_path=str(file), key=None, symbol=None, calendar=None, label=label)
    desk.project.study_file("s").write_text(text, encoding="utf-8")
    study, needing_action = desk.load(), []

    def check(stage, values):
        findings = (finding for suite in SUITES[stage] for finding in suite.run(values).findings)
        needing_action.extend(finding.message for finding in findings if finding.needs_action)

    graph = study.graph
    values = run_in_turn([*graph.table, graph.splits, graph.model, graph.validation], study.inputs(), check)
    return values["validation"], needing_action


def test_a_drawdown_study_runs_with_no_edit_and_its_alert_is_neither_never_nor_always(markets, desk):
    wrong = {}
    for file in markets:
        validation, needing_action = drafted_and_run(desk, file, "drawdown")
        share = (validation.predictions["probability"] >= validation.threshold).mean()
        if needing_action or not (validation.threshold == 0.2 and 0.05 < share < 0.95):
            wrong[file.stem] = (share, needing_action)
    assert wrong == {}


def test_the_courses_study_runs_with_no_edit_and_no_warning_that_needs_action(markets, desk):
    needing_action = {file.stem: drafted_and_run(desk, file, "return")[1] for file in markets}
    assert {market: found for market, found in needing_action.items() if found} == {}


@pytest.mark.parametrize("factor", [10, 0.8, 1.3])
def test_a_bad_print_is_blocked_on_any_day_and_at_a_months_end(factor, markets):
    (rule,) = (rule for rule in RULES if rule.name == "no_spikes")
    missed, draws = [], np.random.default_rng(0)
    for file in markets:
        bars = read_bar_file(file, DataSettings(path=str(file))).frame
        month_ends = bars.index[~bars.index.to_period("M").duplicated(keep="last")]
        for day in pd.DatetimeIndex([*draws.choice(bars.index[1:], 10), *draws.choice(month_ends[1:], 10)]):
            planted = bars.assign(close=bars["close"].mask(bars.index == day, bars["close"] * factor))
            missed += [] if day in rule.faults(planted, ["close"]).index else [(file.stem, day)]
    assert missed == []
