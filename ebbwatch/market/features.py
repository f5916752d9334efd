"""From daily bars to one value a month, or a day, for each feature."""

import traceback
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ebbwatch.errors import StaleInput, StudyError
from ebbwatch.market import own_features
from ebbwatch.market.indicators import Columns, Indicator, indicator
from ebbwatch.market.series_features import series_feature, series_of
from ebbwatch.reading.source import BAR_COLUMNS
from ebbwatch.stages import External

_LONGEST_CARRY = pd.Timedelta(days=45)


@dataclass(frozen=True)
class Feature:
    """A function from daily bars to values by date. A month's value is the last one dated in it."""

    name: str
    compute: Callable[[pd.DataFrame], Any]
    built_in: Indicator | None = None

    def on_arrays(self, bars: pd.DataFrame) -> Indicator | None:
        """A built-in feature's quicker form. If a column is lacking there is none, and `compute` says so."""
        return self.built_in if self.built_in and self.built_in.needs <= set(bars) else None

    def by_month(self, bars: pd.DataFrame) -> pd.DataFrame:
        """The value in each month that has one, a column for each that the feature gives."""
        columns, days, values = self._dated(bars)
        months, dated = pd.DatetimeIndex(days).to_period("M"), pd.DataFrame(values, columns=columns)
        return dated.set_axis(months) if months.is_unique else dated.groupby(months).last()

    def by_day(self, bars: pd.DataFrame) -> pd.DataFrame:
        """The value on each bar's day: the last one that is dated by then, unless that is over a month old."""
        return pd.DataFrame(self.columns_by_day(bars), bars.index)

    def columns_by_day(self, bars: pd.DataFrame) -> Columns:
        """The same, as arrays by name."""
        if (built_in := self.on_arrays(bars)) and built_in.daily:
            return built_in.values(bars)
        columns, days, values = self._dated(bars)
        wanted = bars.index.to_numpy()
        if not np.array_equal(days, wanted):
            dated = pd.DataFrame(values, days).groupby(level=0).last()
            values = dated.reindex(bars.index, method="ffill", tolerance=_LONGEST_CARRY).to_numpy()
        return dict(zip(columns, values.T, strict=True))

    def latest(self, bars: pd.DataFrame) -> dict[str, float]:
        """The values in the bars' last month alone, at a fraction of the cost of `by_month`."""
        columns, days, values = self._dated(bars)
        month = np.datetime64(bars.index[-1], "M")
        rows = values[slice(*days.searchsorted(np.array([month, month + 1], dtype=days.dtype)))]
        return {
            column: present[-1]
            for column, own in zip(columns, rows.T, strict=True)
            if (present := own[~np.isnan(own)]).size
        }

    def _dated(self, bars: pd.DataFrame) -> tuple[list[str], np.ndarray, np.ndarray]:
        result = self._call(bars)
        index = result.index.to_timestamp() if isinstance(result.index, pd.PeriodIndex) else result.index
        if not isinstance(index, pd.DatetimeIndex):
            raise StudyError(f"The feature {self.name} must return its values indexed by date, as the bars are.")
        try:
            values = result.to_numpy(dtype=float, na_value=np.nan)
        except (TypeError, ValueError):
            raise StudyError(f"The feature {self.name} must return numbers.") from None
        if isinstance(result, pd.Series):
            columns, values = [self.name], values[:, None]
        else:
            columns = [f"{self.name}.{column}" if ":" in self.name else column for column in result]
            if len(set(columns)) < len(columns):
                twice = Counter(columns).most_common(1)[0][0]
                raise StudyError(f"The feature {self.name} gives two columns named {twice}. Rename one.")
        days = (index.tz_localize(None) if index.tz else index).to_numpy()
        order = slice(None) if index.is_monotonic_increasing else np.argsort(days, kind="stable")
        return columns, days[order], values[order]

    def _call(self, bars: pd.DataFrame) -> pd.Series | pd.DataFrame:
        try:
            # A shallow copy is enough: pandas copies on write.
            result = self.compute(bars.copy(deep=False))
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = f"{frames[1].filename}, line {frames[1].lineno}" if len(frames) > 1 else "its call"
            raise StudyError(
                f"The feature {self.name} fails at {place}: {error!r}\n"
                f"It was given the bars up to {bars.index[-1]:%Y-%m-%d}, with the columns {', '.join(bars)}."
            ) from None
        if not isinstance(result, pd.Series | pd.DataFrame):
            raise StudyError(f"The feature {self.name} must return a Series, not {type(result).__name__}.")
        return result


class FeatureSet(External):
    """A study's features by name: built in, other `series` taken as they are, and the user's own.

    Those are in `folder`, and `code` is their source.
    """

    def __init__(self, names: Sequence[str], series: Collection[str], code: dict[str, str], folder: Path) -> None:
        self.names, self.series, self.code, self.folder = names, series, code, folder
        self.own = [name for name in names if ":" in name]
        self.of_series = [name for name in names if series_of(name)]
        self.built_in = [name for name in names if name not in (*series, *self.own, *self.of_series)]

    @property
    def identity(self) -> object:
        return [self.names, sorted(self.series), self.code]

    @contextmanager
    def imported(self, *, daily: bool = False) -> Iterator[list[Feature]]:
        with own_features.imported(self.own, self.folder) as functions:
            functions |= {name: itemgetter(name) for name in self.series}
            built_in = {name: indicator(name, daily=daily) for name in self.built_in}
            functions |= {name: each.compute for name, each in built_in.items()}
            functions |= {name: series_feature(name, self.series, daily=daily) for name in self.of_series}
            yield [Feature(name, functions[name], built_in.get(name)) for name in self.names]
        if own_features.source_of(self.own, self.folder) != self.code:
            raise StaleInput("The features' code was edited while it ran. Run again.")

    def columns_used(self, present: Collection[str]) -> frozenset[str]:
        """The bar columns whose faults would reach a result."""
        needed = [each.needs | (each.prefers & set(present)) for each in map(indicator, self.built_in)]
        named = own_features.words_in(self.code) & set(BAR_COLUMNS) & set(present)
        return frozenset({"close"}.union(named, *needed))

    def series_used(self) -> list[str]:
        """The other series that are listed as features, or that the user's code names."""
        named = {*own_features.words_in(self.code), *map(series_of, self.of_series)}
        return [name for name in self.series if name in self.names or name in named]


def make_features(features: list[Feature], bars: pd.DataFrame, month_ends: pd.DatetimeIndex) -> pd.DataFrame:
    """`entity`, `decided` and every feature, for each month end."""
    months = month_ends.to_period("M")
    values = pd.concat([feature.by_month(bars).reindex(months) for feature in features], axis=1)
    keys = pd.DataFrame({"entity": "index", "decided": month_ends})
    return keys.join(values.loc[:, ~values.columns.duplicated()].reset_index(drop=True))
