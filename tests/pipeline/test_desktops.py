"""What an analyst's own computer does: files held open, a legacy console, and folders with any name."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from pipelines.launch import instance_of
from tests.desk import make_bars, on


def test_report_files_that_are_open_elsewhere_stop_nothing(opened, monkeypatch, caplog):
    folder, replace = opened.project.reports / "s", Path.replace
    held = {folder / "checks.csv", folder / "data_docs" / "index.html", opened.project.reports / "index.html"}
    before = {path: path.read_bytes() for path in held}

    def as_on_windows(draft, target):
        if target in held:
            raise PermissionError(13, "Access is denied", str(target))
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    opened.bars(make_bars("2021-01-29"))
    with on("2021-02-01"):
        assert opened.ok("refresh", "s")["issued"] == 2
    assert {path: path.read_bytes() for path in held} == before
    assert "2021-02" in (folder / "report.html").read_text("utf-8")
    assert f"{folder / 'checks.csv'} is open in another program" in caplog.text
    assert not list(folder.glob(".*"))


def test_a_chinese_title_is_printed_on_a_cp1252_console(sealed):
    sealed.study(title="沪深300")
    command = [sys.executable, "-m", "pipelines", "status", "s", "--project", sealed.root]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    assert rb"\u6caa\u6df1300" in done.stdout


@pytest.mark.parametrize("name", ["a%20b", "q?x", "[1] #2 $HOME {x} 100%"])
def test_a_project_folder_may_have_any_name(opened, tmp_path, monkeypatch, name):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    desk = opened.copy(tmp_path / "projects" / name)
    with on("2021-01-04"):
        assert desk.ok("refresh", "s")["issued"] == 1
    assert [path.name for path in desk.root.parent.iterdir()] == [name]
    assert (desk.project.cache / "dagster" / "history" / "runs.db").is_file()
    with instance_of(desk.project) as instance:
        assert (instance.get_runs_count(), instance.telemetry_enabled) == (1, False)
