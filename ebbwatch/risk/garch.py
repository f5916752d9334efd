"""The `garch` rival: GJR-GARCH(1,1) for each market, with paths drawn from its own standardised residuals.

`arch` estimates the parameters. The paths are drawn here, where one set of draws can serve every month of a refit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.linalg import solve_banded

from ebbwatch.risk import quantiles
from ebbwatch.risk.arrays import Arrays
from ebbwatch.risk.columns import SESSIONS
from ebbwatch.risk.forecaster import QuantileForecaster
from ebbwatch.risk.garch_fit import estimate
from ebbwatch.risk.outcomes import measure_paths
from ebbwatch.risk.rivals import by_market, known_to, no_forecasts, within

PATHS = 2_000
_FEWEST_RETURNS, _LONGEST_MONTH, _FIRST_DAYS = 250, 31, 75
# Starting a process and importing `arch` in it takes as long as this many fits.
_WORTH_WORKERS = 100
_DRAWS = np.random.default_rng(0).random((_LONGEST_MONTH, PATHS))


@dataclass(frozen=True, eq=False)
class Garch(QuantileForecaster):
    """It learns from daily returns. A forecast reads those of `returns` up to its own day, and no later one."""

    returns: pd.DataFrame

    def fit(self, rows: pd.DataFrame, folds: Sequence[np.ndarray]) -> Iterator[Arrays]:
        returns, days, markets = rows["return"].to_numpy(), rows["known"].to_numpy(), by_market(rows)
        learned = [within(fold, markets, _FEWEST_RETURNS) for fold in folds]
        samples = [positions for own in learned for positions in own.values()]
        workers = Parallel(-1 if len(samples) >= _WORTH_WORKERS else 1, batch_size=16, max_nbytes=None)
        estimates = iter(workers(delayed(estimate)(returns[positions]) for positions in samples))
        for own in learned:
            yield Arrays(
                {
                    "markets": np.array(list(own), dtype=str),
                    "parameters": np.array([next(estimates) for _ in own]),
                    "learned": np.array([days[positions[[0, -1]]] for positions in own.values()], "datetime64[D]"),
                }
            )

    def quantiles(self, model: Arrays, rows: pd.DataFrame) -> np.ndarray:
        forecasts, decided, sessions = no_forecasts(rows), rows["decided"].to_numpy(), rows[SESSIONS].to_numpy(int)
        for number, market, own in known_to(model, rows):
            first, last = model["learned"][number]
            series, parameters = self._series[market].loc[first:], model["parameters"][number]
            days, shocks = series.index.to_numpy(), series.to_numpy() - parameters[0]
            variance = variances(parameters, shocks)
            residuals = (shocks / np.sqrt(variance[:-1]))[days <= last]
            if len(residuals):
                tomorrow = variance[days.searchsorted(decided[own], side="right")]
                forecasts[own] = simulate(parameters, residuals, tomorrow, sessions[own])
        return forecasts

    @cached_property
    def _series(self) -> dict[str, pd.Series]:
        return dict(iter(self.returns.set_index("known").groupby("entity")["return"]))


def variances(parameters: np.ndarray, shocks: np.ndarray) -> np.ndarray:
    """The variance of each day, given the days before it, and lastly that of the day after them all."""
    _, omega, alpha, gamma, beta = parameters
    news = omega + (alpha + gamma * (shocks < 0)) * shocks**2
    # Each variance less beta times the one before is that day's news: a banded system, solved without a loop.
    bands = np.array([[1.0], [-beta]]).repeat(len(shocks) + 1, axis=1)
    return solve_banded((1, 0), bands, np.r_[np.mean(shocks[:_FIRST_DAYS] ** 2), news]).clip(1e-16)


def simulate(parameters: np.ndarray, residuals: np.ndarray, tomorrow: np.ndarray, sessions: np.ndarray) -> np.ndarray:
    """Months by measures by quantiles, for months that start with the variances `tomorrow`."""
    mean, omega, alpha, gamma, beta = parameters.tolist()
    draws = residuals.astype(np.float32)[(_DRAWS[: sessions.max()] * len(residuals)).astype(int)]
    growth = beta + np.where(draws < 0, np.float32(alpha + gamma), np.float32(alpha)) * draws**2
    returns = np.empty((len(draws), len(tomorrow), PATHS), np.float32)
    variance = tomorrow.astype(np.float32)[:, None]
    for step in range(len(draws)):
        # No price falls by more than all of itself, which a fat residual on a high variance could give.
        returns[step] = np.maximum(mean + np.sqrt(variance) * draws[step], -0.99)
        returns[step, sessions <= step] = 0
        variance = omega + growth[step] * variance
    measured = measure_paths(returns.reshape(len(draws), -1), sessions.astype(np.float32).repeat(PATHS))
    return quantiles.of_sample(measured.reshape(-1, len(tomorrow), PATHS)).swapaxes(0, 1)
