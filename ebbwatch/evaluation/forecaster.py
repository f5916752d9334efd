"""The protocol between a kind of study and its models. A forecast is any number of columns for each row."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

import numpy as np
import pandas as pd


class Model(Protocol):
    """What is fitted on one fold."""

    @property
    def notes(self) -> list[str]:
        """What went less than well, in plain sentences."""

    def to_bytes(self) -> bytes:
        """All that it needs to forecast, with no pickle. The records keep this."""


M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Explanation:
    """What a model learned: `curves` by step, each feature's `importance`, and a sentence on over-fitting."""

    curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    importance: pd.DataFrame = field(default_factory=pd.DataFrame)
    diagnosis: str = ""


class Forecaster(ABC, Generic[M]):
    """A candidate or a rival. Subclasses are frozen dataclasses, whose fields enter the address of a fit."""

    @abstractmethod
    def fit(self, rows: pd.DataFrame, folds: Sequence[np.ndarray]) -> Iterator[M]:
        """One model for each fold of positions in `rows`, in order. Each depends on its own rows alone."""

    @abstractmethod
    def load(self, stored: bytes) -> M:
        """The inverse of a model's `to_bytes`."""

    @abstractmethod
    def forecast(self, model: M, rows: pd.DataFrame) -> pd.DataFrame:
        """Columns of numbers under the rows' index, from their features alone."""

    def explain(self, model: M, rows: pd.DataFrame, learned: np.ndarray, held_out: pd.DataFrame) -> Explanation:
        """Describe the model that was fitted on the positions `learned` in `rows`, by rows that it has not seen."""
        return Explanation()

    def contributions(self, model: M, rows: pd.DataFrame) -> dict[str, float]:
        """What each feature adds to one month's forecast, where that can be said."""
        return {}
