"""The product as users install it. These need uv, Python 3.13 and the network."""

import os
import subprocess

import pytest

from tests.manual import CHECKOUT, MARKETS, assert_prints_the_readmes_sample, commands, current_markets, write_markets
from tests.servers.loopback import studies_in

pytestmark = pytest.mark.slow


def install(folder, source, python):
    """Return the installed command. A git URL gives the last commit, and a wheel the working tree."""
    package = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        subprocess.run(["uv", "build", "--wheel", "--out-dir", folder, CHECKOUT], check=True)
        (package,) = folder.glob("*.whl")
    tools = {"UV_TOOL_DIR": str(folder / "我的 tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    subprocess.run(["uv", "tool", "install", "--python", python, package], env=os.environ | tools, check=True)
    return folder / "bin" / "ebbwatch"


def output_of(command, folder):
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True, encoding="utf-8").stdout


@pytest.mark.parametrize(("source", "python"), [("wheel", "3.13"), ("git", "3.11")])
def test_the_readmes_commands_work_outside_the_checkout(tmp_path, ui, source, python):
    ebbwatch, folder = install(tmp_path, source, python), tmp_path / "空 folder"
    example, *own_study, serve = commands("README.md")

    folder.mkdir()
    assert_prints_the_readmes_sample(output_of([ebbwatch, *example], folder))

    # From here on, the user has a package with the name of one of ours.
    (folder / "assets").mkdir()
    (folder / "assets" / "__init__.py").write_text("raise ImportError('the user has a package of this name')")
    write_markets(folder)
    for words in own_study:
        output_of([ebbwatch, *words], folder)
    assert current_markets(folder) == set(MARKETS)

    # Several studies run in processes of their own.
    assert len(output_of([ebbwatch, "run", "hs300_drawdown", "hs300_volatility", "--json"], folder).splitlines()) == 2
    assert {"hs300", "desk"} <= studies_in(ui(folder, [ebbwatch, *serve]))
