"""What validation decided. Stored with an opening, so its field names are part of the records' format."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import pandas as pd

from ebbwatch.models.kinds import ModelSettings, stored_model

ScoresOrJson = TypeVar("ScoresOrJson")


@dataclass(frozen=True)
class Validation(Generic[ScoresOrJson]):
    """The chosen candidate and threshold. Its scores are flattered by having made those choices.

    `leaderboard` has a row for each `candidate`, best first by `rule`. `curves` (`step`, `training`,
    `holdout`), `importance` (`feature`, `importance`, `spread`), `diagnosis` and `notes` describe the
    chosen candidate as fitted on the training rows.
    """

    model: str
    settings: dict[str, Any]
    threshold: float | None
    scores: ScoresOrJson
    rule: str
    leaderboard: pd.DataFrame
    predictions: pd.DataFrame
    curves: pd.DataFrame
    importance: pd.DataFrame
    diagnosis: str
    notes: list[str]

    @property
    def candidate(self) -> ModelSettings:
        return stored_model(self.settings)
