"""Timing a command, with the peak memory of all its processes."""

import compileall
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

EBBWATCH = str(Path(sys.executable).with_name("ebbwatch"))

# As an installation does, and Python itself unless PYTHONDONTWRITEBYTECODE is set. The libraries are compiled too.
for package in ("assets", "data_checks", "ebbwatch", "pipelines"):
    compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)


@dataclass(frozen=True, order=True)
class Measure:
    seconds: float
    megabytes: float


def measure(*command: object) -> Measure:
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*map(str, command)], stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.TimeoutExpired):
            if process.wait(0.2):
                raise SystemExit(f"This failed: {command}")
            return Measure(time.perf_counter() - started, peak / 1e6)
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))


def ebbwatch(project: Path, *words: object) -> Measure:
    return measure(EBBWATCH, *words, "--project", project)


def median(measures: list[Measure]) -> Measure:
    return sorted(measures)[len(measures) // 2]


def table(title: str, *headings: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}", flush=True)


def row(*cells: object) -> None:
    shown = (f"{cell.seconds:.1f} s, {cell.megabytes:,.0f} MB" if isinstance(cell, Measure) else cell for cell in cells)
    print(f"| {' | '.join(map(str, shown))} |", flush=True)
