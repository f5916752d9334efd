"""What validation decided. Stored with an opening, so its field names are part of the records' format."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from ebbwatch.models.kinds import ModelSettings

_MODEL: TypeAdapter[ModelSettings] = TypeAdapter(ModelSettings)


@dataclass(frozen=True)
class Validation:
    """The chosen candidate and threshold. Its scores are flattered by having made those choices.

    `leaderboard` has a row for each `candidate`, best first by `rule`. `curves` (`step`, `training`,
    `holdout`), `importance` (`feature`, `importance`, `spread`), `diagnosis` and `notes` describe the
    chosen candidate as fitted on the training rows.
    """

    model: str
    settings: dict[str, Any]
    threshold: float | None
    scores: dict[str, Any]
    rule: str
    leaderboard: pd.DataFrame
    predictions: pd.DataFrame
    curves: pd.DataFrame
    importance: pd.DataFrame
    diagnosis: str
    notes: list[str]

    @property
    def candidate(self) -> ModelSettings:
        return _MODEL.validate_python(self.settings)
