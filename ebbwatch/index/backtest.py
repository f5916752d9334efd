"""A backtest of the alert: holding the index, against going to cash while it is on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

SESSIONS_A_YEAR = 252


@dataclass(frozen=True)
class Backtest:
    """`growth`: one unit, by day, under `hold` and `follow`. `summary`: one row for each of the two."""

    growth: pd.DataFrame
    summary: pd.DataFrame


def backtest(close: pd.Series, alerts: pd.Series, trading_cost: float) -> Backtest:
    """Follow `alerts`, by decision day, through the daily closes to the end of the month after the last one.

    An alert is known after its day's close, so the trade is at the next session's close and the position
    earns from the session after that. Both start invested. Cash earns nothing, and dividends are left out.
    """
    last_day = (alerts.index[-1].to_period("M") + 1).end_time
    close = close.loc[alerts.index[0] : last_day]
    wanted = 1 - alerts.astype(float).reindex(close.index, method="ffill")
    held = pd.DataFrame({"hold": 1.0, "follow": wanted.shift(fill_value=1.0)})
    trades = held.diff().abs().iloc[1:]
    close, held = close.iloc[1:], held.iloc[1:]
    earned = held.shift().mul(close.pct_change(), axis=0).fillna(0)
    growth = ((1 + earned) * (1 - trading_cost * trades)).cumprod()
    years = (close.index[-1] - close.index[0]).days / 365.25
    summary = {
        "total_return": growth.iloc[-1] - 1,
        "annual_return": growth.iloc[-1] ** (1 / years) - 1,
        "volatility": growth.pct_change().std() * np.sqrt(SESSIONS_A_YEAR),
        "largest_drawdown": (1 - growth / growth.cummax().clip(lower=1)).max(),
        "time_in_market": held.iloc[:-1].mean(),
        "trades": trades.sum().astype(int),
    }
    return Backtest(growth, pd.DataFrame(summary))
