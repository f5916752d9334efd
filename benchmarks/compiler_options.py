"""What XLA's option does to the networks: the same fits with it and without it.

python -m benchmarks.compiler_options
"""

import time
from statistics import median
from unittest.mock import patch

import jax
import numpy as np

from benchmarks.measuring import row, table
from benchmarks.networks import COURSE, Work
from ebbwatch.models.fitting import fit
from ebbwatch.models.kinds import LogitNetwork, OlsNetwork
from ebbwatch.models.networks import training

REPEATS = 5
WORK = {
    "164 rows, 4-50-50-1, 500 Adam steps": Work(COURSE, [164], 4),
    "`ols_network`, 4,000 rows, 20 inputs": Work(OlsNetwork(), [4_000], 20, "value"),
    "`logit_network`, the same": Work(LogitNetwork(), [4_000], 20),
}


def fit_and_predict(work: Work) -> tuple[float, np.ndarray]:
    """The CPU seconds of a fit once it is compiled, and its predictions."""
    rows, seconds = work.table(), []
    for _ in range(1 + REPEATS):
        started = time.process_time()
        (model,) = fit(work.settings, rows, [np.arange(len(rows))], work.target)
        seconds.append(time.process_time() - started)
    return median(seconds[1:]), model.predict(rows)


def main() -> None:
    table("XLA's option", "30 members", "CPU with", "without", "largest change in a prediction")
    without_options = jax.jit(training.advance.__wrapped__, static_argnums=0)
    for name, work in WORK.items():
        seconds, predictions = fit_and_predict(work)
        with patch.object(training, "advance", without_options):
            other_seconds, other_predictions = fit_and_predict(work)
        row(name, f"{seconds:.2f} s", f"{other_seconds:.2f} s", f"{np.abs(predictions - other_predictions).max():.2g}")


if __name__ == "__main__":
    main()
