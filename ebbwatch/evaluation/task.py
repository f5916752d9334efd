"""What differs between kinds of study once their rows are in the one table shape."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Generic

import pandas as pd

from ebbwatch.evaluation.forecaster import Forecaster
from ebbwatch.evaluation.walk_forward import Walk
from ebbwatch.models.kinds import ModelSettings
from ebbwatch.scoring.scores import ForecastSummary, ScoresT, Verdict
from ebbwatch.splits import Split


@dataclass(frozen=True)
class Task(ABC, Generic[ScoresT]):
    """How a study predicts and is judged. Its fields are the settings that it may read, and enter its address."""

    split: Split
    candidates: dict[str, ModelSettings]

    rule: ClassVar[str]
    """How a candidate is chosen, in words."""

    @abstractmethod
    def forecaster(self, candidate: ModelSettings) -> Forecaster[Any]: ...

    def predict(self, walk: Walk, wanted: pd.Index, candidate: ModelSettings) -> pd.DataFrame:
        """The candidate's forecasts of the wanted rows, under their labels."""
        return walk.forecast(self.forecaster(candidate), wanted)

    @property
    def predicts_from_past_rows(self) -> bool:
        """Whether `predict` reads earlier rows too, and not only the model and the row itself."""
        return False

    @abstractmethod
    def beside_rivals(self, walk: Walk, predictions: pd.DataFrame, candidate: ModelSettings) -> pd.DataFrame:
        """The predictions with columns for those of the simple rivals."""

    def condensed(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """What is worth keeping of predictions beside their rivals', once every outcome is known."""
        return predictions

    def scorable(self, forecasts: pd.DataFrame) -> pd.DataFrame:
        """Those of the recorded forecasts, whose outcomes are known, that count towards a score."""
        return forecasts

    @abstractmethod
    def validation_loss(self, predictions: pd.DataFrame) -> tuple[float, dict[str, float]]:
        """A candidate's loss under `rule`, and the figures for its row of the leaderboard."""

    def threshold(self, predictions: pd.DataFrame) -> float | None:
        """The alert's threshold, given the validation predictions, if the study has an alert."""
        return None

    @abstractmethod
    def score(self, predictions: pd.DataFrame, threshold: Any, together: float = 1) -> ScoresT:
        """The verdict allows for the recipes that are judged `together`: its one-sided level is 2.5% over that."""

    def verdict(self, predictions: pd.DataFrame, threshold: Any, together: float) -> Verdict:
        return self.score(predictions, threshold, together).verdict

    @abstractmethod
    def summarise(self, predictions: pd.DataFrame, threshold: Any) -> ForecastSummary:
        """One month's forecast. Its outcomes are null until they are known."""
