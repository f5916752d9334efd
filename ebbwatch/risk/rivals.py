"""The simple rivals: a constant, the market's own recent months, and a HAR regression. GARCH has its own file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ebbwatch.risk import quantiles, regression
from ebbwatch.risk.arrays import Arrays
from ebbwatch.risk.columns import HAR_INPUTS, MEASURES, OUTCOMES, SESSIONS
from ebbwatch.risk.forecaster import QuantileForecaster

RIVALS = {
    "constant": "a constant",
    "trailing": "the last 36 months",
    "har": "HAR",
    "garch": "GJR-GARCH",
}
TRAILING_MONTHS = 36

# Plain least squares for the levels, but for a penalty that keeps it solvable; and one width for all months.
_HAR_PENALTIES = regression.Penalties(1e-6, 1e-6, 1e12)


def no_forecasts(rows: pd.DataFrame) -> np.ndarray:
    return np.full((len(rows), len(MEASURES), len(quantiles.LEVELS)), np.nan)


def by_market(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    """The positions of each market's rows."""
    return rows.groupby("entity").indices


def within(fold: np.ndarray, markets: dict[str, np.ndarray], fewest: int) -> dict[str, np.ndarray]:
    """The positions of a fold by market, for the markets that have enough."""
    own = {market: positions[np.isin(positions, fold, kind="table")] for market, positions in markets.items()}
    return {market: positions for market, positions in own.items() if len(positions) >= fewest}


def known_to(model: Arrays, rows: pd.DataFrame) -> Iterator[tuple[int, str, np.ndarray]]:
    """For each of the rows' markets that a model has learned: its number there, its name and its positions."""
    numbers = {market: number for number, market in enumerate(model["markets"].tolist())}
    return ((numbers[market], market, own) for market, own in by_market(rows).items() if market in numbers)


@dataclass(frozen=True)
class Constant(QuantileForecaster):
    """The quantiles of all the training rows, in units of each market's mean. A return's unit is its volatility."""

    def fit(self, rows: pd.DataFrame, folds: Sequence[np.ndarray]) -> Iterator[Arrays]:
        outcomes, markets = rows[OUTCOMES].to_numpy(), by_market(rows)
        for fold in folds:
            own = {market: outcomes[positions] for market, positions in within(fold, markets, 1).items()}
            units = np.array([values.mean(axis=0)[[0, 1, 0]] for values in own.values()]).clip(1e-12)
            pooled = np.vstack([values / unit for values, unit in zip(own.values(), units, strict=True)])
            yield Arrays({"markets": np.array(list(own)), "units": units, "shape": quantiles.of_sample(pooled.T)})

    def quantiles(self, model: Arrays, rows: pd.DataFrame) -> np.ndarray:
        forecasts = no_forecasts(rows)
        for number, _, own in known_to(model, rows):
            forecasts[own] = model["units"][number][:, None] * model["shape"]
        return forecasts


@dataclass(frozen=True)
class Har(QuantileForecaster):
    """For each market, a regression on short, medium and long averages of its absolute returns."""

    def fit(self, rows: pd.DataFrame, folds: Sequence[np.ndarray]) -> Iterator[Arrays]:
        x, outcomes, markets = rows[list(HAR_INPUTS)].to_numpy(), rows[OUTCOMES].to_numpy(), by_market(rows)
        for fold in folds:
            own = within(fold, markets, TRAILING_MONTHS)
            fits = [regression.fit(x[positions], outcomes[positions], _HAR_PENALTIES) for positions in own.values()]
            stacked = {name: np.array([fit[name] for fit in fits]) for name in (fits[0] if fits else ())}
            yield Arrays({"markets": np.array(list(own), dtype=str), **stacked})

    def quantiles(self, model: Arrays, rows: pd.DataFrame) -> np.ndarray:
        forecasts, x, sessions = no_forecasts(rows), rows[list(HAR_INPUTS)].to_numpy(), rows[SESSIONS].to_numpy()
        for number, _, own in known_to(model, rows):
            fit = {name: stacked[number] for name, stacked in model.named.items()}
            forecasts[own] = regression.predict(fit, x[own], sessions[own])
        return forecasts


def trailing(table: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """The quantiles of each market's last 36 monthly outcomes in `table` that are known on the day of each row."""
    labelled = table.dropna(subset="known")
    known, outcomes, earlier = labelled["known"].to_numpy(), labelled[OUTCOMES].to_numpy(), by_market(labelled)
    forecasts, decided = no_forecasts(rows), rows["decided"].to_numpy()
    for market, own in by_market(rows).items():
        past = earlier.get(market, own[:0])
        stops = known[past].searchsorted(decided[own], side="right")
        enough = stops >= TRAILING_MONTHS
        windows = past[stops[enough, None] + np.arange(-TRAILING_MONTHS, 0)]
        forecasts[own[enough]] = quantiles.of_sample(outcomes[windows].swapaxes(1, 2))
    return forecasts
