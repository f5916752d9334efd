import csv
import shutil
from html.parser import HTMLParser

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from ebbwatch.live.publishing import write_report
from ebbwatch.workspace.project import BUNDLED, Project
from ebbwatch.workspace.stored_study import StoredStudy
from pipelines.cli import app

TITLE = "沪深300 <script>alert(1)</script> & {{ 7 * 7 }}"
REASON = "想再看 <img src=x>"
STUDY = f"""
# From https://analyst:hunter2@example.com/bars.h5?token=hunter2
title = "{TITLE}"
data.path = "hs300.h5"
sample.end = 2024-12-31
features.use = ["log_average_range_5d", "momentum_3m"]
label = {{ kind = "drawdown", level = 0.06 }}
split = {{ validation_start = 2017-01-01, test_start = 2022-01-01 }}
models."=1+1" = {{ kind = "logistic" }}
"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """`first` is run (that report is kept as `sealed`), opened and refreshed; `second` reuses its test."""
    project = Project(tmp_path_factory.mktemp("report"))

    def ebbwatch(*arguments):
        result = CliRunner().invoke(app, [*arguments, "--project", str(project.root)])
        assert result.exit_code == 0, result.output

    project.studies.mkdir()
    shutil.copy(BUNDLED / "data" / "hs300.h5", project.root)
    for name, extra in {"first": "", "second": "alert.threshold = 0.5", "idle": "alert.miss_cost = 2"}.items():
        project.study_file(name).write_text(STUDY + extra, encoding="utf-8")
    ebbwatch("run", "first")
    shutil.copytree(project.reports / "first", project.reports / "sealed")
    ebbwatch("run", "first", "--open-test")
    ebbwatch("refresh", "first")
    ebbwatch("run", "second", "--open-test", "--reuse-test", REASON)
    return project


def test_a_sealed_report_holds_nothing_of_the_test(project):
    folder = project.reports / "sealed"
    text = Page(folder / "report.html").text
    assert "The test is sealed" in text
    assert "flattered" in text
    assert pd.read_csv(folder / "predictions.csv")["known"].max() < "2022"
    for name in ("scores", "worth"):
        assert set(pd.read_csv(folder / f"{name}.csv")["period"]) == {"validation"}


def test_the_page_shows_the_scores_of_the_predictions_it_exports(project):
    folder = project.reports / "first"
    text = Page(folder / "report.html").text
    periods = pd.read_csv(folder / "predictions.csv").groupby("period")
    assert set(periods.groups) == {"validation", "test", "backfilled"}
    for name, rows in periods:
        assert f"AUC {roc_auc_score(rows['y'], rows['probability']):.2f} (95%" in text
        assert f"fired in {rows['alert'].sum()} of {len(rows)} months" in text or name != "test"
    latest = pd.read_csv(folder / "forecasts.csv").iloc[-1]
    assert f"Last forecast, not current {latest['probability']:.0%}" in text
    assert "For 2026-01" in text


@pytest.mark.parametrize("name", ["second/report.html", "index.html"])
def test_users_text_stays_text_and_reuse_is_marked(project, name):
    page = Page(project.reports / name)
    assert TITLE in page.text
    assert f"look number 2 at them. Reason given: {REASON}" in page.text
    assert not page.tags & {"script", "img"}
    assert "hunter2" not in page.text


def test_tables_carry_the_reuse_and_no_formula(project):
    folder = project.reports / "second"
    for name in ("scores", "predictions", "worth"):
        assert pd.read_csv(folder / f"{name}.csv").query("period == 'test'")["caveat"].str.endswith(REASON).all()
    with (folder / "leaderboard.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["candidate"] == "'=1+1"


def test_a_study_that_has_not_run_gets_a_page_and_loses_old_tables(project):
    shutil.copytree(project.reports / "first", project.reports / "idle", dirs_exist_ok=True)
    assert "Not trained" in Page(write_report(StoredStudy.load(project, "idle"))).text
    assert not list((project.reports / "idle").glob("*.csv"))


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on PATH")
def test_in_a_browser_the_page_needs_no_other_file_and_fits_a_phone(project):
    from playwright.sync_api import sync_playwright

    address, requested = (project.reports / "first" / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 844})
        page.on("request", lambda request: requested.append(request.url))
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        cards = page.locator(".cards").bounding_box()
        assert cards["y"] + cards["height"] <= 844
    assert requested == [address]
