"""The forecaster of one number a row, a probability or a value, for every kind of model in `ebbwatch.models`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ebbwatch.evaluation.forecaster import Explanation, Forecaster
from ebbwatch.models.diagnosis import diagnose
from ebbwatch.models.fitting import Fitted, fit
from ebbwatch.models.kinds import ModelSettings, Target
from ebbwatch.scoring import drivers
from ebbwatch.splits import feature_columns


@dataclass(frozen=True)
class PointForecaster(Forecaster[Fitted]):
    """`listed_days` is how many days of the daily window the model is to read as plain features."""

    settings: ModelSettings
    target: Target
    listed_days: int = 0

    def training_table(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows with `y` as the model learns it."""
        return rows

    def fit(self, rows: pd.DataFrame, folds: Sequence[np.ndarray]) -> Iterator[Fitted]:
        return fit(self.settings, self.training_table(rows), folds, self.target, self.listed_days)

    def load(self, stored: bytes) -> Fitted:
        return Fitted.from_bytes(stored)

    def forecast(self, model: Fitted, rows: pd.DataFrame) -> pd.DataFrame:
        members = np.asarray(model.members(rows), dtype=float)
        columns = {"prediction": members.mean(axis=0), "spread": members.std(axis=0)}
        return pd.DataFrame(columns | self.further_columns(model, members), rows.index)

    def further_columns(self, model: Fitted, members: np.ndarray) -> dict[str, np.ndarray | float]:
        """What a forecast holds beside the members' mean `prediction` and their `spread`."""
        return {"base_rate": model.mean_label}

    def explain(self, model: Fitted, rows: pd.DataFrame, learned: np.ndarray, held_out: pd.DataFrame) -> Explanation:
        training, validation = self.training_table(rows).iloc[learned], self.training_table(held_out)
        errors = [_squared_error(model.predict(part), part) for part in (training, validation)]
        errors_of_the_mean = [_squared_error(model.mean_label, part) for part in (training, validation)]
        importance = drivers.importance(model.predict, validation, feature_columns(rows))
        return Explanation(model.curves, importance, diagnose(*errors, *errors_of_the_mean))

    def contributions(self, model: Fitted, rows: pd.DataFrame) -> dict[str, float]:
        return drivers.contributions(model.predict, rows, model.average_row).to_dict() if len(rows) == 1 else {}


def _squared_error(predicted: np.ndarray | float, rows: pd.DataFrame) -> float:
    return float(np.mean((predicted - rows["y"]) ** 2))
