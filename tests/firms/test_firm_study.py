import tomllib

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from ebbwatch.firms.simulation import simulate
from ebbwatch.results import load
from ebbwatch.workspace.project import BUNDLED
from tests.desk import Desk

EXAMPLE = tomllib.loads((BUNDLED / "studies/simulated_firms.toml").read_text("utf-8"))


@pytest.mark.slow
def test_on_the_simulated_panel_the_networks_beat_their_linear_twins(tmp_path):
    desk = Desk(tmp_path)
    desk.project.studies.rmdir()
    test = desk.ok("run", "simulated_firms", "--open-test")["test"]
    board = load("simulated_firms", tmp_path).validation.leaderboard.set_index("candidate")["rank_correlation"]
    assert board[["ols_network", "logit_network"]].min() > board[["ols", "logit"]].max() + 0.1
    assert test["verdict"] == "skill"
    assert test["overall"]["gain_over_twin"]["interval"][0] > 0
    spread = test["spread_by_members"]
    assert spread["30"] == pytest.approx(spread["1"] / 30**0.5, rel=0.25)

    log = desk.ok("refresh", "simulated_firms")["forecasts"]
    assert [(each["month"], each["outcome"] is None) for each in log] == [
        ("2021-05", False),
        ("2022-05", False),
        ("2023-05", True),
    ]
    assert "Simulated" in (tmp_path / "reports/simulated_firms/report.html").read_text("utf-8")


@pytest.mark.slow
def test_without_the_signal_there_is_no_evidence_and_no_second_look(desk):
    (desk.root / "data").mkdir()
    for name, frame in zip(("statements", "prices"), simulate(signal=0), strict=True):
        frame.to_parquet(desk.root / "data" / f"simulated_{name}.parquet")
    desk.study(base=EXAMPLE, label={"kind": "classes"}, models={"net": {"kind": "logit_network", "updates": 1000}})
    assert desk.ok("run", "s", "--open-test")["test"]["verdict"] == "no_evidence"
    desk.study(base=EXAMPLE, models={"ols": {}})
    assert desk.say("run", "s", "--open-test").status == 3


@pytest.mark.slow
@pytest.mark.parametrize("panel", ["firms_china", "firms_us"])
def test_init_then_run_on_real_panels_and_ols_agrees_with_numpy(shared, desk, panel):
    desk.ok("init", "f", "--data", shared / panel / "fundamentals.csv", "--prices", shared / panel / "prices.csv")
    desk.study("f", base=tomllib.loads(desk.load("f").text), models={"ols": {}})
    answer = desk.ok("run", "f", "--open-test")
    assert ("only survivors" in " ".join(answer["warnings"])) == (panel == "firms_china")

    assert desk.state("f").output("features").coverage.min(axis=None) > 0.6
    assert "book_to_price" not in desk.load("f").settings.features.use

    results = desk.results("f")
    rows, scored = results.rows.drop(columns="part"), answer["test"]["years"][-1]
    year = int(scored["decided"][:4])
    train, test = (rows[rows["decided"].dt.year.between(year - 6, year - 1)], rows[rows["decided"].dt.year == year])

    closes = pd.read_csv(shared / panel / "prices.csv", dtype={"firm": str}, keep_default_na=False)
    ends = [closes[closes["date"] <= f"{each}-05-31"].groupby("firm")["adj_close"].last() for each in (year, year + 1)]
    gains = (ends[1] / ends[0])[test["entity"]]
    np.testing.assert_allclose(test["y"], gains - gains.mean(), atol=1e-12)

    target = np.concatenate([np.clip(y, *np.quantile(y, [0.01, 0.99])) for _, y in train.groupby("decided")["y"]])
    design, new = (np.column_stack([np.ones(len(part)), part.iloc[:, 4:]]) for part in (train, test))
    expected = new @ np.linalg.lstsq(design, target)[0]
    np.testing.assert_allclose(results.test.predictions["prediction"][-len(test) :], expected, atol=1e-6)
    assert scored["rank_correlation"] == pytest.approx(spearmanr(expected, test["y"]).statistic, abs=1e-4)


@pytest.mark.slow
def test_among_real_resumptions_only_a_planted_bad_print_blocks(shared, desk):
    prices = pd.read_csv(shared / "firms_china/prices.csv", dtype={"firm": str})
    prices.loc[(prices["firm"] == "600000") & (prices["date"] == "2015-05-29"), "adj_close"] /= 1000
    desk.panel((shared / "firms_china/fundamentals.csv").read_text("utf-8"), prices)
    assert "Found: 2015-05-29 (600000)." in desk.failures("prices")["no_bad_prints"]
