import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.desk import make_bars
from tests.servers.loopback import ask, runs_in, studies_in, ui_is_loaded, wait_for


def the_ui_process():
    (server,) = [each for each in psutil.Process().children() if "ui" in each.cmdline()]
    return server


def sensors_are_running(address):
    query = '{ instance { daemonHealth { daemonStatus(daemonType: "SENSOR") { healthy } } } }'
    return ask(address, query)["instance"]["daemonHealth"]["daemonStatus"]["healthy"]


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

    server = the_ui_process()
    processes = [server, *server.children(recursive=True)]
    server.terminate()
    assert psutil.wait_procs(processes, timeout=90)[1] == []
    assert not ui_is_loaded(address)


@pytest.mark.slow
@pytest.mark.parametrize("ctrl_c", [True, False])
def test_a_signal_stops_every_process_and_nothing_is_warned_of(desk, ui, tmp_path, ctrl_c):
    address = ui(desk.root)
    wait_for(lambda: sensors_are_running(address))
    server = the_ui_process()
    processes = [server, *server.children(recursive=True)]
    if ctrl_c:  # which a terminal sends to all of them
        for process in processes:
            process.send_signal(signal.SIGINT)
    else:
        server.terminate()
    assert server.wait(60) == 0
    assert psutil.wait_procs(processes[1:], timeout=30)[1] == []
    assert not re.search("warning|traceback", (tmp_path / "ui.log").read_text(), re.IGNORECASE)


@pytest.mark.slow
def test_the_ui_closes_and_says_so_if_the_daemon_dies(desk, ui, tmp_path):
    address = ui(desk.root)
    wait_for(lambda: sensors_are_running(address))
    server = the_ui_process()
    (daemon,) = [each for each in server.children() if "dagster-daemon" in " ".join(each.cmdline())]
    daemon.kill()
    assert server.wait(60) == 1
    assert "Dagster's daemon stopped" in (tmp_path / "ui.log").read_text()
    assert not ui_is_loaded(address)


def test_the_checkouts_workspace_and_instance_load(tmp_path, monkeypatch):
    for name in ("workspace.yaml", "dagster.yaml"):
        shutil.copy(Path(__file__).parents[2] / name, tmp_path)
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    command = [sys.executable, "-m", "dagster", "definitions", "validate", "-w", "workspace.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "studies/hs300.toml").exists()
