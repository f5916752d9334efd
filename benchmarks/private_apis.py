"""What the private parts of Dagster and Great Expectations save: the same command in new projects, with and without.

    python -m benchmarks.private_apis

They take turns, so that a busy machine slows all alike.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.measuring import row, table
from benchmarks.projects import write_studies

REPEATS = 3
AS_IT_IS = "from pipelines.cli import app; app()"
WITHOUT = {
    "Dagster's own storage": "from pipelines import home; home._history_in = lambda *_: {}",
    "`Batch.validate` for every verdict": """
from data_checks import adapter
adapter.surely_met = lambda frame, expectations: {
    key for key, result in adapter._validate("all", frame, expectations, "BOOLEAN_ONLY").items() if result.success
}""",
}


def seconds_to_run(studies: int, program: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        project = write_studies(Path(folder), studies)
        command = [sys.executable, "-c", program, "run", "--open-test", "--project", project]
        # A worker process would not see what is replaced.
        one_process = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}
        started = time.perf_counter()
        subprocess.run(command, env=one_process, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started


def main() -> None:
    table("Private APIs", "studies", "instead", "ours", "that way", "saved")
    for studies in (1, 40):
        programs = [AS_IT_IS, *(f"{change}; {AS_IT_IS}" for change in WITHOUT.values())]
        turns = [[seconds_to_run(studies, program) for program in programs] for _ in range(REPEATS)]
        ours, *others = map(median, zip(*turns, strict=True))
        for name, theirs in zip(WITHOUT, others, strict=True):
            row(studies, name, f"{ours:.1f} s", f"{theirs:.1f} s", f"{1 - ours / theirs:.0%}")


if __name__ == "__main__":
    main()
