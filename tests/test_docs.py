"""The commands, study files and Python that the manual shows."""

import json
import re
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import import_module

import numpy as np
import pytest
from typer.main import get_command
from typer.testing import CliRunner

import ebbwatch
from ebbwatch.firms.simulation import simulate
from ebbwatch.workspace.project import Cluster
from pipelines.cli import app
from tests.desk import STUDY, make_bars, on
from tests.manual import (
    MARKETS,
    PAGES,
    PATHS,
    assert_prints_the_readmes_sample,
    blocks,
    commands,
    current_markets,
    shell_lines,
    write_markets,
)


def typed(words):
    """What a command prints when it is run in the current folder, with nothing added."""
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, (words, result.stderr)
    return result.stdout


@pytest.fixture
def receiver():
    """The address of a webhook on loopback, and the messages that it has been sent."""
    messages = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", messages
        server.shutdown()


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


def test_the_readme_shows_what_its_first_command_prints(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_prints_the_readmes_sample(typed(commands("README.md")[0]))


def test_getting_started_leads_to_the_desk_page_and_a_test_message(tmp_path, monkeypatch, receiver):
    """All but its last command, `ebbwatch ui`, which tests/servers/test_install.py starts."""
    address, messages = receiver
    monkeypatch.chdir(tmp_path)
    *lines, last = shell_lines("getting-started.md")
    assert last == ["ebbwatch", "ui"]
    with on("2026-12-02"):
        write_markets(tmp_path)
        for program, *words in lines:
            if program == "export":
                monkeypatch.setenv(words[0].removesuffix("=ADDRESS"), address)
            else:
                assert program == "ebbwatch"
                typed(words)
    assert current_markets(tmp_path) == set(MARKETS)
    assert [message["event"] for message in messages] == ["test"]

    names = {"ebbwatch": ebbwatch}
    (example,) = [block for block in blocks("python", "library.md") if '"desk"' in block]
    exec(example, names)
    assert names["latest"]["month"].to_dict() == dict.fromkeys(MARKETS, "2026-12")
    assert set(names["quantiles"]["part"]) == {"validation", "test"}
    assert set(names["desk"].daily_bars["market"]) == set(names["desk"].rows["entity"]) == set(MARKETS)
    assert {"y[volatility]", "y[drawdown]", "y[return]"} <= set(names["desk"].rows)


@pytest.mark.slow
def test_the_index_study_and_the_notebook_work_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_bars("2026-11-30").to_csv("prices.csv")
    for words in commands("study-file.md"):
        typed(words)
    names = {}
    for block in blocks("python", "library.md"):
        if '"desk"' not in block:
            exec(block, names)
    assert not names["found"].passed
    assert names["results"].forecasts[-1]["month"] == "2026-12"
    assert np.isfinite(names["briers"]).all()


def test_the_notebook_page_lists_every_attribute_of_the_results():
    attributes = [name for name in vars(ebbwatch.Results) if not name.startswith("_")]
    assert [name for name in attributes if f"`{name}`" not in PAGES["library.md"]] == []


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


def anchors(path):
    headings = re.findall(r"^#+ (.+)$", PAGES[path.name], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_to_a_file_and_a_heading(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = PATHS[page].parent / (file or page)
        assert target.exists()
        assert not heading or heading in anchors(target)


def test_the_readme_links_every_page():
    assert [page for page in PAGES if page != "README.md" and f"{page})" not in PAGES["README.md"]] == []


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
