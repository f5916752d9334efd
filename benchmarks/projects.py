"""Made-up data for each kind of study, at any size."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from ebbwatch.firms.simulation import simulate

LOGISTIC_STUDY = """
data = {{ path = "{name}.csv" }}
sample = {{ end = 2024-12-31 }}
split = {{ refit = "yearly" }}
models.logistic = {{}}
"""


def write_bars(folder: Path, name: str, years: int, seed: int) -> Path:
    """Weekday bars to the end of 2025."""
    draws = np.random.default_rng(seed)
    days = pd.bdate_range(end="2025-12-31", periods=261 * years, name="date")
    moves = 0.012 * draws.standard_t(6, len(days))
    close = 3000 * np.exp(lfilter([1], [1, -0.999], moves))
    width, turnover = 1 + 0.01 * draws.random(len(days)), 1e9 * draws.lognormal(0, 0.2, len(days))
    bars = pd.DataFrame({"high": close * width, "low": close / width, "close": close, "amount": turnover}, days)
    folder.mkdir(parents=True, exist_ok=True)
    bars.round(2).to_csv(folder / f"{name}.csv")
    return folder / f"{name}.csv"


def write_studies(project: Path, count: int) -> Path:
    """Logistic index studies `s0`, `s1`..., each on 20 years of a series of its own."""
    (project / "studies").mkdir(parents=True)
    for number in range(count):
        write_bars(project, name := f"s{number}", 20, seed=number)
        (project / "studies" / f"{name}.toml").write_text(LOGISTIC_STUDY.format(name=name))
    return project


# Each of these writes the data of a study, and returns what `init` is to be given.


def index_data(project: Path, years: int) -> list[object]:
    return ["--data", write_bars(project, "bars", years, seed=years), "--label", "drawdown"]


def risk_data(project: Path, markets: int) -> list[object]:
    for number in range(markets):
        write_bars(project / "markets", f"m{number}", 20, seed=1000 + number)
    return ["--data", project / "markets"]


def firm_data(project: Path, firms: int) -> list[object]:
    project.mkdir(parents=True)
    statements, prices = project / "statements.parquet", project / "prices.parquet"
    for path, frame in zip((statements, prices), simulate(firms, seed=firms), strict=True):
        frame.to_parquet(path)
    return ["--data", statements, "--prices", prices]
