"""Each feature through each interface: the command line, a launch from the UI, and the library."""

import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.measuring import EBBWATCH, Measure, ebbwatch, measure, median, row, table
from ebbwatch import audit, load, read_bars
from ebbwatch.firms.simulation import simulate
from ebbwatch.live.publishing import write_report
from ebbwatch.market.indicators import indicator
from ebbwatch.workspace.project import BUNDLED, Project
from ebbwatch.workspace.stored_study import StoredStudy
from tests.servers.loopback import ask, free_port, running, ui_is_loaded, wait_for

IMPORTS = (sys.executable, "-c", "import dagster, great_expectations, sklearn.neural_network, pandas")
REPEATS = 5
LAUNCH = """mutation($job: String!) { launchRun(executionParams: {selector: {
    repositoryLocationName: "ebbwatch", repositoryName: "__repository__", jobName: $job},
    runConfigData: {resources: {request: {config: {open_test: true}}}}}) {
    ... on LaunchRunSuccess { run { id } } } }"""
STATUS = "query($id: ID!) { runOrError(runId: $id) { ... on Run { status } } }"
STUDY = """
data = {{ path = "{name}.csv" }}
sample = {{ end = 2024-12-31 }}
split = {{ refit = "yearly" }}
models.logistic = {{}}
"""


def cold(folder: Path) -> None:
    """The bundled study in a new project, in turn with the imports that no such pipeline can avoid."""
    imports, runs = [], []
    for number in range(REPEATS):
        imports.append(measure(*IMPORTS))
        runs.append(ebbwatch(folder / str(number), "run", "hs300", "--open-test"))
    ebbwatch(folder / "0", "check", "hs300_volatility")
    floor, project = median(imports), folder / "0"
    table("The bundled study, cold", "", "time, memory", "times the imports")
    row("the imports alone", floor, "1.00")
    row("`run hs300 --open-test`", median(runs), f"{median(runs).seconds / floor.seconds:.2f}")
    with running([EBBWATCH, "ui", "--project", project, "--port", port := free_port()], folder / "log"):
        wait_for(lambda: ui_is_loaded(f"http://127.0.0.1:{port}"))
        time.sleep(20)
        for job in ("hs300_open_test", "hs300_volatility_open_test"):
            launches = []
            for _ in range(3):
                for part in (".ebbwatch/store", "records"):
                    shutil.rmtree(project / part)
                (project / ".ebbwatch/had-records").unlink()
                launches.append(_launch(f"http://127.0.0.1:{port}", job))
            seconds = float(np.median(launches))
            row(f"the job `{job}`, from the UI", f"{seconds:.1f} s", f"{seconds / floor.seconds:.2f}")


def commands(folder: Path) -> None:
    """Every command on made-up bars of the usual length, and of ten times that."""
    timings: dict[str, list[Measure]] = {}
    for years in (20, 200):
        project = folder / str(years)
        data = _write_bars(project, "bars", years, seed=years)
        steps = {
            "inspect": ["inspect", data],
            "init": ["init", "s", "--data", data, "--label", "drawdown"],
            "check": ["check"],
            "run --open-test": ["run", "--open-test"],
            "run, again": ["run"],
            "refresh": ["refresh"],
            "status": ["status"],
        }
        timings.setdefault("--help", []).append(measure(EBBWATCH, "--help"))
        for name, words in steps.items():
            timings.setdefault(name, []).append(ebbwatch(project, *words))
    table("Commands, in this order", "", "20 years of bars", "200 years")
    for name, own in timings.items():
        row(f"`{name}`", *own)


def library(folder: Path) -> None:
    """Inside one process, with the imports done."""
    timings: dict[str, list[str]] = {}
    for years in (20, 200):
        project = _write_study(folder / str(years), "s", years, seed=years + 1)
        ebbwatch(project, "run", "--open-test")
        for name, work in _library_work(project).items():
            started = time.perf_counter()
            work()
            timings.setdefault(name, []).append(f"{time.perf_counter() - started:.2f} s")
    table("The library", "", "20 years of bars", "200 years")
    for name, own in timings.items():
        row(name, *own)


def desk(folder: Path) -> None:
    """A hundred studies of a hundred series, beside one of them."""
    one, many = folder / "one", folder / "many"
    _write_study(one, "s0", 20, seed=0)
    for number in range(100):
        _write_study(many, f"s{number}", 20, seed=number)
    table("A desk", "", "one study", "100 studies", "ratio")
    for words in (["run", "--open-test"], ["refresh"], ["status"]):
        small, large = ebbwatch(one, *words), ebbwatch(many, *words)
        row(f"`{' '.join(words)}`", small, large, f"{large.seconds / small.seconds:.1f}")
    cells = []
    for project in (one, many):
        started = time.perf_counter()
        with running([EBBWATCH, "ui", "--project", project, "--port", port := free_port()], folder / "log"):
            wait_for(lambda: ui_is_loaded(f"http://127.0.0.1:{port}"), 600)
            loaded = time.perf_counter() - started
            cells.append((loaded, _launch(f"http://127.0.0.1:{port}", "s0_open_test")))
    for name, (small_seconds, large_seconds) in zip(
        ("the UI loads", "a job from the UI"), zip(*cells, strict=True), strict=True
    ):
        row(name, f"{small_seconds:.1f} s", f"{large_seconds:.1f} s", f"{large_seconds / small_seconds:.1f}")


def firms(folder: Path) -> None:
    """The bundled firm study's four models, on simulated panels of a whole market and of ten."""
    table("The firm study, 22 years", "firms", "`run --open-test`", "`refresh`")
    for count in (1_500, 15_000):
        project = folder / str(count)
        for part in ("data", "studies"):
            (project / part).mkdir(parents=True)
        shutil.copy(BUNDLED / "studies/simulated_firms.toml", project / "studies")
        for name, frame in zip(("statements", "prices"), simulate(count, seed=count), strict=True):
            frame.to_parquet(project / "data" / f"simulated_{name}.parquet")
        row(f"{count:,}", ebbwatch(project, "run", "--open-test"), ebbwatch(project, "refresh"))


def _library_work(project: Path) -> dict[str, Callable[[], object]]:
    results = load("s", project)
    bars, features = results.daily_bars, [indicator(name).compute for name in results.study.settings.features.use]
    return {
        "`load` a study's rows": lambda: load("s", project).rows,
        "`read_bars`": lambda: read_bars(project / "s.csv"),
        "`audit` the four standard features": lambda: [audit(feature, bars) for feature in features],
        "score the test": lambda: results.study.task.score(results.test.predictions, 0.5),
        "write the report": lambda: write_report(StoredStudy.load(Project(project), "s")),
    }


def _launch(address: str, job: str) -> float:
    started = time.perf_counter()
    run = ask(address, LAUNCH, job=job)["launchRun"]["run"]["id"]
    while (status := ask(address, STATUS, id=run)["runOrError"]["status"]) != "SUCCESS":
        if status == "FAILURE":
            raise SystemExit(f"The job {job} failed.")
        time.sleep(0.25)
    return time.perf_counter() - started


def _write_bars(project: Path, name: str, years: int, seed: int) -> Path:
    draws = np.random.default_rng(seed)
    days = pd.bdate_range(end="2025-12-31", periods=261 * years, name="date")
    moves = 0.012 * draws.standard_t(6, len(days))
    close = 3000 * np.exp(lfilter([1], [1, -0.999], moves))
    width, turnover = 1 + 0.01 * draws.random(len(days)), 1e9 * draws.lognormal(0, 0.2, len(days))
    bars = pd.DataFrame({"high": close * width, "low": close / width, "close": close, "amount": turnover}, days)
    project.mkdir(exist_ok=True)
    bars.round(2).to_csv(project / f"{name}.csv")
    return project / f"{name}.csv"


def _write_study(project: Path, name: str, years: int, seed: int) -> Path:
    _write_bars(project, name, years, seed)
    (project / "studies").mkdir(exist_ok=True)
    (project / "studies" / f"{name}.toml").write_text(STUDY.format(name=name))
    return project
