"""The firm study's task: rank each year's firms by the return to come."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ebbwatch.evaluation.point_forecaster import PointForecaster
from ebbwatch.evaluation.task import Task
from ebbwatch.evaluation.walk_forward import Walk
from ebbwatch.firms.ranks import clipped, groups, mean_rank_correlation
from ebbwatch.firms.rivals import Sorts, rival_columns
from ebbwatch.firms.scores import SPREAD_OF, RankingScores, score
from ebbwatch.firms.settings import FirmLabel, Portfolio
from ebbwatch.models.fitting import Fitted
from ebbwatch.models.kinds import Logistic, ModelSettings, Ols, Target
from ebbwatch.scoring.scores import ForecastSummary
from ebbwatch.scoring.wording import counted

_TARGETS: dict[str, Target] = {"abnormal_return": "value", "above_median": "event", "classes": "classes"}
_ENSEMBLE_SIZES, _RESAMPLES = (1, 2, 5, 10, 20), 100
_TOP = 10


class Ranking(ForecastSummary):
    """One year's ranking. Its `outcome` is its rank correlation with the returns."""

    firms: int
    top: list[str]
    outcome: float | None

    def words(self) -> str:
        return f"{counted(self.firms, 'firm')} ranked, led by {', '.join(self.top[:5])}"


@dataclass(frozen=True, kw_only=True)
class FirmForecaster(PointForecaster):
    label: FirmLabel

    def training_table(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Classes and clipping are within each year, whose returns all become known on one day."""
        years = rows["y"].groupby(rows["decided"])
        if self.target == "value":
            return rows.assign(y=years.transform(clipped, self.label.clip))
        return rows.assign(y=years.transform(groups, self.label.classes if self.target == "classes" else 2))

    def further_columns(self, model: Fitted, members: np.ndarray) -> dict[str, np.ndarray | float]:
        """`expected` is the prediction where that is an abnormal return, and null where it is a class."""
        return {**_spreads(members), "expected": members.mean(axis=0) if self.target == "value" else np.nan}


@dataclass(frozen=True)
class FirmTask(Task[RankingScores]):
    label: FirmLabel
    portfolio: Portfolio

    rule = "the highest mean yearly rank correlation on validation"

    def forecaster(self, candidate: ModelSettings) -> FirmForecaster:
        """It learns the study's target; or, if its kind cannot, the nearest that it can."""
        wanted = _TARGETS[self.label.kind]
        return FirmForecaster(
            candidate, wanted if wanted in candidate.targets else candidate.targets[0], label=self.label
        )

    def beside_rivals(self, walk: Walk, predictions: pd.DataFrame, candidate: ModelSettings) -> pd.DataFrame:
        twin = Ols() if self.forecaster(candidate).target == "value" else Logistic(l2=0.0)
        rows = predictions if candidate == twin else walk.forecast(self.forecaster(twin), predictions.index, "twin")
        sorts = walk.forecast(Sorts(), predictions.index, "sorts")
        return predictions.assign(twin=rows["prediction"]).join(sorts[rival_columns(sorts)])

    def validation_loss(self, predictions: pd.DataFrame) -> tuple[float, dict[str, float]]:
        mean = mean_rank_correlation(predictions)
        return -mean, {"rank_correlation": mean}

    def score(self, predictions: pd.DataFrame, threshold: None, together: float = 1) -> RankingScores:
        return score(predictions, self.portfolio, together)

    def summarise(self, predictions: pd.DataFrame, threshold: None) -> Ranking:
        return Ranking(
            firms=len(predictions),
            top=predictions.nlargest(_TOP, "prediction")["entity"].tolist(),
            outcome=mean_rank_correlation(predictions) if predictions["y"].notna().any() else None,
        )


def _spreads(members: np.ndarray) -> dict[str, float]:
    """By ensemble size, how far a firm's prediction varies between ensembles redrawn from these members."""
    count, draws = len(members), np.random.default_rng(0)
    sizes = [size for size in _ENSEMBLE_SIZES if size < count] + [count] * (count > 1)
    weights = {size: draws.multinomial(size, [1 / count] * count, _RESAMPLES) / size for size in sizes}
    return {f"{SPREAD_OF}{size}": float((own @ members).std(axis=0).mean()) for size, own in weights.items()}
