"""What differs between kinds of study once their rows are in the one table shape."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Generic

import numpy as np
import pandas as pd

from ebbwatch.evaluation.study import S
from ebbwatch.models.fitting import Fitted
from ebbwatch.models.kinds import ModelSettings, Target


@dataclass(frozen=True)
class Task(ABC, Generic[S]):
    """`start` is the first month of validation, from which the refits are counted."""

    settings: S
    start: str

    rule: ClassVar[str]

    @abstractmethod
    def lesson(self, table: pd.DataFrame, model: ModelSettings) -> tuple[pd.DataFrame, Target]:
        """The table with `y` as this model learns it."""

    @abstractmethod
    def predict(
        self, table: pd.DataFrame, wanted: np.ndarray, model: ModelSettings, first: Fitted | None = None
    ) -> pd.DataFrame:
        """Walk forward over the `wanted` rows. The result keeps the table's index."""

    @abstractmethod
    def beside_baselines(self, table: pd.DataFrame, predictions: pd.DataFrame, model: ModelSettings) -> pd.DataFrame:
        """The predictions with a column for each baseline's."""

    @abstractmethod
    def standing(self, predictions: pd.DataFrame) -> tuple[float, dict[str, Any]]:
        """A candidate's loss under `rule`, and its row of the leaderboard."""

    @abstractmethod
    def threshold(self, predictions: pd.DataFrame) -> float | None:
        """The alert's threshold, given the validation predictions."""

    @abstractmethod
    def score(self, predictions: pd.DataFrame, threshold: float | None) -> dict[str, Any]:
        """Every score, as JSON."""
