"""What a risk study forecasts: the volatility, drawdown and return of a path of closes."""

import numpy as np
import pandas as pd

from ebbwatch.risk.columns import OUTCOMES

SESSIONS_A_YEAR = 252


def measure_paths(returns: np.ndarray, sessions: np.ndarray | int) -> np.ndarray:
    """The three measures, by paths, from daily returns by steps and paths. After its `sessions`, a path's are zero."""
    price, peak, trough = (np.ones_like(returns[0]) for _ in range(3))
    for step in returns:
        price *= 1 + step
        np.maximum(peak, price, out=peak)
        np.minimum(trough, price / peak, out=trough)
    squares = np.einsum("ij,ij->j", returns, returns) - returns.sum(axis=0) ** 2 / sessions
    return np.stack([np.sqrt(SESSIONS_A_YEAR * squares.clip(0) / (sessions - 1)), 1 - trough, price - 1])


def outcomes_between(market: str, closes: pd.Series, decided: np.ndarray, known: np.ndarray) -> pd.DataFrame:
    """A row of labels for each pair of positions among the closes. Each pair is at least two sessions apart."""
    values, sessions = closes.to_numpy(), known - decided
    steps = np.arange(sessions.max(initial=1) + 1)[:, None]
    paths = values[np.minimum(decided + steps, known)]
    measured = measure_paths(paths[1:] / paths[:-1] - 1, sessions)
    days = {"entity": market, "decided": closes.index[decided], "known": closes.index[known]}
    return pd.DataFrame(days | dict(zip(OUTCOMES, measured, strict=True)))
