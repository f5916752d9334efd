"""A chart's axes: where a value falls, and which values to label."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ebbwatch.report.templating import shown

MOST_STEPS = 6


@dataclass(frozen=True)
class Axis:
    """A range of numbers or of dates. `ticks` maps a value to its text."""

    label: str
    low: Any
    high: Any
    ticks: dict[Any, str]
    log: bool = False

    def place(self, values: ArrayLike) -> np.ndarray:
        """From 0 at the low end to 1 at the high end."""
        if self.log:
            return np.log(np.divide(values, self.low)) / np.log(self.high / self.low)
        at = np.asarray(values, dtype=np.asarray(self.low).dtype)
        return (at - self.low) / (self.high - self.low)

    @classmethod
    def linear(cls, label: str, values: ArrayLike, spec: str = ",g") -> Self:
        """Round numbers that cover the values."""
        finite = np.ma.masked_invalid(np.asarray(values, dtype=float))
        low, high = finite.min(), finite.max()
        span = high - low or abs(high) or 1
        steps = 10 ** np.floor(np.log10(span / MOST_STEPS)) * np.array([1, 2, 5, 10])
        step = steps[steps * MOST_STEPS >= span][0]
        first = np.floor(low / step)
        ticks = np.arange(first, max(np.ceil(high / step), first + 1) + 1) * step + 0
        return cls(label, ticks[0], ticks[-1], {tick: shown(tick, spec) for tick in ticks})

    @classmethod
    def share(cls, label: str) -> Self:
        return cls.linear(label, [0, 1], ".0%")

    @classmethod
    def prices(cls, label: str, values: ArrayLike) -> Self:
        """Logarithmic where prices more than quadruple, so that equal falls look equal."""
        low, high = np.min(values), np.max(values)
        if high < 4 * low:
            return cls.linear(label, values)
        decades = 10 ** np.arange(np.floor(np.log10(low)), np.log10(high))
        ticks = np.outer(decades, [1, 2, 3, 5] if high < 30 * low else [1, 3]).ravel()
        labels = {tick: f"{tick:,.10g}" for tick in ticks if low / 1.15 <= tick <= high * 1.15}
        return cls(f"{label}, log scale", low / 1.15, high * 1.15, labels, log=True)

    @classmethod
    def dates(cls, days: ArrayLike) -> Self:
        """Labels on round years, or on months where the span is short."""
        first, last = pd.DatetimeIndex(days).sort_values()[[0, -1]]
        first, last = first - pd.Timedelta(days=5), last + pd.Timedelta(days=5)
        starts = pd.date_range(first, last, freq="MS")
        step = next((n for n in (1, 3, 6, 12, 24, 60, 120, 240) if len(starts) <= n * (5 if n < 12 else 8)), 600)
        starts = starts[(starts.year * 12 + starts.month - 1) % step == 0]
        ticks = {day.to_datetime64(): f"{day:%Y-%m}" if step < 12 else str(day.year) for day in starts}
        return cls("", first.to_datetime64(), last.to_datetime64(), ticks)
