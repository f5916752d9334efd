"""The risk study's task: three distributions for each market and month, beside four rivals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.evaluation.task import Task
from ebbwatch.evaluation.walk_forward import Walk
from ebbwatch.models.kinds import ModelSettings
from ebbwatch.risk import grading, quantiles, rivals
from ebbwatch.risk.columns import MEASURES, OUTCOMES
from ebbwatch.risk.forecaster import PooledForecaster
from ebbwatch.risk.garch import Garch
from ebbwatch.risk.rivals import TRAILING_MONTHS
from ebbwatch.risk.scores import RiskScores, score
from ebbwatch.risk.settings import Alert
from ebbwatch.scoring.scores import ForecastSummary
from ebbwatch.splits import known_by, without_features


class RiskForecast(ForecastSummary):
    """`volatility` and `drawdown` are medians. `var_95` and `es_95` are losses, as positive fractions."""

    volatility: float
    volatility_interval: tuple[float, float]
    drawdown: float
    drawdown_level: float
    drawdown_probability: float
    var_95: float
    es_95: float
    alert: bool
    outcome: dict[str, float] | None

    def words(self) -> str:
        return (
            f"{'ALERT' if self.alert else 'no alert'}, volatility {self.volatility:.0%}, {self._chance()}, "
            f"95% value at risk {self.var_95:.1%}, expected shortfall {self.es_95:.1%}"
        )

    def plotted(self) -> tuple[str, float]:
        return "Chance of the drawdown", self.drawdown_probability

    def alarm(self) -> str | None:
        return self._chance() if self.alert else None

    def _chance(self) -> str:
        return f"a chance of {self.drawdown_probability:.0%} of a drawdown over {100 * self.drawdown_level:g}%"


@dataclass(frozen=True)
class RiskTask(Task[RiskScores]):
    """`levels` has each market's level for the alert."""

    alert: Alert
    levels: dict[str, float]

    rule = "the lowest CRPS of volatility on validation"

    def forecaster(self, candidate: ModelSettings) -> PooledForecaster:
        return PooledForecaster(candidate)

    def predict(self, walk: Walk, wanted: pd.Index, candidate: ModelSettings) -> pd.DataFrame:
        return without_features(walk.rows.loc[wanted]).join(self.forecaster(candidate).walk_forward(walk, wanted))

    def beside_rivals(self, walk: Walk, predictions: pd.DataFrame, candidate: ModelSettings) -> pd.DataFrame:
        """A market has rivals, and so a score, once its refit has 36 months of it to learn from."""
        wanted, returns = _with_enough_training(walk, predictions.index), walk.table.returns
        if wanted.empty:
            return predictions.assign(**dict.fromkeys(rivals.RIVALS))
        forecasts = {
            "constant": rivals.Constant().walk_forward(walk, wanted, "constant")["quantiles"],
            "trailing": quantiles.pack(rivals.trailing(walk.rows, walk.rows.loc[wanted])),
            "har": rivals.Har().walk_forward(walk, wanted, "har")["quantiles"],
            "garch": Garch(returns).walk_forward(walk.learning_from(returns), wanted, "garch")["quantiles"],
        }
        # A stored refit that went ahead without a market has nothing to say of it.
        whole = np.all([np.isfinite(quantiles.unpack(own)).all(axis=(1, 2)) for own in forecasts.values()], axis=0)
        return predictions.join(pd.DataFrame(forecasts, wanted)[whole])

    def condensed(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """Some rows may be graded already: the test's, when they are judged together with later months."""
        parts = [predictions.dropna(subset="level")] if "level" in predictions else []
        if "garch" in predictions:
            rows = self.scorable(predictions)
            parts.append(grading.grade(rows, self._levels_of(rows)))
        graded = pd.concat(parts)
        if graded.empty:
            raise DataError(
                f"No month from {predictions['decided'].min():%Y-%m} to {predictions['decided'].max():%Y-%m} can be "
                f"scored: a market needs {TRAILING_MONTHS} months of training first, after its features have "
                "warmed up. Start the sample earlier, or validation later."
            )
        return graded

    def scorable(self, forecasts: pd.DataFrame) -> pd.DataFrame:
        return forecasts.dropna(subset=list(rivals.RIVALS))

    def validation_loss(self, predictions: pd.DataFrame) -> tuple[float, dict[str, float]]:
        losses = quantiles.crps(quantiles.unpack(predictions["quantiles"]), predictions[OUTCOMES].to_numpy())
        means = dict(zip(MEASURES, losses.mean(axis=0).tolist(), strict=True))
        return means["volatility"], means

    def threshold(self, predictions: pd.DataFrame) -> float:
        return self.alert.threshold

    def score(self, predictions: pd.DataFrame, threshold: float, together: float = 1) -> RiskScores:
        return score(self.condensed(predictions), self.alert, together)

    def summarise(self, predictions: pd.DataFrame, threshold: float) -> RiskForecast:
        """By the alert as it is set today: it is only a view of the recorded distribution."""
        row = predictions.iloc[0]
        volatility, drawdown, returns = quantiles.unpack([row["quantiles"]])[0]
        level = self.levels.get(row["entity"], self.alert.drawdown)
        (chance,) = quantiles.chance_above(drawdown[None], np.array([level]))
        outcome = {measure: row[column] for measure, column in zip(MEASURES, OUTCOMES, strict=True)}
        return RiskForecast(
            volatility=quantiles.at(volatility, 50),
            volatility_interval=(quantiles.at(volatility, 5), quantiles.at(volatility, 95)),
            drawdown=quantiles.at(drawdown, 50),
            drawdown_level=level,
            drawdown_probability=chance,
            var_95=quantiles.value_at_risk(returns),
            es_95=quantiles.expected_shortfall(returns),
            alert=bool(chance >= self.alert.threshold),
            outcome=None if pd.isna(row["known"]) else outcome,
        )

    def _levels_of(self, rows: pd.DataFrame) -> pd.Series:
        return rows["entity"].map(self.levels).astype(float).fillna(self.alert.drawdown)


def _with_enough_training(walk: Walk, wanted: pd.Index) -> pd.Index:
    enough = []
    for block, rows in walk.blocks_of(wanted).items():
        learned = known_by(walk.rows["known"], walk.first_day(block), same_day=walk.split.same_day)
        months = walk.rows.loc[learned, "entity"].value_counts()
        enough += rows.index[rows["entity"].isin(months.index[months >= TRAILING_MONTHS])].tolist()
    return pd.Index(enough, dtype=wanted.dtype)
