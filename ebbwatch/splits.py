"""Purged splits of the one table shape: `entity`, `decided`, `known`, the outcomes, then features.

`decided` is the day of a prediction and `known` the day its outcomes are known. The outcome is `y`; several are
`y[NAME]`. Splitting looks only at the two dates, so there is no gap or embargo to set.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from ebbwatch.errors import DataError
from ebbwatch.settings import Day, Settings

# A column of a daily window, such as `return[t-3]`. The groups are its channel and its lag.
LAG_COLUMN = re.compile(r"(.+)\[t-(\d+)\]")
PARTS = ("train", "validation", "test")
RefitRule = Literal["never", "yearly", "monthly"]
_BLOCK_NAMES = {"never": "all", "yearly": "%Y", "monthly": "%Y-%m"}


def is_outcome(column: str) -> bool:
    return column == "y" or column.startswith("y[")


def is_feature(column: str) -> bool:
    return column not in ("entity", "decided", "known") and not is_outcome(column)


def outcome_columns(rows: pd.DataFrame) -> list[str]:
    return list(filter(is_outcome, rows.columns))


def feature_columns(rows: pd.DataFrame) -> list[str]:
    return list(filter(is_feature, rows.columns))


def without_features(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[["entity", "decided", "known", *outcome_columns(rows)]]


def one_table(features: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """The rows that have every feature, in time order. `known` and the outcomes are null until they are known."""
    columns, labels = feature_columns(features), without_features(labels)
    rows = features.dropna(subset=columns).merge(labels, on=["entity", "decided"], how="left")
    return rows[[*labels.columns, *columns]].sort_values(["decided", "entity"], ignore_index=True)


@dataclass(frozen=True)
class Table:
    """The `rows` that are predicted and scored. Models learn from those too, unless there are `learning_rows`.

    `returns` has each entity's daily `return`, `decided` and `known` on its own day, for a rival that reads the series.
    """

    rows: pd.DataFrame
    learning_rows: pd.DataFrame | None = None
    returns: pd.DataFrame | None = None

    @property
    def learning(self) -> pd.DataFrame:
        return self.rows if self.learning_rows is None else self.learning_rows

    def where(self, keep: Callable[[pd.DataFrame], pd.Series]) -> "Table":
        """The rows of every sort for which `keep` holds, under the labels that they had."""
        return self.each(lambda rows: rows.loc[keep])

    def each(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> "Table":
        return Table(*(None if rows is None else change(rows) for rows in vars(self).values()))


def known_by(known: ArrayLike, day: Any, *, same_day: bool) -> np.ndarray:
    """Which labels a model fitted on `day` may learn from. A label with no date is never among them."""
    return np.asarray(known <= day if same_day else known < day)


def refit_blocks(decided: ArrayLike, start: date | str, refit: RefitRule) -> dict[str, np.ndarray]:
    """The positions from `start` on that share a model, in time order, under a name such as "2021"."""
    days = pd.DatetimeIndex(decided)
    later = np.flatnonzero(days >= pd.Timestamp(start))
    codes, distinct = pd.factorize(days[later])
    names = distinct.strftime(_BLOCK_NAMES[refit]).to_numpy(dtype=str)[codes]
    return {str(name): later[names == name] for name in np.unique(names)}


def learnable(decided: ArrayLike, known: ArrayLike, day: Any, window: int | None, *, same_day: bool) -> np.ndarray:
    """The positions that a model fitted on `day` learns from: of the latest `window` decision days, or of all."""
    days, usable = pd.DatetimeIndex(decided), known_by(pd.DatetimeIndex(known), day, same_day=same_day)
    if window:
        usable = usable & days.isin(np.unique(days[usable])[-window:])
    return np.flatnonzero(usable)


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
    refit: RefitRule = "yearly"
    window: int | None = None
    same_day: bool = False

    def split(
        self, X: object = None, y: object = None, groups: object = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the positions to fit on and the positions to predict, in time order."""
        for predicted in refit_blocks(self.decided, self.start, self.refit).values():
            first_day = pd.DatetimeIndex(self.decided)[predicted].min()
            yield learnable(self.decided, self.known, first_day, self.window, same_day=self.same_day), predicted

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        return sum(1 for _ in self.split())


class Split(Settings):
    """Where validation and the test begin, as shares of the decision days or as dates."""

    train: float = Field(0.70, gt=0, lt=1)
    validation: float = Field(0.15, gt=0, lt=1)
    validation_start: Day | None = None
    test_start: Day | None = None
    refit: RefitRule = "never"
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

    def learnable(self, rows: pd.DataFrame, day: pd.Timestamp) -> np.ndarray:
        """The positions of the rows that a refit on `day` learns from."""
        return learnable(rows["decided"], rows["known"], day, self.window, same_day=self.same_day)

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


@dataclass(frozen=True)
class Part:
    """A part's first and last decision month, and its number of rows."""

    start: str
    end: str
    rows: int


@dataclass(frozen=True)
class Outline:
    """Where each part of a split lies; nothing about its outcomes."""

    train: Part
    validation: Part
    test: Part

    @classmethod
    def of(cls, rows: pd.DataFrame, parts: pd.Series) -> Self:
        months = rows["decided"].dt.to_period("M")
        by_part = (months[parts == part] for part in PARTS)
        return cls(*(Part(str(own.min()), str(own.max()), len(own)) for own in by_part))
