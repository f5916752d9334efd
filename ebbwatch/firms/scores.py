"""A ranking's scores, by year and overall. Firms within a year move together, so intervals are over years."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ebbwatch.firms.portfolios import portfolio_returns
from ebbwatch.firms.ranks import groups, rank_correlation
from ebbwatch.firms.settings import Portfolio

SPREAD_OF = "spread_of_"


def score(predictions: pd.DataFrame, portfolio: Portfolio) -> dict[str, Any]:
    """Score rows with `decided`, `y`, `prediction` and the linear `twin`'s. The result is plain JSON.

    `expected` is the prediction where that is an abnormal return, and null where it is a class.
    """
    years = pd.DataFrame({day: _year(rows) for day, rows in predictions.groupby("decided")}).T
    years = years.join(portfolio_returns(predictions, portfolio))
    overall = {name: _over_years(values) for name, values in years.drop(columns="firms").items()}
    interval = overall["rank_correlation"]["interval"]
    by_year = years.astype({"firms": int}).astype(object).where(years.notna(), None)
    return {
        "rows": len(predictions),
        "verdict": "skill" if interval and interval[0] > 0 else "no_evidence",
        "overall": overall,
        "years": [{"decided": f"{day:%Y-%m}", **row} for day, row in by_year.to_dict("index").items()],
        "spread_by_members": {
            name.removeprefix(SPREAD_OF): float(column.mean())
            for name, column in predictions.filter(like=SPREAD_OF).items()
        },
    }


def _year(rows: pd.DataFrame) -> dict[str, float]:
    own, twin = rank_correlation(rows, "prediction"), rank_correlation(rows, "twin")
    return {
        "firms": len(rows),
        "rank_correlation": own,
        "twin_rank_correlation": twin,
        "gain_over_twin": own - twin,
        "hit_rate": (groups(rows["prediction"], 2) == groups(rows["y"], 2)).mean(),
        "rmse": np.sqrt(((rows["expected"] - rows["y"]) ** 2).mean()),
        "rmse_of_zero": np.sqrt((rows["y"] ** 2).mean()),
    }


def _over_years(values: pd.Series) -> dict[str, Any]:
    """The `mean`, and Student's 95% `interval` for it."""
    values = values.dropna()
    if len(values) < 2:
        return {"mean": float(values.iloc[0]) if len(values) else None, "interval": None}
    mean, margin = float(values.mean()), float(stdtrit(len(values) - 1, 0.975) * values.sem())
    return {"mean": mean, "interval": [mean - margin, mean + margin]}
