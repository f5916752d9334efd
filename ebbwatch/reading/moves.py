"""How prices and volumes move from bar to bar, in logarithms: the measures by which faults are told from events."""

import numpy as np
import pandas as pd

LARGE_REVERSAL = np.log(1.2)
_DAYS_AROUND, _FEWEST_BARS = 11, 21
# In a panic the worst day is seldom over so many times the mean, or the largest, of the moves around it.
_TIMES_THE_MEAN, _TIMES_THE_LARGEST = 5, 2.5


def logarithm(values: pd.Series) -> pd.Series:
    """Missing where a value has none."""
    numbers = values.to_numpy(dtype=float)
    return pd.Series(np.log(np.where((numbers > 0) & (numbers < np.inf), numbers, np.nan)), values.index, copy=False)


def moves(values: pd.Series) -> pd.Series:
    level = logarithm(values)
    return level - level.ffill().shift()


def undone(move: pd.Series) -> pd.Series:
    """Return the size of each move that the next bar takes back, to within a third."""
    return move.abs().where((move + move.shift(-1)).abs() < move.abs() / 3, 0)


def beyond_range(close: pd.Series, high: pd.Series, low: pd.Series) -> pd.Series:
    """Return how far each close lies outside its own bar's range: zero inside it, and missing without one."""
    above, below = logarithm(close / np.maximum(high, low)), logarithm(np.minimum(high, low) / close)
    return np.maximum(above, below).clip(lower=0)


def could_be_real(close: pd.Series, high: pd.Series, low: pd.Series) -> pd.Series:
    """Say for each move whether its bar's own range, or the days around it, bear it out.

    A file of under a month does not show what an ordinary day is like, so there any move could be.
    """
    move = moves(close)
    size = move.abs()
    traded_through = (logarithm(high / low) > size / 2) & (beyond_range(close, high, low) < size / 10)
    # A bad print makes two large moves. They bear out neither each other nor another bad print.
    reversal = undone(move) > LARGE_REVERSAL
    around = size.mask(reversal | reversal.shift(fill_value=False)).rolling(_DAYS_AROUND, center=True, min_periods=1)
    in_a_panic = (_TIMES_THE_MEAN * around.mean() > size) | (_TIMES_THE_LARGEST * around.max() > size)
    return traded_through | in_a_panic | (len(close) < _FEWEST_BARS)


def level_shift(values: pd.Series) -> pd.Series:
    """Return the change between the month before each bar and the month from it on."""
    level = logarithm(values)
    before = level.rolling(20, min_periods=5).median().ffill().shift()
    return level[::-1].rolling(20, min_periods=3).median()[::-1] - before


def above_usual(values: pd.Series) -> pd.Series:
    """Return how far each value lies above those of the month around it."""
    level = logarithm(values)
    return level - level.rolling(21, center=True, min_periods=8).median()
