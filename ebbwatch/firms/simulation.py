"""A simulated panel of firms. `python -m ebbwatch.firms.simulation FOLDER` writes the bundled example's files."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

_FIRST_YEAR = 2000
_LEAVING_A_MONTH = 0.002


def simulate(
    firms: int = 300, years: int = 22, signal: float = 0.1, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Statements to each December, published in March, and monthly prices in which they matter from May.

    The planted signal is a yearly return of `signal` times a function of the ratios that is mostly not
    linear: profit pays where debt is low and costs where it is high, and growth is best in moderation.
    """
    draws = np.random.default_rng(seed)
    traits = draws.standard_normal((4, years, firms))
    sizes = 1000 * np.exp(draws.standard_normal(firms))
    months = pd.date_range(f"{_FIRST_YEAR + 1}-04-30", periods=12 * years + 1, freq="ME")
    moves = 0.05 * draws.standard_normal((len(months), 1)) + 0.07 * draws.standard_normal((len(months), firms))
    listed = np.cumsum(draws.random(moves.shape) < _LEAVING_A_MONTH, axis=0) == 0
    # The last April has its statements too, though no prices follow them.
    traits = np.hstack([traits, draws.standard_normal((4, 1, firms))])

    for year in range(1, years + 1):
        traits[:, year] = 0.5 * traits[:, year - 1] + np.sqrt(0.75) * traits[:, year]
    profit, debt, growth, liquidity = traits
    assets = sizes * np.ones((years + 1, 1))
    items = {
        "total_assets": assets,
        "net_income": assets * (0.04 + 0.03 * profit),
        "total_liabilities": assets * (0.5 + 0.1 * debt),
        "revenue": assets * np.cumprod(1.05 + 0.08 * growth, axis=0),
        "current_assets": assets * (0.4 + 0.07 * liquidity),
    }
    edge = signal * (0.25 * profit - 0.8 * profit * np.tanh(debt) - 0.9 * (np.abs(growth) - 0.8))
    moves[1:] += np.repeat(edge[:years], 12, axis=0) / 12

    codes = pd.Index([f"SIM{number:04d}" for number in range(firms)], name="firm")
    period_ends = pd.date_range(f"{_FIRST_YEAR}-12-31", periods=years + 1, freq="YE", name="period_end")
    statements = pd.DataFrame(
        {name: values.ravel().round(1) for name, values in items.items()},
        pd.MultiIndex.from_product([period_ends, codes]),
    )
    closes = pd.Series(
        (100 * np.exp(moves.cumsum(axis=0))).ravel(), pd.MultiIndex.from_product([months.rename("date"), codes])
    )
    prices = closes[listed.ravel()].map("{:.4g}".format).astype(float).reset_index(name="adj_close")
    statements = statements[listed[::12].ravel()].reset_index()
    return statements.assign(published=statements["period_end"] + pd.offsets.MonthEnd(3)), prices


if __name__ == "__main__":
    for name, frame in zip(("statements", "prices"), simulate(), strict=True):
        frame.to_parquet(Path(sys.argv[1]) / f"simulated_{name}.parquet", compression="zstd")
