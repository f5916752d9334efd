"""From forecasts and their outcomes to each row's losses, for the model and for every rival.

A frame of predictions has the model's packed `quantiles`, and each rival's under its name. Grading replaces the
rivals' with a few numbers, named like `garch.crps.volatility`; the model's are named `model.`.
"""

import numpy as np
import pandas as pd

from ebbwatch.risk import quantiles
from ebbwatch.risk.columns import MEASURES, OUTCOMES
from ebbwatch.risk.rivals import RIVALS

MODEL = "model"


def grade(rows: pd.DataFrame, levels: pd.Series) -> pd.DataFrame:
    """The rows with each forecaster's `crps` and `rank` by measure.

    Its `chance` is that of a drawdown beyond the row's alert `level`. `usual_volatility` is the constant's median.
    """
    outcomes, grades = rows[OUTCOMES].to_numpy(), {"level": levels.to_numpy()}
    for name in (MODEL, *RIVALS):
        forecasts = quantiles.unpack(rows["quantiles" if name == MODEL else name])
        losses, ranks = quantiles.crps(forecasts, outcomes), quantiles.rank(forecasts, outcomes)
        for number, measure in enumerate(MEASURES):
            grades[f"{name}.crps.{measure}"] = losses[:, number].round(8)
            grades[f"{name}.rank.{measure}"] = ranks[:, number]
        grades[f"{name}.chance"] = quantiles.chance_above(forecasts[:, 1], grades["level"]).round(6)
    grades["usual_volatility"] = quantiles.at(quantiles.unpack(rows["constant"])[:, 0], 50).round(6)
    return rows.drop(columns=[*RIVALS, *grades], errors="ignore").join(pd.DataFrame(grades, rows.index))


def covered(ranks: pd.Series) -> float:
    """The share of outcomes between the 5% and the 95% quantile."""
    return float(ranks.between(5, 94).mean())


def breaches(graded: pd.DataFrame, name: str = MODEL) -> pd.Series:
    """Whether each row's return fell below its 5% quantile."""
    return graded[f"{name}.rank.return"] < 5


def histogram(ranks: pd.Series) -> list[int]:
    """How many outcomes fell in each tenth of their forecast distribution."""
    return np.bincount(ranks.astype(int) // 10, minlength=10).tolist()
