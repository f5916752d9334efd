"""The index study's task: the probability of an event, and an alert on it."""

from typing import Any

import numpy as np
import pandas as pd

from ebbwatch.evaluation import walk_forward
from ebbwatch.evaluation.task import Task
from ebbwatch.index.settings import IndexStudy
from ebbwatch.models.fitting import Fitted
from ebbwatch.models.kinds import Logistic, ModelSettings, Target
from ebbwatch.scoring.calibration import recalibrate
from ebbwatch.scoring.scores import score
from ebbwatch.scoring.threshold import best_threshold
from ebbwatch.scoring.verdict import judge_ranking

_TRAILING_MONTHS = 36


class IndexTask(Task[IndexStudy]):
    rule = "the lowest Brier score on validation"

    def lesson(self, table: pd.DataFrame, model: ModelSettings) -> tuple[pd.DataFrame, Target]:
        return table, "event"

    def predict(
        self, table: pd.DataFrame, wanted: np.ndarray, model: ModelSettings, first: Fitted | None = None
    ) -> pd.DataFrame:
        if not self.settings.alert.recalibrate:
            raw = self._walk(table, wanted, model, first)
            return raw.assign(probability=raw["prediction"])
        raw = self._walk(table, (table["decided"] <= table["decided"][wanted].max()).to_numpy(), model, first)
        rows = raw.loc[table.index[wanted]]
        pasts = (raw[raw["known"] < day] for day in rows["decided"])
        return rows.assign(
            probability=[
                recalibrate(past["prediction"], past["y"], [prediction])[0]
                for past, prediction in zip(pasts, rows["prediction"], strict=True)
            ]
        )

    def beside_baselines(self, table: pd.DataFrame, predictions: pd.DataFrame, model: ModelSettings) -> pd.DataFrame:
        labels = table.dropna(subset="y").set_index("known")["y"]
        latest = labels.index.searchsorted(predictions["decided"], side="right") - 1
        rival = Logistic()
        logistic = predictions if model == rival else self._walk(table, table.index.isin(predictions.index), rival)
        return predictions.assign(
            trailing_rate=labels.rolling(_TRAILING_MONTHS, min_periods=1).mean().to_numpy()[latest],
            last_outcome=labels.to_numpy()[latest],
            logistic=logistic["prediction"],
        )

    def standing(self, predictions: pd.DataFrame) -> tuple[float, dict[str, Any]]:
        y, probability = predictions["y"].to_numpy(dtype=int), predictions["probability"].to_numpy()
        brier, ranking = float(np.mean((probability - y) ** 2)), judge_ranking(y, probability)
        return brier, {"brier": brier, "auc": ranking.auc if ranking else np.nan}

    def threshold(self, predictions: pd.DataFrame) -> float:
        alert = self.settings.alert
        if alert.threshold != "validation":
            return alert.threshold
        return best_threshold(predictions["y"], predictions["probability"], alert.miss_cost, alert.false_alarm_cost)

    def score(self, predictions: pd.DataFrame, threshold: Any) -> dict[str, Any]:
        return score(predictions, threshold, self.settings.alert.miss_cost, self.settings.alert.false_alarm_cost)

    def _walk(
        self, table: pd.DataFrame, wanted: np.ndarray, model: ModelSettings, first: Fitted | None = None
    ) -> pd.DataFrame:
        walk = self.settings.split.walk(table, self.start)
        blocks = walk_forward.refits(table, walk, wanted, model, "event", first)
        return pd.concat(walk_forward.predict(table, block) for block in blocks)
