"""Both of the thesis's networks over every year of a real panel, beside the same updates in scikit-learn.

    python -m benchmarks.panel STATEMENTS PRICES

The time includes importing JAX and compiling. No prediction is scored.
"""

import sys
import tempfile
import time
from pathlib import Path

from joblib import Parallel

from benchmarks.measuring import ebbwatch, row, table
from benchmarks.networks import Work, scikit_learn
from ebbwatch.evaluation.walk_forward import Walk
from ebbwatch.splits import feature_columns
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.stored_study import StoredStudy


def main(project: Path, statements: str, prices: str) -> None:
    ebbwatch(project, "init", "panel", "--data", statements, "--prices", prices)
    ebbwatch(project, "check")
    stored = StoredStudy.load(Project(project), "panel")
    task, rows = stored.study.task, stored.splits.table.rows
    walk = Walk(stored.splits.table, task.split, stored.split.validation.start)
    folds = [len(walk.learned(block)) for block in walk.blocks]
    table(f"{len(folds)} years, {len(rows):,} firm-years", "", "ebbwatch s", "scikit-learn s", "times faster")
    with Parallel(-1, batch_size=1) as workers:
        for name, target in (("ols_network", "value"), ("logit_network", "event")):
            model, started = task.candidates[name], time.perf_counter()
            walk.forecast(task.forecaster(model), rows.index[rows["decided"] >= walk.start], name)
            seconds = time.perf_counter() - started
            work = Work(model, folds, len(feature_columns(rows)), target, sample=2)
            # The first round starts scikit-learn's workers.
            theirs, _ = min(scikit_learn(work, workers) for _ in range(2))
            row(f"`{name}`", f"{seconds:.1f}", f"{theirs:.0f}", f"{theirs / seconds:.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
