"""The built-in features. To add one, write a function and give it a line in `FAMILIES`.

Each function takes the daily bars' columns, `date` among them, and the position of every month's last bar, and gives
one value a month. For daily rows it is given every position instead. The look-ahead audit calls it again for every
month of the sample, hence NumPy and month ends only.
Volatilities are scaled to a month of 20 sessions, whatever their window.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from ebbwatch.errors import StudyError
from ebbwatch.settings import unknown

SESSIONS_A_MONTH = 20
# On daily rows, a month is this many sessions up to or after the day.
ROLLING_MONTH = 21
LONGEST_WINDOW = 2_500
_FEWEST_FOR_USUAL, _TREND_UNIT = 250, 60


Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Family:
    """A feature for any window. One that is `positive` also comes as a logarithm. One `in_months` counts months."""

    values: Callable[..., np.ndarray | Columns]
    needs: tuple[str, ...] = ("close",)
    positive: bool = False
    shortest: int = 2
    in_months: bool = False
    prefers: tuple[str, ...] = ()


def month_ends(index: pd.DatetimeIndex) -> np.ndarray:
    """The position of each month's last bar, in dates that are sorted."""
    days = np.asarray(index)
    if not len(days):
        return np.empty(0, dtype=np.intp)
    first, last = days[[0, -1]].astype("datetime64[M]")
    bars_before = days.searchsorted(np.arange(first, last + 2).astype(days.dtype))
    return bars_before[1:][bars_before[1:] > bars_before[:-1]] - 1


def _change(values: np.ndarray, lag: int = 1) -> np.ndarray:
    change = np.full(len(values), np.nan)
    change[lag:] = values[lag:] / values[:-lag] - 1
    return change


def _returns(bars: Columns) -> np.ndarray:
    return _change(bars["close"])


def _windows(daily: np.ndarray, ends: np.ndarray, days: int) -> np.ndarray:
    """One row a month: its last `days` values, oldest first, with NaN for days before the first bar."""
    return sliding_window_view(np.concatenate([np.full(days - 1, np.nan), daily]), days)[ends]


def _weighted_mean(daily: np.ndarray, ends: np.ndarray, half_life: int) -> np.ndarray:
    return pd.Series(daily).ewm(halflife=half_life, min_periods=half_life).mean().to_numpy()[ends]


def _weighted_volatility(variance: np.ndarray, ends: np.ndarray, half_life: int) -> np.ndarray:
    return np.sqrt(SESSIONS_A_MONTH * _weighted_mean(variance, ends, half_life))


def _ranges(bars: Columns, in_returns: float) -> np.ndarray:
    """Each day's log(high / low).

    Old files repeat the close as high and low. Such a day counts as `in_returns` times its absolute return.
    """
    high, low = bars["high"], bars["low"]
    return np.where((high > low) & (low > 0), np.log(high / low), in_returns * np.abs(_returns(bars)))


def _momentum(bars: Columns, ends: np.ndarray, months: int) -> np.ndarray:
    return _change(bars["close"][ends], months)


def _realized_volatility(bars: Columns, ends: np.ndarray, days: int) -> np.ndarray:
    return _windows(_returns(bars), ends, days).std(axis=1, ddof=1) * np.sqrt(SESSIONS_A_MONTH)


def _ewm_volatility(bars: Columns, ends: np.ndarray, half_life: int) -> np.ndarray:
    return _weighted_volatility(_returns(bars) ** 2, ends, half_life)


def _downside_volatility(bars: Columns, ends: np.ndarray, half_life: int) -> np.ndarray:
    return _weighted_volatility(np.minimum(_returns(bars), 0) ** 2, ends, half_life)


def _range_volatility(bars: Columns, ends: np.ndarray, half_life: int) -> np.ndarray:
    """Parkinson's estimator: a random walk's squared range averages 4 log 2 times its variance."""
    ratio = np.sqrt(4 * np.log(2))
    return _weighted_volatility((_ranges(bars, ratio) / ratio) ** 2, ends, half_life)


def _average_range(bars: Columns, ends: np.ndarray, half_life: int) -> np.ndarray:
    """A random walk's range averages twice its absolute return."""
    return _weighted_mean(_ranges(bars, 2), ends, half_life)


def _average_move(bars: Columns, ends: np.ndarray, half_life: int) -> np.ndarray:
    return _weighted_mean(np.abs(_returns(bars)), ends, half_life)


def _true_ranges(bars: Columns) -> np.ndarray:
    """Each day's range with the gap from the close before, or twice its absolute return where it has no range."""
    stand_in = 2 * np.abs(_returns(bars))
    if "high" not in bars or "low" not in bars:
        return stand_in
    high, low, before = bars["high"], bars["low"], np.r_[np.nan, bars["close"][:-1]]
    return np.where((high > low) & (low > 0), np.log(np.maximum(high, before) / np.minimum(low, before)), stand_in)


def _true_range(bars: Columns, ends: np.ndarray, half_life: int) -> np.ndarray:
    return _weighted_mean(_true_ranges(bars), ends, half_life)


def _mean_so_far(daily: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return pd.Series(daily).expanding(_FEWEST_FOR_USUAL).mean().to_numpy()[ends]


def _trend(bars: Columns, ends: np.ndarray, half_life: int) -> np.ndarray:
    """The weighted mean return, in units of the average move of the last months."""
    return _weighted_mean(_returns(bars), ends, half_life) / _average_move(bars, ends, _TREND_UNIT)


def _fall_from_peak(bars: Columns, ends: np.ndarray, days: int) -> np.ndarray:
    close = bars["close"]
    return 1 - close[ends] / _windows(close, ends, days).max(axis=1)


def _distance_from_average(bars: Columns, ends: np.ndarray, days: int) -> np.ndarray:
    close = bars["close"]
    return close[ends] / _windows(close, ends, days).mean(axis=1) - 1


def _traded(column: str, bars: Columns, ends: np.ndarray, *, per_session: bool) -> np.ndarray:
    """A month's trading. Vendors write zero for "not recorded", so only positive days count."""
    daily, starts = np.fmax(bars[column], 0), np.r_[0, ends + 1][:-1]
    total = np.add.reduceat(daily, starts)
    total[total == 0] = np.nan
    return total / np.add.reduceat(np.sign(daily), starts) if per_session else total


def _trading_families(column: str) -> dict[str, Family]:
    monthly = partial(_traded, column, per_session=False)
    per_session = partial(_traded, column, per_session=True)
    return {
        f"{column}_growth": Family(lambda *month: _change(monthly(*month)), (column,), in_months=True),
        f"{column}_per_session": Family(per_session, (column,), positive=True, in_months=True),
        f"{column}_per_session_growth": Family(lambda *month: _change(per_session(*month)), (column,), in_months=True),
    }


def _month_of_year(bars: Columns, ends: np.ndarray) -> dict[str, np.ndarray]:
    """A point on a circle, so that December lies next to January."""
    angle = 2 * np.pi * pd.DatetimeIndex(bars["date"][ends]).month.to_numpy() / 12
    return {"month_of_year[sin]": np.sin(angle), "month_of_year[cos]": np.cos(angle)}


def _daily_window(bars: Columns, ends: np.ndarray, days: int) -> dict[str, np.ndarray]:
    lags = _windows(_returns(bars), ends, days).T[::-1]
    channels = {"return": lags, "absolute_return": np.abs(lags)}
    return {f"{name}[t-{lag}]": values[lag] for name, values in channels.items() for lag in range(days)}


# N stands for the window: `d` counts sessions and `m` months.
FAMILIES = {
    "monthly_return": Family(partial(_momentum, months=1), in_months=True),
    "momentum_Nm": Family(_momentum, shortest=1, in_months=True),
    "realized_volatility": Family(partial(_realized_volatility, days=20), positive=True),
    "realized_volatility_Nd": Family(_realized_volatility, positive=True),
    "ewm_volatility_Nd": Family(_ewm_volatility, positive=True),
    "downside_volatility_Nd": Family(_downside_volatility, positive=True),
    "range_volatility_Nd": Family(_range_volatility, ("high", "low", "close"), positive=True),
    "average_range_Nd": Family(_average_range, ("high", "low", "close"), positive=True),
    "average_move_Nd": Family(_average_move, positive=True),
    "true_range_Nd": Family(_true_range, positive=True, shortest=1, prefers=("high", "low")),
    "usual_true_range": Family(
        lambda bars, ends: _mean_so_far(_true_ranges(bars), ends), positive=True, prefers=("high", "low")
    ),
    "usual_move": Family(lambda bars, ends: _mean_so_far(np.abs(_returns(bars)), ends), positive=True),
    "trend_Nd": Family(_trend),
    "trend_size_Nd": Family(lambda *window: np.abs(_trend(*window))),
    "fall_from_peak_Nd": Family(_fall_from_peak),
    "distance_from_average_Nd": Family(_distance_from_average),
    **_trading_families("turnover"),
    **_trading_families("volume"),
    "month_of_year": Family(_month_of_year),
    "daily_window_Nd": Family(_daily_window),
}
_PATTERNS = FAMILIES | {f"log_{name}": family for name, family in FAMILIES.items() if family.positive}
_WINDOW = re.compile(r"(?<=_)[0-9]+(?=[dm]?$)")


def _in_rolling_months(family: Family, bars: Columns, window: list[int]) -> np.ndarray:
    """A value for each day, as if a month ended on it and on every 21st session before it."""
    days = len(bars["date"])
    values = np.full(days, np.nan)
    for first in range(ROLLING_MONTH - 1, min(2 * ROLLING_MONTH - 1, days)):
        ends = np.arange(first, days, ROLLING_MONTH)
        start = first + 1 - ROLLING_MONTH
        values[ends] = family.values(_cut(bars, start, ends[-1] + 1), ends - start, *window)
    return values


def _cut(bars: Columns, start: int, stop: int) -> Columns:
    return {name: column[start:stop] for name, column in bars.items()}


def _ends_when_cut(ends: np.ndarray, stop: int) -> np.ndarray:
    """The last bar before the cut ends its month, whole or not."""
    return np.append(ends[ends < stop - 1], stop - 1)


@dataclass(frozen=True)
class Indicator:
    """One feature of a family: with its window, and at month ends or else `daily`."""

    name: str
    family: Family
    window: list[int]
    daily: bool

    @property
    def needs(self) -> frozenset[str]:
        """The columns of the bars that it reads."""
        return frozenset(self.family.needs)

    @property
    def prefers(self) -> frozenset[str]:
        """Those that it also reads, if the bars have them."""
        return frozenset(self.family.prefers)

    def compute(self, bars: pd.DataFrame) -> pd.Series | pd.DataFrame:
        """This is called like a user's own feature."""
        ends = self._ends(bars)
        values = self._values(self._columns(bars), ends)
        if list(values) == [self.name]:
            return pd.Series(values[self.name], bars.index[ends], name=self.name)
        return pd.DataFrame(np.column_stack(list(values.values())), bars.index[ends], list(values))

    def values(self, bars: pd.DataFrame) -> Columns:
        """The same without their dates, at a fraction of the cost."""
        return self._values(self._columns(bars), self._ends(bars))

    def latest_when_cut(self, bars: pd.DataFrame, stops: Iterable[int]) -> list[dict[str, float]]:
        """For the audit: the last values on the bars before each stop. Making a frame of each cut costs thrice this."""
        columns, ends = self._columns(bars), self._ends(bars)
        on_cut_bars = (self._values(_cut(columns, 0, stop), _ends_when_cut(ends, stop)) for stop in stops)
        return [{name: own[-1] for name, own in values.items()} for values in on_cut_bars]

    def _columns(self, bars: pd.DataFrame) -> Columns:
        read = [*self.needs, *(name for name in self.prefers if name in bars)]
        return {"date": bars.index.to_numpy()} | {name: bars[name].to_numpy(dtype=float) for name in read}

    def _ends(self, bars: pd.DataFrame) -> np.ndarray:
        """The positions of the bars that have a value."""
        return np.arange(len(bars)) if self.daily else month_ends(bars.index)

    def _values(self, bars: Columns, ends: np.ndarray) -> Columns:
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.daily and self.family.in_months:
                values: np.ndarray | Columns = _in_rolling_months(self.family, bars, self.window)
            else:
                values = self.family.values(bars, ends, *self.window)
            if isinstance(values, dict):
                return values
            values = np.log(values) if self.name.startswith("log_") else values
        return {self.name: np.where(np.isfinite(values), values, np.nan)}


def indicator(name: str, *, daily: bool = False) -> Indicator:
    """The built-in feature of that name, such as `momentum_3m`: at month ends, or else `daily`."""
    window = [int(digits) for digits in _WINDOW.findall(name)]
    family = None if "N" in name else _PATTERNS.get(_WINDOW.sub("N", name))
    if family is None:
        names = [pattern.replace("N", str(window[0] if window else 20)) for pattern in _PATTERNS]
        raise StudyError(unknown("feature", name, names))
    if window and not family.shortest <= window[0] <= LONGEST_WINDOW:
        raise StudyError(f"the window of feature {name!r} must be from {family.shortest} to {LONGEST_WINDOW}.")
    return Indicator(name, family, window, daily)
