"""Whether an index study's event has happened before its month is out."""

import numpy as np
import pandas as pd

from ebbwatch.index.backtest import SESSIONS_A_YEAR
from ebbwatch.index.settings import Label
from ebbwatch.market.month_so_far import MonthSoFar, drawdown_of, month_so_far

# No month has more sessions than days, whatever the market's week.
_MOST_SESSIONS = 31


def against_label(closes: pd.Series, label: Label) -> MonthSoFar:
    """`closes` start on the day of the latest decision. A loss can be won back, so a return is never settled early."""
    size, values = f"{100 * label.level:g}%", closes.to_numpy()
    if label.kind == "drawdown":
        return month_so_far(closes, f"a drawdown over {size}", happened=drawdown_of(values) > label.level)
    if label.kind == "volatility":
        settled = _least_volatility(values, _MOST_SESSIONS * label.horizon) > label.level
        return month_so_far(closes, f"volatility above {size}", happened=settled)
    return month_so_far(closes, f"a return below {size}", happened=False)


def _least_volatility(closes: np.ndarray, sessions: int) -> float:
    """Over so many sessions in all. Later returns can only add to the squared deviations."""
    returns = closes[1:] / closes[:-1] - 1
    squares = returns.var() * len(returns) if len(returns) else 0.0
    return float(np.sqrt(SESSIONS_A_YEAR * squares / (sessions - 1)))
