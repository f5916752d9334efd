"""Each feature through each interface: the command line, a launch from the UI, and the library."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.measuring import EBBWATCH, Measure, ebbwatch, measure, median, row, table
from benchmarks.projects import firm_data, index_data, risk_data, write_bars, write_studies
from ebbwatch import audit, load, read_bars
from ebbwatch.live.publishing import write_overview, write_report
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.stored_study import StoredStudy
from tests.servers.loopback import ask, free_port, running, ui_is_loaded, wait_for

IMPORTS = (sys.executable, "-c", "import dagster, great_expectations, sklearn.neural_network, pandas")
REPEATS = 5
LAUNCH = """mutation($job: String!, $config: RunConfigData) { launchRun(executionParams: {selector: {
    repositoryLocationName: "ebbwatch", repositoryName: "__repository__", jobName: $job}, runConfigData: $config}) {
    ... on LaunchRunSuccess { run { id } } } }"""
STATUS = "query($id: ID!) { runOrError(runId: $id) { ... on Run { status } } }"
SIZES = {
    "index, 20 years": (index_data, 20),
    "200 years": (index_data, 200),
    "risk, 3 markets": (risk_data, 3),
    "60 markets": (risk_data, 60),
    "1,500 firms": (firm_data, 1_500),
    "15,000 firms": (firm_data, 15_000),
}


def cold(folder: Path) -> None:
    """The bundled study in a new project, in turn with the imports that no such pipeline can avoid."""
    imports, runs = [], []
    for number in range(REPEATS):
        imports.append(measure(*IMPORTS))
        runs.append(ebbwatch(folder / str(number), "run", "hs300", "--open-test"))
    floor, project = median(imports), folder / "0"
    table("The bundled study, cold", "", "time, memory", "times the imports")
    row("the imports alone", floor, "1.00")
    row("`run hs300 --open-test`", median(runs), f"{median(runs).seconds / floor.seconds:.2f}")
    with _ui(project) as address:
        time.sleep(20)
        launches = []
        for _ in range(3):
            for part in (".ebbwatch/store", "records"):
                shutil.rmtree(project / part)
            (project / ".ebbwatch/had-records").unlink()
            launches.append(_launch(address, "hs300_open_test", open_test=True))
    seconds = float(np.median(launches))
    row("the job `hs300_open_test`, from the UI", f"{seconds:.1f} s", f"{seconds / floor.seconds:.2f}")


def desk(folder: Path) -> None:
    """Forty small studies, beside one of them."""
    one, many = write_studies(folder / "one", 1), write_studies(folder / "many", 40)
    table("A desk", "", "one study", "40 studies", "times the imports")
    for words in (["run", "--open-test"], ["refresh"], ["status"]):
        before, small, large = measure(*IMPORTS), ebbwatch(one, *words), ebbwatch(many, *words)
        imports = (before.seconds + measure(*IMPORTS).seconds) / 2
        row(f"`{' '.join(words)}`", small, large, f"{large.seconds / imports:.1f}")
    for project in (one, many):
        started = time.perf_counter()
        with _ui(project):
            print(f"\nThe UI of {project.name} starts in {time.perf_counter() - started:.0f} s.")


def kinds(folder: Path) -> None:
    """Every command, job and page, for a small and a large study of each kind, as `init` writes it."""
    cells: dict[str, list[Measure | str]] = {}
    for number, (write_data, size) in enumerate(SIZES.values()):
        project = folder / str(number)
        for name, cell in _timings(project, write_data(project, size)):
            cells.setdefault(name, []).append(cell)
    table("Each kind of study", "", *SIZES)
    for name, own in cells.items():
        row(name, *own)


def bars(folder: Path) -> None:
    """What needs no project."""
    table("Bars", "", "20 years", "200 years")
    files = [write_bars(folder, str(years), years, seed=years) for years in (20, 200)]
    row("`--help`", measure(EBBWATCH, "--help"), "")
    row("`inspect`", *(ebbwatch(folder, "inspect", file) for file in files))
    frames = [read_bars(file) for file in files]
    row("`read_bars`", *(_seconds(read_bars, file) for file in files))
    row("`audit`", *(_seconds(audit, lambda bars: bars["close"].rolling(20).std(), frame) for frame in frames))


def _timings(project: Path, data: list[object]) -> Iterator[tuple[str, Measure | str]]:
    yield "`init`", ebbwatch(project, "init", "s", *data)
    for command in ("check", "run --open-test", "run", "refresh", "status", "history"):
        yield f"`{command}`", ebbwatch(project, *command.split(), "s")
    with _ui(project) as address:
        yield "the job `refresh`, from the UI", f"{_launch(address, 'refresh', refresh=True):.1f} s"
    load("s", project)
    yield "`load`, with rows and test", _seconds(lambda: ((results := load("s", project)).rows, results.test))
    yield "writing the report", _seconds(write_report, StoredStudy.load(Project(project), "s"))
    yield "writing the desk page", _seconds(write_overview, Project(project))
    yield "`retire`", ebbwatch(project, "retire", "s")


def _seconds(work: Callable[..., object], *arguments: object) -> str:
    started = time.perf_counter()
    work(*arguments)
    return f"{time.perf_counter() - started:.2f} s"


@contextmanager
def _ui(project: Path) -> Iterator[str]:
    address = f"http://127.0.0.1:{(port := free_port())}"
    with running([EBBWATCH, "ui", "--project", project, "--port", port], project / "ui.log"):
        wait_for(lambda: ui_is_loaded(address), 600)
        yield address


def _launch(address: str, job: str, **request: bool) -> float:
    started = time.perf_counter()
    config = {"resources": {"request": {"config": request}}}
    run = ask(address, LAUNCH, job=job, config=config)["launchRun"]["run"]["id"]
    while (status := ask(address, STATUS, id=run)["runOrError"]["status"]) != "SUCCESS":
        if status == "FAILURE":
            raise SystemExit(f"The job {job} failed.")
        time.sleep(0.25)
    return time.perf_counter() - started
