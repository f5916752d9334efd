"""The index study's task: the probability of an event, and an alert on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ebbwatch.evaluation.point_forecaster import PointForecaster
from ebbwatch.evaluation.task import Task
from ebbwatch.evaluation.walk_forward import Walk
from ebbwatch.index.settings import Alert
from ebbwatch.models.kinds import Logistic, ModelSettings
from ebbwatch.scoring.calibration import recalibrate
from ebbwatch.scoring.event_scores import EventScores
from ebbwatch.scoring.events import brier, score
from ebbwatch.scoring.scores import ForecastSummary, Verdict
from ebbwatch.scoring.threshold import best_threshold
from ebbwatch.scoring.verdict import judge_ranking, ranking_verdict
from ebbwatch.splits import LAG_COLUMN, feature_columns

_TRAILING_MONTHS = 36


class EventForecast(ForecastSummary):
    probability: float
    alert: bool
    base_rate: float
    spread: float
    outcome: int | None

    def words(self) -> str:
        alert = "ALERT" if self.alert else "no alert"
        return f"{alert}, probability {self.probability:.0%} (base rate {self.base_rate:.0%})"

    def plotted(self) -> tuple[str, float]:
        return "Probability", self.probability

    def alarm(self) -> str | None:
        return (
            f"a probability of {self.probability:.0%} against a base rate of {self.base_rate:.0%}"
            if self.alert
            else None
        )


@dataclass(frozen=True)
class IndexTask(Task[EventScores]):
    """`listed_days` is the longest daily window among the features that the study lists."""

    alert: Alert
    listed_days: int = 0

    rule = "the lowest Brier score on validation"

    def forecaster(self, candidate: ModelSettings) -> PointForecaster:
        return PointForecaster(candidate, "event", self.listed_days)

    @property
    def predicts_from_past_rows(self) -> bool:
        return self.alert.recalibrate

    def predict(self, walk: Walk, wanted: pd.Index, candidate: ModelSettings) -> pd.DataFrame:
        if not self.alert.recalibrate:
            raw = super().predict(walk, wanted, candidate)
            return raw.assign(probability=raw["prediction"])
        so_far = walk.rows.index[walk.rows["decided"] <= walk.rows.loc[wanted, "decided"].max()]
        raw = super().predict(walk, so_far, candidate)
        probabilities = []
        for day, prediction in raw.loc[wanted, ["decided", "prediction"]].itertuples(index=False):
            past = raw[raw["known"] < day]
            probabilities.append(recalibrate(past["prediction"], past["y"], [prediction])[0])
        return raw.loc[wanted].assign(probability=probabilities)

    def beside_rivals(self, walk: Walk, predictions: pd.DataFrame, candidate: ModelSettings) -> pd.DataFrame:
        labels = walk.rows.dropna(subset="y").set_index("known")["y"]
        latest = labels.index.searchsorted(predictions["decided"], side="right") - 1
        # The rival reads a daily window only where the study has no other feature.
        only_a_window = all(map(LAG_COLUMN.fullmatch, feature_columns(walk.rows)))
        rival = PointForecaster(Logistic(), "event", self.listed_days if only_a_window else 0)
        is_the_rival = self.forecaster(candidate) == rival
        logistic = predictions if is_the_rival else walk.forecast(rival, predictions.index, "logistic")
        return predictions.assign(
            trailing_rate=labels.rolling(_TRAILING_MONTHS, min_periods=1).mean().to_numpy()[latest],
            last_outcome=labels.to_numpy()[latest],
            logistic=logistic["prediction"],
        )

    def validation_loss(self, predictions: pd.DataFrame) -> tuple[float, dict[str, float]]:
        y, probability = predictions["y"].to_numpy(dtype=int), predictions["probability"].to_numpy()
        loss, ranking = brier(y, probability), judge_ranking(y, probability)
        return loss, {"brier": loss, "auc": ranking.auc if ranking else np.nan}

    def threshold(self, predictions: pd.DataFrame) -> float:
        alert = self.alert
        if alert.threshold != "validation":
            return alert.threshold
        return best_threshold(predictions["y"], predictions["probability"], alert.miss_cost, alert.false_alarm_cost)

    def score(self, predictions: pd.DataFrame, threshold: float, together: float = 1) -> EventScores:
        return score(predictions, threshold, self.alert.miss_cost, self.alert.false_alarm_cost, together)

    def verdict(self, predictions: pd.DataFrame, threshold: float, together: float) -> Verdict:
        """Without the other scores, whose imports would slow `status` down."""
        return ranking_verdict(predictions["y"].to_numpy(dtype=int), predictions["probability"].to_numpy(), together)

    def summarise(self, predictions: pd.DataFrame, threshold: float) -> EventForecast:
        row = predictions.iloc[0]
        return EventForecast(
            probability=row["probability"],
            alert=bool(row["probability"] >= threshold),
            base_rate=row["base_rate"],
            spread=row["spread"],
            outcome=None if pd.isna(row["y"]) else int(row["y"]),
        )
