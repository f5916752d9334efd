"""Portfolios sorted on the predictions, equally weighted and held for the year."""

import pandas as pd

from ebbwatch.firms.ranks import groups
from ebbwatch.firms.settings import Portfolio


def quantile_of(predictions: pd.DataFrame, count: int) -> pd.Series:
    """Each firm's portfolio in its year, from 0. Ties are broken by the firm's code, so that each has firms."""
    order = predictions.groupby("decided")["prediction"].rank(method="first")
    return order.groupby(predictions["decided"]).transform(groups, count)


def portfolio_returns(predictions: pd.DataFrame, portfolio: Portfolio) -> pd.DataFrame:
    """By year, the abnormal return after costs of `q1` (the lowest predictions) upward, and of `long_short`.

    A firm that enters costs one trade to buy and one to sell; a firm that stays costs nothing.
    """
    count, rows = portfolio.quantiles, predictions[["entity", "decided", "y"]]
    rows = rows.assign(quantile=quantile_of(predictions, count), year=rows["decided"].dt.year)
    held = pd.MultiIndex.from_frame(rows[["entity", "quantile", "year"]])
    stays = pd.MultiIndex.from_arrays([rows["entity"], rows["quantile"], rows["year"] - 1]).isin(held)
    means = rows.assign(cost=2 * portfolio.trading_cost * ~stays).groupby(["decided", "quantile"])[["y", "cost"]].mean()
    gross, cost = (means[name].unstack().reindex(columns=range(count)).fillna(0) for name in ("y", "cost"))
    returns = (gross - cost).set_axis([f"q{number + 1}" for number in range(count)], axis=1)
    return returns.assign(long_short=gross[count - 1] - gross[0] - cost[count - 1] - cost[0])
