"""What `pipelines.history` saves: the same command in new projects, with it and with Dagster's own event log.

    python -m benchmarks.event_log

The two take turns, so that a busy machine slows both alike.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.measuring import row, table
from tests.desk import Desk, make_bars

REPEATS = 3
WITH_OURS = "from pipelines.cli import app; app()"
WITH_DAGSTERS = f"from pipelines import home; home._history_in = lambda *_: {{}}; {WITH_OURS}"


class Seconds(NamedTuple):
    cpu: float
    elapsed: float


def run_studies(studies: int, program: str) -> Seconds:
    with tempfile.TemporaryDirectory() as folder:
        desk = Desk(Path(folder))
        for number in range(studies):
            desk.bars(make_bars(seed=number), f"s{number}.csv")
            desk.study(f"s{number}", data={"path": f"s{number}.csv"})
        command = [sys.executable, "-c", program, "run", "--open-test", "--project", folder]
        # A worker process would not see the replaced event log.
        one_process = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}
        cpu_before, started = children_cpu_seconds(), time.perf_counter()
        subprocess.run(command, env=one_process, stdout=subprocess.DEVNULL, check=True)
        return Seconds(children_cpu_seconds() - cpu_before, time.perf_counter() - started)


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(ours: list[float], dagsters: list[float]) -> list[str]:
    return [f"{median(ours):.1f} s", f"{median(dagsters):.1f} s", f"{1 - median(ours) / median(dagsters):.0%}"]


def main() -> None:
    table("The event log", "studies", "CPU, ours", "Dagster's", "saved", "elapsed, ours", "Dagster's", "saved")
    for studies in (1, 10):
        ours, dagsters = [], []
        for _ in range(REPEATS):
            ours.append(run_studies(studies, WITH_OURS))
            dagsters.append(run_studies(studies, WITH_DAGSTERS))
        cpu = compare([run.cpu for run in ours], [run.cpu for run in dagsters])
        elapsed = compare([run.elapsed for run in ours], [run.elapsed for run in dagsters])
        row(studies, *cpu, *elapsed)


if __name__ == "__main__":
    main()
