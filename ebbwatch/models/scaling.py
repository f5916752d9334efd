"""The columns that a model reads, standardised with its training rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ebbwatch.errors import DataError
from ebbwatch.splits import LAG_COLUMN


@dataclass(frozen=True)
class Layout:
    """A row of inputs: the plain features, then the window day by day, oldest first, channel by channel."""

    plain: tuple[str, ...]
    channels: tuple[str, ...] = ()
    window: int = 0

    @classmethod
    def of(cls, features: list[str], window: int | None, listed_days: int = 0) -> Self:
        """Of the daily columns, the latest `listed_days` are plain features, unless the window takes them in."""
        lags = {name: LAG_COLUMN.fullmatch(name) for name in features}
        plain = tuple(name for name, lag in lags.items() if not lag or (window or 0) <= int(lag[2]) < listed_days)
        channels = tuple(dict.fromkeys(lag[1] for lag in lags.values() if lag)) if window else ()
        layout = cls(plain, channels, window or 0)
        if window and not (channels and set(layout.columns) <= set(features)):
            raise DataError(f"The model reads a window of {window} daily bars, which this study's table lacks.")
        if not layout.columns:
            raise DataError("The model has no feature to read. Name at least one.")
        return layout

    @property
    def columns(self) -> list[str]:
        days = reversed(range(self.window))
        return [*self.plain, *(f"{channel}[t-{lag}]" for lag in days for channel in self.channels)]

    def moments(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each column's centre and scale. A channel's days share theirs, which keeps a window's shape."""
        plain, days = np.hsplit(x, [len(self.plain)])
        centre, scale = moments(plain)
        if not self.channels:
            return centre, scale
        day_centre, day_scale = np.tile(moments(days.reshape(-1, len(self.channels))), self.window)
        return np.append(centre, day_centre), np.append(scale, day_scale)


def moments(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and standard deviation down the rows. What is constant, up to rounding, gets a scale of one."""
    centre, scale = x.mean(axis=0), x.std(axis=0)
    return centre, np.where(scale > 1e-12 * np.abs(centre), scale, 1.0)
