"""The commands, study files and Python that the manual shows."""

import re
import shlex
import tomllib
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from typer.main import get_command

import ebbwatch
from ebbwatch.firms.simulation import simulate
from ebbwatch.workspace.project import Cluster
from pipelines.cli import app
from tests.desk import STUDY, make_bars

CHECKOUT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text("utf-8") for path in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]}


def blocks(language, *pages):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [block for page in pages or sorted(PAGES) for block in pattern.findall(PAGES[page])]


def commands(*pages):
    lines = [line.removeprefix("uv run ") for block in blocks("sh", *pages) for line in block.splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("ebbwatch ")]


@pytest.mark.parametrize("words", commands(), ids=" ".join)
def test_every_command_parses(words):
    get_command(app).commands[words[0]].make_context(words[0], words[1:])


@pytest.mark.parametrize("block", blocks("toml"), ids=lambda block: block.partition("\n")[0][:40])
def test_every_study_file_loads(desk, block):
    tables = tomllib.loads(block)
    if "broker" in tables:
        assert Cluster.model_validate(tables).database_url.startswith("postgresql+psycopg2://")
        return
    desk.code(blocks("python", "study-file.md")[0], "my_features")
    desk.study(base={} if "sample" in tables else STUDY, **tables)
    assert set(tables) <= desk.load().settings.model_fields_set


def test_getting_started_and_the_notebook_work_as_written(desk, monkeypatch):
    monkeypatch.chdir(desk.root)
    desk.project.study_file("s").unlink()
    make_bars("2026-11-30").to_csv("prices.csv")
    for words in commands("getting-started.md"):
        if words[0] != "ui":
            reply = desk.say(*words)
            assert reply.status == 0, (words, reply.err)
    names = {}
    for block in blocks("python", "library.md"):
        exec(block, names)
    assert not names["found"].passed
    assert names["results"].forecasts[-1]["month"] == "2026-12"
    assert np.isfinite(names["briers"]).all()


def test_the_own_feature_in_the_manual_passes_the_audit(desk):
    desk.code(blocks("python", "study-file.md")[0], "my_features")
    desk.study(features={"use": ["my_features:skew"]})
    assert desk.ok("check")["passed"]


def test_the_firm_study_starts_as_written(desk, monkeypatch):
    monkeypatch.chdir(desk.root)
    for name, frame in zip(("statements.csv", "prices.csv"), simulate(firms=40, years=8), strict=True):
        frame.to_csv(name, index=False)
    (init,) = [words for words in commands("firms.md") if words[0] == "init"]
    assert desk.ok("check", desk.ok(*init)["study"])["passed"]


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    folder = CHECKOUT if page == "README.md" else CHECKOUT / "docs"
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[page])
    assert [target for target in targets if not (folder / target).exists()] == []


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("errors", "EbbwatchError"),
        ("results", "load"),
        ("splits", "PurgedWalkForward"),
        ("models.estimators", "NetworkClassifier"),
        ("models.estimators", "NetworkRegressor"),
    ],
)
def test_a_name_is_still_where_a_released_manual_showed_it(module, name):
    assert getattr(import_module(f"ebbwatch.{module}"), name) is getattr(ebbwatch, name)
