"""The product as users install it. These need uv, Python 3.13 and the network."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.servers.loopback import studies_in

pytestmark = pytest.mark.slow
CHECKOUT = Path(__file__).parents[2]


@pytest.mark.parametrize(("source", "python"), [("wheel", "3.13"), ("git", "3.11")])
def test_an_installed_tool_runs_the_example_and_the_ui_from_anywhere(tmp_path, ui, source, python):
    package = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        subprocess.run(["uv", "build", "--wheel", "--out-dir", tmp_path, CHECKOUT], check=True)
        (package,) = tmp_path.glob("*.whl")
    tools = {"UV_TOOL_DIR": str(tmp_path / "我的 tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    subprocess.run(["uv", "tool", "install", "--python", python, package], env=os.environ | tools, check=True)

    empty, occupied = tmp_path / "空 folder", tmp_path / "occupied"
    empty.mkdir()
    (occupied / "assets").mkdir(parents=True)
    (occupied / "assets" / "__init__.py").write_text("raise ImportError('the user has a package of this name')")
    ebbwatch = tmp_path / "bin" / "ebbwatch"
    for folder in (empty, occupied):
        command = [ebbwatch, "run", "hs300", "hs300_drawdown", "--open-test", "--json"]
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
        assert json.loads(done.stdout.splitlines()[0])["test"]["verdict"] == "no_evidence"
        assert "hs300" in studies_in(ui(folder, [ebbwatch, "ui"]))
