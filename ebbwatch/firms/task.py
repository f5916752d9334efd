"""The firm study's task: rank each year's firms by the return to come."""

from typing import Any

import numpy as np
import pandas as pd

from ebbwatch.evaluation import walk_forward
from ebbwatch.evaluation.task import Task
from ebbwatch.firms.ranks import clipped, groups, rank_correlation
from ebbwatch.firms.scores import SPREAD_OF, score
from ebbwatch.firms.settings import FirmStudy
from ebbwatch.models.fitting import Fitted
from ebbwatch.models.kinds import Logistic, ModelSettings, Ols, Target

_TARGETS: dict[str, Target] = {"abnormal_return": "value", "above_median": "event", "classes": "classes"}
_ENSEMBLE_SIZES, _RESAMPLES = (1, 2, 5, 10, 20), 100


class FirmTask(Task[FirmStudy]):
    rule = "the highest mean yearly rank correlation on validation"

    def lesson(self, table: pd.DataFrame, model: ModelSettings) -> tuple[pd.DataFrame, Target]:
        """Classes and clipping are within each year, whose returns all become known on one day."""
        label, target = self.settings.label, self._target(model)
        years = table["y"].groupby(table["decided"])
        if target == "value":
            return table.assign(y=years.transform(clipped, label.clip)), target
        return table.assign(y=years.transform(groups, label.classes if target == "classes" else 2)), target

    def predict(
        self, table: pd.DataFrame, wanted: np.ndarray, model: ModelSettings, first: Fitted | None = None
    ) -> pd.DataFrame:
        lesson, target = self.lesson(table, model)
        blocks = walk_forward.refits(lesson, self.settings.split.walk(table, self.start), wanted, model, target, first)
        rows = pd.concat(
            walk_forward.predict(table, block).assign(**_spreads(block.model.members(table.iloc[block.predicted])))
            for block in blocks
        )
        return rows.drop(columns="base_rate").assign(expected=rows["prediction"] if target == "value" else np.nan)

    def beside_baselines(self, table: pd.DataFrame, predictions: pd.DataFrame, model: ModelSettings) -> pd.DataFrame:
        twin = Ols() if self._target(model) == "value" else Logistic(l2=0.0)
        rows = predictions if model == twin else self.predict(table, table.index.isin(predictions.index), twin)
        return predictions.assign(twin=rows["prediction"])

    def standing(self, predictions: pd.DataFrame) -> tuple[float, dict[str, Any]]:
        mean = float(np.mean([rank_correlation(year, "prediction") for _, year in predictions.groupby("decided")]))
        return -mean, {"rank_correlation": mean}

    def threshold(self, predictions: pd.DataFrame) -> None:
        return None

    def score(self, predictions: pd.DataFrame, threshold: float | None) -> dict[str, Any]:
        return score(predictions, self.settings.portfolio)

    def _target(self, model: ModelSettings) -> Target:
        """The study's target; or, for a kind that cannot learn it, the nearest that it can."""
        wanted = _TARGETS[self.settings.label.kind]
        return wanted if wanted in model.targets else model.targets[0]


def _spreads(members: np.ndarray) -> dict[str, float]:
    """By ensemble size, how far a firm's prediction varies between ensembles redrawn from these members."""
    count, draws = len(members), np.random.default_rng(0)
    sizes = [size for size in _ENSEMBLE_SIZES if size < count] + [count] * (count > 1)
    weights = {size: draws.multinomial(size, [1 / count] * count, _RESAMPLES) / size for size in sizes}
    return {f"{SPREAD_OF}{size}": float((own @ members).std(axis=0).mean()) for size, own in weights.items()}
