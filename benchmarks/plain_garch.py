"""What a risk manager would write with `arch` alone: GARCH forecasts, and nothing else.

    python benchmarks/plain_garch.py PROJECT STUDY

For each market of a risk study, on every core, it refits GJR-GARCH each year and draws 10,000 paths at each month's
end from the start of validation on.
"""

import sys
import tomllib
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from arch import arch_model
from joblib import Parallel, delayed

LEVELS = np.arange(1, 100) / 100


def forecast(path: Path, start: str, first_decision: str, end: str) -> dict[pd.Timestamp, np.ndarray]:
    warnings.simplefilter("ignore")
    returns = 100 * pd.read_csv(path, index_col="date", parse_dates=True)["close"].loc[start:end].pct_change().dropna()
    month_ends = returns.index[~returns.index.to_period("M").duplicated(keep="last")]
    decisions, forecasts = month_ends[month_ends >= first_decision][:-1], {}
    for days in decisions.groupby(decisions.year).values():
        learned = returns[returns.index < days[0]]
        if len(learned) < 750:
            continue
        parameters = arch_model(learned, p=1, o=1, q=1).fit(disp="off").params
        for day in days:
            model = arch_model(returns[:day], p=1, o=1, q=1).fix(parameters)
            paths = model.forecast(horizon=21, method="bootstrap", simulations=10_000).simulations.values[-1] / 100
            prices = np.cumprod(1 + paths, axis=1)
            drawdown = (1 - prices / np.maximum.accumulate(prices, axis=1).clip(1)).max(axis=1)
            forecasts[day] = np.quantile([paths.std(axis=1, ddof=1) * 252**0.5, drawdown, prices[:, -1] - 1], LEVELS, 1)
    return forecasts


if __name__ == "__main__":
    project = Path(sys.argv[1])
    study = tomllib.loads((project / "studies" / f"{sys.argv[2]}.toml").read_text())
    dates = [str(day) for day in (study["sample"]["start"], study["split"]["validation_start"], study["sample"]["end"])]
    made = Parallel(-1)(delayed(forecast)(project / market["path"], *dates) for market in study["markets"].values())
    print(sum(map(len, made)), "forecasts")
