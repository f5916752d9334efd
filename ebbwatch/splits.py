"""Purged splits of the one table shape: `entity`, `decided`, `known`, `y`, then features.

`decided` is the day of a prediction and `known` the day its label is known. Nothing here looks at any
other column, so there is no gap or embargo to set.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from ebbwatch.errors import DataError
from ebbwatch.settings import Settings

KEYS = ["entity", "decided", "known", "y"]
# A column of a daily window, such as `return[t-3]`. The group is its channel.
LAG_COLUMN = re.compile(r"(.+)\[t-\d+\]")
PARTS = ("train", "validation", "test")
Refit = Literal["never", "yearly", "monthly"]


def feature_columns(table: pd.DataFrame) -> list[str]:
    return [column for column in table.columns if column not in KEYS]


def known_by(known: ArrayLike, day: Any, *, same_day: bool) -> np.ndarray:
    """Which labels a model fitted on `day` may learn from. A label with no date is never among them."""
    return np.asarray(known <= day if same_day else known < day)


@dataclass(frozen=True)
class PurgedWalkForward:
    """A scikit-learn splitter: each block of rows from `start` on, and the rows known before that block.

    A block is a calendar year or a month of `decided`, or with `refit="never"` everything from `start`.
    `window` keeps only that many of the latest decision days. `same_day` also admits labels that become
    known on the block's first day.
    """

    decided: ArrayLike
    known: ArrayLike
    start: date | str
    refit: Refit = "yearly"
    window: int | None = None
    same_day: bool = False

    def split(
        self, X: object = None, y: object = None, groups: object = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the positions to fit on and the positions to predict, in time order."""
        decided, known = pd.DatetimeIndex(self.decided), pd.DatetimeIndex(self.known)
        later = np.flatnonzero(decided >= pd.Timestamp(self.start))
        years, months = decided.year[later], decided.month[later]
        blocks = {"never": years * 0, "yearly": years, "monthly": years * 12 + months}[self.refit]
        for block in np.unique(blocks):
            predicted = later[blocks == block]
            usable = known_by(known, decided[predicted].min(), same_day=self.same_day)
            if self.window:
                usable = usable & decided.isin(np.unique(decided[usable])[-self.window :])
            yield np.flatnonzero(usable), predicted

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        return sum(1 for _ in self.split())


class Split(Settings):
    """Where validation and the test begin, as shares of the decision days or as dates."""

    train: float = Field(0.70, gt=0, lt=1)
    validation: float = Field(0.15, gt=0, lt=1)
    validation_start: date | None = None
    test_start: date | None = None
    refit: Refit = "never"
    window: int | None = Field(None, ge=1)

    same_day: ClassVar[bool] = False
    fewest_days: ClassVar[dict[str, int]] = {"train": 36, "validation": 6, "test": 3}

    @model_validator(mode="after")
    def _leave_room_for_each_part(self) -> Self:
        if self.validation_start and self.test_start:
            shares = type(self).model_fields
            if (self.train, self.validation) != (shares["train"].default, shares["validation"].default):
                raise ValueError("give either train and validation, or validation_start and test_start")
            if self.validation_start >= self.test_start:
                raise ValueError("validation_start must be before test_start")
        elif self.validation_start or self.test_start:
            raise ValueError("give both validation_start and test_start")
        elif self.train + self.validation >= 1:
            raise ValueError("train and validation must add up to less than 1, to leave a test")
        return self

    def parts(self, table: pd.DataFrame) -> pd.Series:
        """Each labelled row's part: train, validation, test, or purged where its label crosses a boundary."""
        decided, known = table["decided"], table["known"]
        validation, test = self._first_days(pd.DatetimeIndex(decided.unique()).sort_values())
        belongs = [
            decided >= test,
            (decided >= validation) & known_by(known, test, same_day=self.same_day),
            (decided < validation) & known_by(known, validation, same_day=self.same_day),
        ]
        return pd.Series(np.select(belongs, PARTS[::-1], "purged"), index=table.index, name="part")

    def walk(self, table: pd.DataFrame, start: str) -> PurgedWalkForward:
        """The refits that serve every row from the month `start`, the first of validation."""
        return PurgedWalkForward(table["decided"], table["known"], start, self.refit, self.window, self.same_day)

    def _first_days(self, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
        if days.empty:
            raise DataError(
                "The history is too short: no month has every feature and a label. "
                "Give a longer file or sample, or features with shorter windows."
            )
        if self.validation_start and self.test_start:
            firsts = days.searchsorted(pd.DatetimeIndex([self.validation_start, self.test_start]))
            if firsts[1] == len(days):
                raise DataError(
                    f"split.test_start is {self.test_start}, but the last decision with a known label is "
                    f"on {days[-1]:%Y-%m-%d}. Start the test earlier, or give a longer sample."
                )
            return days[firsts]
        # In binary floating point, 0.7 * 90 is just under 63.
        train, validation = Fraction(str(self.train)), Fraction(str(self.validation))
        return days[[math.floor(share * len(days)) for share in (train, train + validation)]]


def outline(table: pd.DataFrame, parts: pd.Series) -> dict[str, dict[str, Any]]:
    """Each part's first and last decision month and its rows; nothing about its labels."""
    months = table["decided"].dt.to_period("M")
    return {
        part: {"start": str(own.min()), "end": str(own.max()), "rows": len(own)}
        for part in PARTS
        for own in [months[parts == part]]
    }


def development(table: pd.DataFrame, parts: pd.Series) -> pd.DataFrame:
    """The rows whose labels are known by the end of validation: all that may be seen before the test."""
    return table[table["known"] <= table.loc[parts == "validation", "known"].max()]


def one_table(features: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """The rows that have every feature, in time order. `known` and `y` are null until the label is known."""
    columns = feature_columns(features)
    table = features.dropna(subset=columns).merge(labels[KEYS], on=["entity", "decided"], how="left")
    return table[KEYS + columns].sort_values(["decided", "entity"], ignore_index=True)
