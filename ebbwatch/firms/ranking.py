"""A year's ranking as a list to trade on: weights, and what has changed since the year before."""

import numpy as np
import pandas as pd

from ebbwatch.firms.portfolios import quantile_of
from ebbwatch.firms.settings import Portfolio

_SIDES = {1: "long", -1: "short"}


def ranking(predictions: pd.DataFrame, year_before: pd.DataFrame, portfolio: Portfolio) -> pd.DataFrame:
    """A row for each firm, best first, and then those that were held a year before and are no longer ranked.

    `weight` is the firm's share of the long-short portfolio that is scored: the top quantile sums to 1 and the
    bottom one to -1. `trade` is that less last year's weight as it was set, before prices moved it.
    """
    now, then = _weighted(predictions, portfolio), _weighted(year_before, portfolio)
    gone = then.index[then["weight"] != 0].difference(now.index)
    rows = now.reindex(now.index.append(gone)).fillna({"weight": 0.0, "decided": predictions["decided"].max()})
    rows["previous_rank"] = then["rank"]
    rows["previous_weight"] = then["weight"].reindex(rows.index, fill_value=0.0)
    rows["trade"] = rows["weight"] - rows["previous_weight"]
    sides = zip(np.sign(rows["previous_weight"]), np.sign(rows["weight"]), strict=True)
    rows["change"] = [_change(before, after) for before, after in sides]
    return rows.astype(dict.fromkeys(["rank", "quantile", "previous_rank"], "Int64")).reset_index()


def _weighted(predictions: pd.DataFrame, portfolio: Portfolio) -> pd.DataFrame:
    rows = predictions[["entity", "decided", "prediction", "spread"]]
    rows = rows.assign(quantile=quantile_of(predictions, portfolio.quantiles) + 1)
    rows = rows.sort_values(["quantile", "prediction"], ascending=False, kind="stable", ignore_index=True)
    rows.insert(4, "rank", rows.index + 1)
    side = (rows["quantile"] == portfolio.quantiles).astype(int) - (rows["quantile"] == 1)
    return rows.assign(weight=side / side.groupby(side).transform("size")).set_index("entity")


def _change(before: int, after: int) -> str:
    if after:
        return f"{'stays' if before == after else 'enters'} {_SIDES[after]}"
    return f"leaves {_SIDES[before]}" if before else ""
