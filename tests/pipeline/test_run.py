import json
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ebbwatch.evaluation import point_forecaster
from ebbwatch.results import load
from tests.desk import Desk, make_bars


def test_the_course_study_gives_the_course_table(shared, desk):
    data = {"path": str(shared / "hs300" / "hs300_daily.h5"), "key": "hs300", "calendar": "XSHG"}
    desk.study(base={"data": data, "sample": {"start": "2005-01-01", "end": "2024-12-31"}})
    answer = desk.ok("run", "s", "--open-test")
    assert answer["split"] == {
        "train": {"start": "2005-04", "end": "2018-11", "rows": 164},
        "validation": {"start": "2019-01", "end": "2021-10", "rows": 34},
        "test": {"start": "2021-12", "end": "2024-11", "rows": 36},
    }
    rows, test = desk.results().rows, answer["test"]
    assert rows.groupby("part")["y"].sum()[["train", "validation", "test"]].tolist() == [69, 14, 22]
    assert answer["validation"]["auc"] == pytest.approx(0.343, abs=0.03)
    assert test["auc"] == pytest.approx(0.412, abs=0.03)
    assert test["average_precision"] == pytest.approx(0.566, abs=0.03)
    assert 72 <= test["at_half"]["cost"] <= 77
    assert test["baselines"]["always_alert"]["cost"] == 14
    assert abs(test["cost"] - 14) <= 1
    assert test["verdict"] == "no_evidence"
    assert "did not converge" in " ".join(answer["warnings"])

    refreshed = desk.ok("refresh", "s")
    log = refreshed["forecasts"]
    assert (refreshed["issued"], log[0]["month"], log[-1]["month"]) == (17, "2025-01", "2026-05")
    assert [each["outcome"] is None for each in log] == [False] * 16 + [True]
    assert not any(each["live"] for each in log)
    assert "stale" in " ".join(refreshed["warnings"])
    assert desk.ok("refresh", "s") == refreshed | {"issued": 0}


def test_the_bundled_example_runs_from_an_empty_folder_which_becomes_the_project(tmp_path):
    desk = Desk(tmp_path)
    desk.project.studies.rmdir()
    assert desk.say("run").status == desk.say("run", "mine").status == 2
    reply = desk.say("run", "hs300", "--open-test")
    assert reply.status == 0
    assert "No evidence of skill" in reply.out
    assert "cannot be told from always alerting" in reply.out
    assert sorted(path.name for path in tmp_path.iterdir()) == [".ebbwatch", "data", "records", "reports", "studies"]
    assert desk.project.names() == ["hs300"]
    assert load("hs300", tmp_path).test.scores["verdict"] == "no_evidence"


def test_test_predictions_agree_with_pandas_and_scikit_learn(opened):
    closes = make_bars()["close"]
    monthly = closes.resample("ME").last().pct_change()
    volatility = (closes.pct_change().rolling(20).std() * 20**0.5).resample("ME").last()
    x, y = pd.concat([monthly, volatility], axis=1).dropna(), monthly.shift(-1) < 0
    train = x.loc[:"2015-11"].index
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(x.loc[train].values, y[train])
    predictions = opened.results().test.predictions
    expected = model.predict_proba(x.loc["2019-01":"2020-11"].values)[:, 1]
    np.testing.assert_allclose(predictions["probability"], expected, atol=1e-3)
    assert predictions["y"].tolist() == y["2019-01":"2020-11"].tolist()
    assert predictions["last_outcome"].tolist() == y["2018-12":"2020-10"].tolist()
    assert predictions["trailing_rate"].iloc[0] == pytest.approx(y["2016-01":"2018-12"].mean())
    assert predictions["base_rate"].iloc[-1] == pytest.approx(y[train].mean())


def null_close(bars):
    return bars.assign(close=bars["close"].mask(bars.index == "2013-03-13"))


@pytest.mark.parametrize(
    ("spoil", "tables", "words", "stored"),
    [
        (None, {"data": {"path": "gone.csv"}}, "gone.csv cannot be read", set()),
        (None, {"data": {"path": "bars.h5", "key": "wrong"}}, "'wrong'", set()),
        (None, {"features": {"use": ["turnover_growth"]}}, "no turnover", set()),
        (null_close, {}, "2013-03-13", set()),
        (lambda bars: bars.drop(bars.loc["2014-06"].index), {}, "Found: 2014-06", {"daily_bars"}),
        (lambda bars: bars.loc["2015-01":], {}, "too short", {"daily_bars", "monthly_bars", "features", "labels"}),
    ],
)
def test_bad_data_end_in_a_plain_message_with_nothing_downstream(desk, spoil, tables, words, stored):
    desk.bars(spoil(make_bars()) if spoil else make_bars())
    make_bars().to_hdf(desk.root / "bars.h5", key="bars")
    desk.study(**tables)
    reply = desk.say("run", "s", "--open-test")
    assert reply.status == 1
    assert words in reply.err
    assert len(reply.err.splitlines()) <= 4
    assert desk.stored() == stored
    assert not desk.project.records_file.exists()
    assert words.strip("'") in (desk.root / "reports/s/data_docs/index.html").read_text("utf-8")


def test_data_that_stop_in_mid_month_give_no_label_for_the_month_before(desk):
    desk.bars(make_bars("2020-12-15"))
    answer = desk.ok("run", "s")
    assert answer["split"]["test"]["end"] == "2020-10"
    assert "the sample ends in 2020-12" in answer["warnings"][0]


def test_a_fault_after_the_sample_stops_the_refresh_and_not_the_study(opened):
    bars = make_bars("2021-06-30")
    opened.bars(bars.assign(close=bars["close"].mask(bars.index == "2021-03-03", -1)))
    assert opened.ok("check", "s")["passed"]
    reply = opened.say("refresh", "s")
    assert (reply.status, opened.results().forecasts) == (1, [])
    assert "2021-03-03" in reply.err


def test_an_accepted_day_passes_and_the_report_gives_the_reason(desk):
    desk.bars(null_close(make_bars()))
    desk.study(data={"accept": {"2013-03-13": "a <b>vendor</b> outage"}})
    checks = {check["name"]: check for check in desk.ok("check", "s")["checks"]}
    assert "2013-03-13" in checks["file_reads_cleanly"]["message"]
    assert "2013-03-13: a &lt;b&gt;vendor&lt;/b&gt; outage" in (desk.root / "reports/s/report.html").read_text("utf-8")


def test_ctrl_c_during_a_fit_ends_quietly_and_stores_no_model(desk, monkeypatch):
    monkeypatch.setattr(point_forecaster, "fit", lambda *_: signal.raise_signal(signal.SIGINT))
    reply = desk.say("run", "s")
    assert (reply.status, reply.err.strip()) == (130, "")
    assert "model" not in desk.stored()


def test_a_rerun_fits_nothing_even_after_rows_are_appended(opened, monkeypatch):
    before = opened.results().test.summary()
    monkeypatch.setattr(point_forecaster, "fit", lambda *_: pytest.fail("a model was fitted"))
    opened.bars(make_bars("2021-06-30"))
    assert opened.ok("run", "s", "--open-test")["test"] == before


@pytest.mark.parametrize("tables", [{"models": {"m": {"kind": "mlp", "epochs": 30}}}, {"split": {"refit": "monthly"}}])
def test_nothing_that_a_sealed_run_shows_depends_on_bars_after_validation(desk, tmp_path, tables):
    desk.study(label={"horizon": 2}, alert={"recalibrate": True}, **tables)
    other, bars = desk.copy(tmp_path / "other"), make_bars()
    later = bars.index > "2018-12-31"
    bars[later] = make_bars(seed=1)[later] * (bars / make_bars(seed=1)).loc["2018-12-31", "close"]
    other.bars(bars)
    answers = [each.ok("run", "s") | {"report": None} for each in (desk, other)]
    assert answers[0] == answers[1]
    assert answers[0]["test"] is None
    assert desk.state().output("model") == other.state().output("model") is not None
    assert desk.results().rows["known"].max() == pd.Timestamp("2018-12-31")
    for table in (desk.root / "reports/s").glob("*.csv"):
        assert table.read_bytes() == (other.root / "reports/s" / table.name).read_bytes(), table.name


def test_own_features_and_other_series_are_audited_and_hashed(desk):
    quarters = pd.date_range("2009-09-30", "2020-12-31", freq="QE", name="date")
    ratio = pd.Series(np.random.default_rng(0).normal(15, 2, len(quarters)), quarters, name="pe")
    ratio.to_csv(desk.root / "pe.csv")
    desk.study(series={"pe": {"path": "pe.csv", "lag_days": 45}}, features={"use": ["pe", "mine:cheap"]})
    desk.code("def cheap(bars):\n    print('thinking')\n    return 1 / bars['pe'].shift(0)\n")
    assert desk.ok("check", "s")["passed"]
    seen = desk.results().features.set_index("decided")["pe"]
    assert seen[["2015-04-30", "2015-05-29"]].tolist() == pytest.approx(ratio[["2014-12-31", "2015-03-31"]].tolist())

    (ratio + 1).to_csv(desk.root / "pe.csv")
    assert desk.results().features is None
    desk.code("def cheap(bars):\n    return 1 / bars['pe'].shift(-30)\n")
    reply = desk.say("check", "s", "--json")
    (failed,) = [check for check in reply.json["checks"] if not check["passed"]]
    assert (reply.status, reply.json["passed"], failed["name"]) == (1, False, "no_look_ahead")
    assert "mine:cheap" in failed["message"]


def test_a_feature_that_reads_tomorrow_from_its_own_file_is_caught_as_a_copy(desk):
    desk.study(features={"use": ["mine:oracle"]})
    desk.code(
        f"import pandas as pd\nALL = pd.read_csv({str(desk.root / 'bars.csv')!r}, index_col=0, parse_dates=True)\n"
        "NEXT = ALL.close.resample('ME').last().pct_change().shift(-1)\ndef oracle(bars):\n    return NEXT\n"
    )
    reply = desk.say("run", "s")
    assert reply.status == 1
    assert "no_label_copy" in reply.err


def test_a_feature_that_fails_names_its_line(desk):
    desk.study(features={"use": ["mine:broken"]})
    desk.code("def broken(bars):\n    return bars['clsoe']\n")
    reply = desk.say("run", "s")
    assert reply.status == 2
    assert "mine.py, line 2: KeyError('clsoe')" in reply.err


def test_the_best_candidate_on_validation_alone_meets_the_test(desk):
    desk.study(
        label={"kind": "volatility", "level": 0.17},
        models={"line": {"kind": "logistic", "l2": [1e6, 1.0]}, "rule": {"kind": "perceptron"}},
    )
    answer = desk.ok("run", "s", "--open-test")
    board = desk.results().validation.leaderboard.set_index("candidate")["brier"]
    assert (answer["model"], answer["candidates"]) == (board.idxmin(), 3)
    assert board["line(l2=1.0)"] < board["line(l2=1000000.0)"]
    assert answer["validation"]["brier"] == board.min()


@pytest.mark.slow
def test_a_bad_study_does_not_stop_the_others(desk):
    desk.project.study_file("broken").write_text("[data\n")
    (desk.project.studies / "my study.toml").write_text("")
    done = subprocess.run(
        [sys.executable, "-m", "pipelines", "run", "--json", "--project", desk.root], capture_output=True, text=True
    )
    answers = {answer["study"]: answer for answer in map(json.loads, done.stdout.splitlines())}
    assert done.returncode == 2
    assert "not valid TOML" in answers["broken"]["error"]
    assert "letters, digits and underscores" in answers["my study"]["error"]
    assert answers["s"]["validation"]["rows"] == 35
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("words", [["--help"], ["status"]])
def test_help_and_status_import_neither_dagster_nor_great_expectations(opened, words):
    command = [sys.executable, "-X", "importtime", "-m", "pipelines", *words]
    done = subprocess.run(command, cwd=opened.root, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"dagster", "great_expectations", "jax"}


def test_a_listed_daily_window_is_read_by_a_model_that_has_none_of_its_own(desk):
    desk.study(features={"use": ["daily_window_3d"]})
    desk.ok("run", "s")
    rows = desk.results().rows
    x, train = rows.filter(like="[t-"), rows["part"] == "train"
    expected = make_pipeline(StandardScaler(), LogisticRegression()).fit(x[train], rows["y"][train])
    predictions = desk.results().validation.predictions
    assert x.shape[1] == 6
    for column in ("probability", "logistic"):
        np.testing.assert_allclose(
            predictions[column], expected.predict_proba(x[rows["part"] == "validation"])[:, 1], atol=1e-3
        )


def test_a_window_that_is_added_for_one_candidate_changes_no_other(sealed):
    alone = sealed.results().validation.scores["brier"]
    sealed.study(models={"plain": {"kind": "logistic"}, "cnn": {"members": 1, "epochs": 1, "window": 5}})
    sealed.ok("run", "s")
    assert sealed.results().validation.leaderboard.set_index("candidate")["brier"]["plain"] == pytest.approx(alone)
