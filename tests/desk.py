"""A project folder to work in, and made-up bars to put in it."""

import json
import shutil
from dataclasses import dataclass
from datetime import UTC
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import time_machine
import tomlkit
from typer.testing import CliRunner

from ebbwatch.live.forecasts import refresh
from ebbwatch.records.gate import Gate
from ebbwatch.results import Results
from ebbwatch.stages import run_in_turn
from ebbwatch.workspace.kinds import load_study
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.stored_study import StoredStudy
from pipelines.cli import app

STUDY = {
    "data": {"path": "bars.csv"},
    "sample": {"end": "2020-12-31"},
    "features": {"use": ["monthly_return", "realized_volatility"]},
    "split": {"validation_start": "2016-01-01", "test_start": "2019-01-01"},
    "models": {"plain": {"kind": "logistic"}},
}


@cache
def _whole_history(seed):
    draws = np.random.default_rng(seed)
    days = pd.bdate_range("2010-01-01", "2029-03-31", name="date")
    mood = pd.Series(draws.standard_normal(len(days))).ewm(halflife=40).mean().shift(1).fillna(0).clip(-0.2, 0.2)
    close = 3000 * np.exp(np.cumsum(0.01 * np.exp(4 * mood.to_numpy()) * draws.standard_normal(len(days))))
    volume = np.round(1e8 * np.exp(0.2 * draws.standard_normal(len(days))))
    spread = 0.002 + 0.01 * draws.random((2, len(days)))
    columns = {"high": close * (1 + spread[0]), "low": close * (1 - spread[1]), "close": close, "volume": volume}
    return pd.DataFrame(columns, days).round(2)


def make_bars(end="2020-12-31", seed=0):
    """Weekday bars from 2010, with clustered volatility. A later end only adds rows."""
    return _whole_history(seed).loc[:end].copy()


def on(day, hour=9):
    """Set the clock, in UTC."""
    return time_machine.travel(pd.Timestamp(day).to_pydatetime().replace(hour=hour, tzinfo=UTC))


@cache
def _project_with_no_runs():
    """Creating Dagster's databases takes far longer than copying them."""
    from pipelines.launch import instance_of  # Not every process that uses a desk needs Dagster.

    folder = TemporaryDirectory()
    instance_of(Project(Path(folder.name))).dispose()
    return folder


@dataclass
class Reply:
    status: int
    out: str
    err: str

    @property
    def json(self):
        (line,) = self.out.splitlines()
        return json.loads(line)


class Desk:
    def __init__(self, root):
        self.root, self.project = root, Project(root)
        self.project.studies.mkdir(parents=True, exist_ok=True)

    def copy(self, root):
        """The project, with none of its runs in Dagster's history."""
        shutil.copytree(self.root, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("dagster"))
        shutil.copytree(Path(_project_with_no_runs().name), root, dirs_exist_ok=True)
        return Desk(root)

    def bars(self, bars, name="bars.csv"):
        bars.to_csv(self.root / name)

    def study(self, name="s", base=STUDY, **tables):
        """Write a study. A table's keys are laid over the base's, except that `models` replaces them."""
        merged = {
            key: base.get(key, {}) | own if isinstance(own, dict) and key != "models" else own
            for key, own in tables.items()
        }
        self.project.study_file(name).write_text(tomlkit.dumps(base | merged), encoding="utf-8")

    def code(self, text, module="mine"):
        (self.project.studies / f"{module}.py").write_text(text, encoding="utf-8")

    def say(self, *words):
        result = CliRunner().invoke(app, [*map(str, words), "--project", str(self.root)], catch_exceptions=False)
        return Reply(result.exit_code, result.stdout, result.stderr)

    def ok(self, *words):
        """The JSON answer of a command that must succeed."""
        reply = self.say(*words, "--json")
        assert reply.status == 0, reply.err
        return reply.json

    def load(self, name="s"):
        return load_study(self.project, name)

    def state(self, name="s"):
        return StoredStudy.load(self.project, name)

    def results(self, name="s"):
        return Results(self.state(name))

    def refresh(self, name="s", accept=None):
        """What `refresh` does to the records, without a Dagster run or its checks: for tests that feed many months."""
        state = self.state(name)
        latest = state.study.build_latest()
        gate = Gate(state.records, state.study, latest.fingerprints)
        return refresh(gate, state.store, state.test, latest, accept)

    def failures(self, stage, name="s"):
        """Run the study up to a stage without Dagster, and that stage's suites: each failed check's message."""
        study, failed = self.load(name), {}
        suites, stages = import_module(f"data_checks.{study.kind}").SUITES[stage], list(study.graph)

        def check(checked, values):
            for suite in suites if checked == stage else ():
                failed.update({each.name: each.message for each in suite.run(values).findings if not each.passed})

        run_in_turn(stages[: stages.index(study.graph[stage]) + 1], study.inputs(), check)
        return failed

    def stored(self, name="s"):
        """The stages that have any output on disk."""
        return {path.parts[-3] for path in self.project.cache.glob(f"store/{name}/*/*/manifest.json")}
