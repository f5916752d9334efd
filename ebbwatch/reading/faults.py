"""The faults that daily bars show by themselves, with no study and no calendar. One `Rule` for each."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ebbwatch.findings import Severity, expected_but_found
from ebbwatch.reading.files import some
from ebbwatch.reading.moves import LARGE_REVERSAL, above_usual, beyond_range, could_be_real, level_shift, moves, undone
from ebbwatch.reading.source import ACTIVITY, PRICES

ACCEPT = "If the data are right, name the day in data.accept, with the reason."
_CORRECT = f"Correct the file, or start the sample later. {ACCEPT}"
_INTRADAY_SPIKE = np.log(1.6)  # opens, highs and lows do swing that far back in a panic
_LEAP = np.log(3)
_STRAY_CLOSE = np.log(1.1)
_STRAY_ACTIVITY, _BEYOND_ANY_SURGE = np.log(25), np.log(50)
_STALE_BARS = 10
_NO_FAULTS = pd.Series([], pd.DatetimeIndex([]), dtype="str")
# A close may lie outside its low and high by this factor, since vendors round them differently.
ROUNDING = 1 + 1e-4


@dataclass(frozen=True)
class Rule:
    """What sound bars satisfy. `find` takes the bars and one of `columns`, and says by day what is wrong."""

    name: str
    holds: str
    remedy: str
    severity: Severity
    find: Callable[[pd.DataFrame, str], pd.Series]
    columns: tuple[str, ...] = ("close",)

    def faults(self, bars: pd.DataFrame, among: Collection[str]) -> pd.Series:
        """Return what is wrong on each faulty day, in those of the rule's columns that are `among`."""
        found = [self.find(bars, column) for column in self.columns if column in among and column in bars]
        return one_a_day(found)

    def summary(self, faults: pd.Series) -> str:
        """Name the newest few faults in a sentence."""
        places = [f"{day.date()} ({fault})" for day, fault in faults[::-1].items()]
        return expected_but_found(self.holds, some(places, 3))


def one_a_day(found: list[pd.Series]) -> pd.Series:
    """Join lists of faults, keeping the first fault of each day."""
    if not any(map(len, found)):
        return _NO_FAULTS.copy(deep=False)
    faults = pd.concat([_NO_FAULTS, *found])
    return faults[~faults.index.duplicated()].sort_index()


def say(values: pd.Series, where: pd.Series | np.ndarray, template: str) -> pd.Series:
    """Put the values of the faulty days into words."""
    faulty = np.asarray(where)
    return values[faulty].map(template.format).astype("str") if faulty.any() else one_a_day([])


def _repeated_days(bars: pd.DataFrame, column: str) -> pd.Series:
    return say(bars[column], bars.index.duplicated(), "a duplicate date, with close {:g}")


def _not_daily(bars: pd.DataFrame, column: str) -> pd.Series:
    gap = bars.index.to_series().diff().dt.days
    return say(gap, gap.rolling(4).min() > 4, "{:.0f} days after the bar before")


def _impossible_prices(bars: pd.DataFrame, column: str) -> pd.Series:
    prices = bars[column]
    found = [say(prices, prices.isna() & ~has_no_range(bars), f"{column} is missing")]
    found.append(say(prices, (prices <= 0) | np.isinf(prices), f"{column} is {{:g}}"))
    if column == "high" and "low" in bars:
        found.append(say(prices, prices < bars["low"], "high {:g} is below the low"))
    return one_a_day(found)


def _outside_range(bars: pd.DataFrame, column: str) -> pd.Series:
    return say(bars[column], _is_outside(bars), "close {:g} is outside low and high")


def _shifted_headers(bars: pd.DataFrame, column: str) -> pd.Series:
    """An adjusted close leaves the day's range too, but only misplaced headers also turn it upside down."""
    high, low = day_range(bars)
    if not (upside_down := high < low).any():
        return one_a_day([])
    scrambled = _is_outside(bars) & upside_down
    usual = scrambled.rolling(21, center=True, min_periods=5).mean() > 0.5
    return say(bars[column], scrambled & usual, "high below low, and close {:g} outside them")


def _spikes(bars: pd.DataFrame, column: str) -> pd.Series:
    move = moves(bars[column])
    spike = undone(move) > (LARGE_REVERSAL if column == "close" else _INTRADAY_SPIKE)
    if column == "close" and spike.any():
        spike &= ~could_be_real(bars[column], *day_range(bars))
    leap = (move.abs() > _LEAP) & ~spike.shift(fill_value=False)
    reversals = say(np.expm1(move), spike, f"{column} {{:+.0%}}, reversed the next day")
    strays = [_stray_closes(bars)] if column == "close" else []
    return one_a_day([reversals, say(np.exp(move), leap, f"{column} times {{:.3g}}"), *strays])


def _stray_closes(bars: pd.DataFrame) -> pd.Series:
    """A close that has left its own bar, however wild the day. An adjusted one leaves the bars beside it too."""
    beyond = beyond_range(bars["close"], *day_range(bars))
    if not (beyond > _STRAY_CLOSE).any():
        return one_a_day([])
    beside = np.fmax(beyond.shift(), beyond.shift(-1))
    # Where the close moves little both to the bar and from it, it is the range that is wrong.
    size = moves(bars["close"]).abs()
    stray = (beyond > _STRAY_CLOSE) & (beside < beyond / 2) & (np.fmax(size, size.shift(-1)) > beyond / 2)
    return say(bars["close"], stray, "close {:g} is far outside low and high")


def _rangeless(bars: pd.DataFrame, column: str) -> pd.Series:
    return say(bars[column], has_no_range(bars), "no high or low")


def _large_moves(bars: pd.DataFrame, column: str) -> pd.Series:
    move = moves(bars[column])
    usual = move.abs().rolling(41, center=True, min_periods=10).median()
    change = np.expm1(move)
    return one_a_day(
        [
            say(change, undone(move) > np.maximum(10 * usual, 0.03), "{:+.1%}, reversed the next day"),
            say(change, change.abs() > 0.1, "{:+.1%}"),
        ]
    )


def _repeats(bars: pd.DataFrame, column: str) -> pd.Series:
    prices = bars[bars.columns.intersection(PRICES)].to_numpy()
    has_range = (prices != prices[:, :1]).any(axis=1)
    copied = has_range & np.r_[False, (prices[1:] == prices[:-1]).all(axis=1)][: len(bars)]
    return say(bars[column], copied | (_run_so_far(bars[column]) >= 3), "a stale repeat of {:g}")


def _frozen(bars: pd.DataFrame, column: str) -> pd.Series:
    run = _run_so_far(bars[column])
    return say(bars[column], run >= _STALE_BARS, f"stale at {{:g}} for {_STALE_BARS} bars or more")


def _idle_days(bars: pd.DataFrame, column: str) -> pd.Series:
    idle = bars[column].fillna(0) == 0
    return say(bars[column], idle & (~idle).cummax(), f"zero or missing {column}")


def _unusable_activity(bars: pd.DataFrame, column: str) -> pd.Series:
    values = bars[column]
    idle = values.fillna(0) == 0
    month = bars.index.to_period("M")
    by_month = idle.groupby(month)
    # A month that has only begun is not judged by its first few bars.
    mostly_idle = (by_month.transform("mean") > 0.5) & (by_month.transform("sum") > 3)
    return one_a_day(
        [
            say(values, values < 0, f"negative {column}, {{:g}}"),
            say(values, np.isinf(values), f"infinite {column}"),
            say(
                values, mostly_idle & ~month.duplicated(keep="last"), f"zero or missing {column} for most of the month"
            ),
        ]
    )


def _wrong_units(bars: pd.DataFrame, column: str) -> pd.Series:
    return one_a_day([_unit_jumps(bars, column), _days_in_another_unit(bars, column)])


def _unit_jumps(bars: pd.DataFrame, column: str) -> pd.Series:
    """A change of unit is sudden and lasts. So can a real surge, but that lifts volume and turnover alike."""
    step, shift = moves(bars[column]), level_shift(bars[column])
    jump = (shift.abs() > np.log(7)) & (step / shift > 0.7)
    for other in bars.columns.intersection(ACTIVITY).drop(column):
        jump &= ~(level_shift(bars[other]) / shift > 0.5) | (shift.abs() > _BEYOND_ANY_SURGE)
    return say(np.exp(shift), jump, f"{column} jumps to {{:.3g}} times its level")


def _days_in_another_unit(bars: pd.DataFrame, column: str) -> pd.Series:
    """A short session can be as thin as any, so a low day is wrong only if the other column is ordinary."""
    excess = above_usual(bars[column])
    wrong = excess > _STRAY_ACTIVITY
    for other in bars.columns.intersection(ACTIVITY).drop(column):
        share = above_usual(bars[other]) / excess
        wrong &= ~(share > 0.5) | (excess > _BEYOND_ANY_SURGE)
        wrong |= (excess < -_STRAY_ACTIVITY) & (share < 0.25)
    return say(np.exp(excess), wrong, f"{column} is {{:.3g}} times that of the days around it")


def has_no_range(bars: pd.DataFrame) -> pd.Series:
    """The bars that have a close and neither a high nor a low, in a file with columns for both."""
    if not {"high", "low"} <= {*bars}:
        return pd.Series(False, bars.index)
    return (bars["close"] > 0) & (bars["high"].fillna(0) == 0) & (bars["low"].fillna(0) == 0)


def day_range(bars: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Each day's high and low, where they are prices at all."""
    prices = bars.reindex(columns=["high", "low"]).to_numpy(dtype=float)
    high, low = np.where(prices > 0, prices, np.nan).T
    return pd.Series(high, bars.index), pd.Series(low, bars.index)


def _is_outside(bars: pd.DataFrame) -> pd.Series:
    high, low = day_range(bars)
    return (bars["close"] > np.maximum(high, low) * ROUNDING) | (bars["close"] * ROUNDING < np.minimum(high, low))


def _run_so_far(values: pd.Series) -> pd.Series:
    return values.groupby((values != values.shift()).cumsum().to_numpy()).cumcount() + 1


RULES = (
    Rule(
        "days_unique",
        "Each day has one bar.",
        "Delete the wrong row, or name the day in data.accept to keep its last row.",
        "error",
        _repeated_days,
    ),
    Rule("bars_daily", "The bars are daily.", "Start the sample where they are.", "error", _not_daily),
    Rule(
        "prices_positive",
        "Prices are present, positive and finite.",
        "Correct the file, or name the day in data.accept to leave out a bar with no close.",
        "error",
        _impossible_prices,
        PRICES,
    ),
    Rule(
        "headers_match_prices",
        "The headers match the prices under them.",
        "The header seems shifted: say in data.columns which column holds the close, the high and the low.",
        "error",
        _shifted_headers,
    ),
    Rule("no_spikes", "No price spikes and reverses, or changes its unit.", _CORRECT, "error", _spikes, PRICES),
    Rule("closes_move", "The close does not stand still for two weeks.", _CORRECT, "error", _frozen),
    Rule(
        "activity_usable",
        "Volume and turnover are not negative, and cover most of each month.",
        f"Use features that do not need the column, or start the sample later. {ACCEPT}",
        "error",
        _unusable_activity,
        ACTIVITY,
    ),
    Rule(
        "activity_keeps_unit",
        "Volume and turnover keep their unit.",
        f"Use features that do not need the column, correct the file, or start the sample later. {ACCEPT}",
        "error",
        _wrong_units,
        ACTIVITY,
    ),
    Rule("close_in_range", "Each close lies between its low and its high.", ACCEPT, "warning", _outside_range),
    Rule("ranges_present", "Each bar has a high and a low.", ACCEPT, "warning", _rangeless),
    Rule("moves_ordinary", "Daily moves are of an ordinary size.", ACCEPT, "warning", _large_moves),
    Rule("no_stale_repeats", "No bar repeats the one before.", ACCEPT, "warning", _repeats),
    Rule("activity_positive", "Every bar has traded.", ACCEPT, "warning", _idle_days, ACTIVITY),
)
