"""What scaling a position by the forecast would have done, beside a constant holding of the same mean size."""

import numpy as np
import pandas as pd

from ebbwatch.risk import quantiles

RULES = ("scaled", "constant")


def monthly_returns(graded: pd.DataFrame) -> pd.DataFrame:
    """For each row, the `size` held and what each rule earned. The rest of the capital earns nothing."""
    forecast = quantiles.at(quantiles.unpack(graded["quantiles"])[:, 0], 50)
    size = np.minimum(1, graded["usual_volatility"] / forecast)
    mean_size = size.groupby(graded["entity"]).transform("mean")
    earned = {"size": size, "scaled": size * graded["y[return]"], "constant": mean_size * graded["y[return]"]}
    return graded[["entity", "known"]].assign(**earned)


def summary(earned: pd.DataFrame) -> pd.DataFrame:
    """By market, its mean `size`, and for each rule the worst month, the deepest drawdown and the Sharpe ratio."""
    market = earned["entity"]
    columns = {"size": earned["size"].groupby(market).mean()}
    for rule in RULES:
        returns, growth = earned[rule].groupby(market), (1 + earned[rule]).groupby(market).cumprod()
        columns[f"{rule}_worst_month"] = returns.min()
        columns[f"{rule}_drawdown"] = (1 - growth / growth.groupby(market).cummax().clip(lower=1)).groupby(market).max()
        columns[f"{rule}_sharpe"] = returns.mean() / returns.std() * np.sqrt(12)
    return pd.DataFrame(columns).rename_axis("market")


def growth(earned: pd.DataFrame) -> pd.DataFrame:
    """One unit, by month, spread evenly over the markets under each rule."""
    month_ends = earned["known"] + pd.offsets.MonthEnd(0)
    return (1 + earned[list(RULES)].groupby(month_ends).mean()).cumprod()
