"""The network engine beside scikit-learn doing the same fits, both on every core.

    python benchmarks/networks.py [WORDS]

WORDS keeps the rows whose description contains them. ebbwatch runs each row in a fresh process.
scikit-learn's workers are started beforehand and its imports are not timed; it runs the stated sample of
the fits, spread evenly over the folds, and its time is scaled up to all of them.
"""

import json
import multiprocessing
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib.resources import files
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from sklearn.neural_network import MLPClassifier, MLPRegressor

from ebbwatch.models.fitting import fit
from ebbwatch.models.kinds import LogitNetwork, Network, OlsNetwork, Target

COURSE = Network(hidden=(50, 50), activation="relu", learning_rate=0.001, l2=0.0001, epochs=500)
MOMENTUM = Network(hidden=(11,), optimiser="momentum", batch_size=30, updates=10_000, check_every=200)
WIDE = Network(members=4, hidden=(128, 128), activation="relu", learning_rate=0.001, batch_size=250, epochs=10)
PANEL = [4_000 + 4_000 * year // 13 for year in range(14)]
MONTHS = list(range(80, 210))

STUDY = """
data = {{ path = "hs300.h5", calendar = "XSHG" }}
sample = {{ end = 2024-12-31 }}
features = {{ use = ["monthly_return", "momentum_3m", "realized_volatility", "volume_growth"] }}
split = {{ validation_start = 2013-01-01, test_start = 2023-12-01, refit = "monthly" }}
[models.network]
{model}
"""


@dataclass(frozen=True)
class Work:
    """`rows` has each fold's number of rows, and `sample` is scikit-learn's number of fits to a core."""

    settings: Network | OlsNetwork | LogitNetwork
    rows: list[int]
    inputs: int
    target: Target = "event"
    sample: int = 4

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        random = np.random.default_rng(0)
        x = random.normal(size=(max(self.rows), self.inputs))
        y = (x[:, 0] * x[:, 1] + random.normal(size=len(x))) / np.sqrt(2)
        return x, y if self.target == "value" else y > 0

    def table(self) -> pd.DataFrame:
        x, y = self.data()
        keys = pd.DataFrame({"entity": "", "decided": range(len(y)), "known": range(len(y)), "y": y})
        return keys.join(pd.DataFrame(x).add_prefix("x"))


def engine(work: Work) -> tuple[float, float]:
    """Seconds to fit once compiled, and the seconds more that the first time took, JAX's import included."""
    table = work.table()

    def seconds() -> float:
        started = time.perf_counter()
        list(fit(work.settings, table, [np.arange(rows) for rows in work.rows], work.target))
        return time.perf_counter() - started

    first, second = seconds(), seconds()
    compiled = second if second > 2 else float(np.median([second, seconds(), seconds()]))
    return compiled, first - compiled


def command(work: Work) -> tuple[float, None]:
    """Seconds for a whole `ebbwatch run` in a new project: start-up, checks, compiling and the report too."""
    given = {"kind": "network"} | work.settings.model_dump(exclude_defaults=True)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(str(files("ebbwatch") / "examples/data/hs300.h5"), folder)
        Path(folder, "studies").mkdir()
        model = "\n".join(f"{key} = {json.dumps(value)}" for key, value in given.items())
        Path(folder, "studies/monthly.toml").write_text(STUDY.format(model=model))
        started = time.perf_counter()
        run = [str(Path(sys.executable).with_name("ebbwatch")), "run", "--json", "--project", folder]
        split = json.loads(subprocess.run(run, check=True, stdout=subprocess.PIPE).stdout)["split"]
        seconds = time.perf_counter() - started
    if (split["train"]["rows"], split["validation"]["rows"]) != (work.rows[0], len(work.rows)):
        raise SystemExit(f"The study's folds are not those given to scikit-learn: {split}")
    return seconds, None


def scikit_learn(work: Work, workers: Parallel) -> tuple[float, int]:
    """Seconds for all the fits, and how many were run. Momentum stands in for extended delta-bar-delta."""
    count = work.sample * cpu_count()
    rows = [work.rows[int((number + 0.5) * len(work.rows) / count)] for number in range(count)]
    x, y = work.data()
    started = time.perf_counter()
    workers(delayed(fit_one)(work, x[:size], y[:size], seed) for seed, size in enumerate(rows))
    return (time.perf_counter() - started) * work.settings.members * len(work.rows) / count, count


def fit_one(work: Work, x: np.ndarray, y: np.ndarray, seed: int) -> None:
    settings = work.settings
    batch = min(settings.batch_size, len(y))
    epochs = settings.epochs or round((settings.updates or 0) / ceil(len(y) / batch))
    model = (MLPRegressor if work.target == "value" else MLPClassifier)(
        hidden_layer_sizes=settings.widths(work.inputs, 1),
        activation=settings.activation,
        solver="adam" if settings.optimiser == "adam" else "sgd",
        learning_rate_init=min(settings.learning_rate, 0.01),
        momentum=settings.momentum,
        nesterovs_momentum=False,
        alpha=settings.l2 * batch / len(y),
        batch_size=batch,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(x, y)


Runner = Callable[[Work], tuple[float, float | None]]


def with_peak(runner: Runner, work: Work) -> tuple[float, float | None, float]:
    """A runner's result, and the peak megabytes of the process that fitted."""
    times = runner(work)
    who = resource.RUSAGE_CHILDREN if runner is command else resource.RUSAGE_SELF
    return *times, resource.getrusage(who).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


ROWS: dict[str, tuple[Runner, Work]] = {
    "30 seeds, 164 rows, 4-50-50-1, 500 Adam steps": (engine, Work(COURSE, [164], 4, sample=15)),
    "30 seeds, 3,000 rows, 20-11-1, 10,000 updates of 30": (engine, Work(MOMENTUM, [3_000], 20, "value", 2)),
    "`ebbwatch run`, cold, 130 monthly refits of the default network": (command, Work(Network(), MONTHS, 4, sample=15)),
    "`ebbwatch run`, cold, 130 monthly refits of 4-50-50-1": (command, Work(COURSE, MONTHS, 4, sample=10)),
    "`ols_network`, 14 folds of 4,000 to 8,000 rows, 20 inputs": (engine, Work(OlsNetwork(), PANEL, 20, "value", 2)),
    "`logit_network`, the same": (engine, Work(LogitNetwork(), PANEL, 20, sample=2)),
    "small: 30 seeds, 50 rows, 3-8-1, 400 Adam steps": (engine, Work(Network(), [50], 3, sample=15)),
    "large: 4 seeds, 50,000 rows, 40-128-128-1, 2,000 updates of 250": (engine, Work(WIDE, [50_000], 40, sample=1)),
}


def main(words: str) -> None:
    print("| work | ebbwatch s | compiling s | peak MB | scikit-learn s | its sample | times faster |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with Parallel(-1, batch_size=1) as workers:
        scikit_learn(Work(Network(), [50], 3), workers)
        for name, (runner, work) in ROWS.items():
            if words not in name:
                continue
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                seconds, compiling, peak = process.submit(with_peak, runner, work).result()
            theirs, sample = scikit_learn(work, workers)
            print(
                f"| {name} | {seconds:.2f} | {'included' if compiling is None else f'{compiling:.1f}'} "
                f"| {peak:.0f} | {theirs:.1f} | {sample} of {work.settings.members * len(work.rows):,} "
                f"| {theirs / seconds:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]))
