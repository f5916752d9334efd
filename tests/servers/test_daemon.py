import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.desk import make_bars
from tests.servers.loopback import runs_in, studies_in, ui_is_loaded, wait_for


@pytest.mark.slow
def test_the_daemon_turns_a_new_file_into_a_forecast_and_the_ui_finds_a_new_study(opened, ui):
    opened.ok("refresh", "s")
    (opened.root / "assets").mkdir()
    (opened.root / "assets" / "__init__.py").write_text("raise ImportError('the user has a package of this name')")
    address = ui(opened.root)
    assert runs_in(address)[-1] == ("refresh", "SUCCESS")

    opened.bars(make_bars("2021-01-29"))
    wait_for(lambda: len(opened.results().forecasts) == 2)
    assert [each["month"] for each in opened.results().forecasts] == ["2021-01", "2021-02"]

    opened.study("added")
    wait_for(lambda: "added" in (ui_is_loaded(address) or ()))
    assert studies_in(address) == {"s", "added"}

    (server,) = [each for each in psutil.Process().children() if "ui" in each.cmdline()]
    processes = [server, *server.children(recursive=True)]
    server.terminate()
    assert psutil.wait_procs(processes[:2], timeout=90)[1] == []
    assert not ui_is_loaded(address)


def test_the_checkouts_workspace_and_instance_load(tmp_path, monkeypatch):
    for name in ("workspace.yaml", "dagster.yaml"):
        shutil.copy(Path(__file__).parents[2] / name, tmp_path)
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    command = [sys.executable, "-m", "dagster", "definitions", "validate", "-w", "workspace.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "ebbwatch-examples/studies/hs300.toml").exists()
