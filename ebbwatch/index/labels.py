"""Labels: whether the months after a decision went badly."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ebbwatch.index.backtest import SESSIONS_A_YEAR
from ebbwatch.index.settings import Label
from ebbwatch.market.month_so_far import drawdown_of

# Each takes the daily closes from the decision day to the day the label is known, both included.
_EVENTS: dict[str, Callable[[np.ndarray, float], bool]] = {
    "return": lambda closes, level: closes[-1] / closes[0] - 1 < level,
    "drawdown": lambda closes, level: drawdown_of(closes) > level,
    "volatility": lambda closes, level: np.std(closes[1:] / closes[:-1] - 1, ddof=1) * np.sqrt(SESSIONS_A_YEAR) > level,
}


def outcomes(closes: pd.Series, decided: pd.Series, known: pd.Series, label: Label) -> np.ndarray:
    """1.0 where the event happened between each pair of days, else 0.0."""
    values, event = closes.to_numpy(), _EVENTS[label.kind]
    starts, stops = closes.index.searchsorted(decided), closes.index.searchsorted(known, side="right")
    return np.array([event(values[i:j], label.level) for i, j in zip(starts, stops, strict=True)], dtype=float)


def make_labels(closes: pd.Series, month_ends: pd.DatetimeIndex, label: Label) -> pd.DataFrame:
    """`entity`, `decided`, `known` and `y` for each month whose outcome is complete, and for no other.

    An outcome that falls due in a month in which the exchange was shut has no close, and so no label.
    """
    months = month_ends.to_period("M")
    due = months.get_indexer(months + label.horizon)
    days = pd.DataFrame({"decided": month_ends[due >= 0], "known": month_ends[due[due >= 0]]})
    days.insert(0, "entity", "index")
    return days.assign(y=outcomes(closes, days["decided"], days["known"], label))
