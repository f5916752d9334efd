"""What the risk study's model and its fitted rivals share, and the model itself: one regression for all markets."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.evaluation.forecaster import Explanation, Forecaster
from ebbwatch.evaluation.walk_forward import CANDIDATE, Walk
from ebbwatch.models import fitting
from ebbwatch.models.fitted import Fitted
from ebbwatch.models.kinds import ModelSettings, Ridge
from ebbwatch.risk import quantiles, regression
from ebbwatch.risk.arrays import Arrays
from ebbwatch.risk.columns import MEASURES, OUTCOMES, SESSIONS, model_inputs

# Drawdowns and widths are noisier than the level of volatility, so their penalties are these multiples of its.
_DRAWDOWN_PENALTY, _WIDTH_PENALTY = 10, 3
_SHOWN = (5, 50, 95)


class QuantileForecaster(Forecaster[Arrays]):
    """A forecaster of all three distributions."""

    @abstractmethod
    def quantiles(self, model: Arrays, rows: pd.DataFrame) -> np.ndarray:
        """Rows by measures by quantiles. They are NaN for a market that the model cannot forecast."""

    def load(self, stored: bytes) -> Arrays:
        return Arrays.from_bytes(stored)

    def forecast(self, model: Arrays, rows: pd.DataFrame) -> pd.DataFrame:
        """The few quantiles by which a snapshot tells whether the model has changed."""
        every = self.quantiles(model, rows)
        shown = {
            f"{measure}_q{percent:02d}": quantiles.at(every[:, number], percent)
            for number, measure in enumerate(MEASURES)
            for percent in _SHOWN
        }
        return pd.DataFrame(shown, rows.index)

    def walk_forward(self, walk: Walk, wanted: pd.Index, role: str = CANDIDATE) -> pd.DataFrame:
        """Each wanted row's packed `quantiles`, and the `fitted_through` of the refit that gave them."""
        blocks, forecasts = walk.blocks_of(wanted), []
        for refit in walk.refits(self, blocks, role):
            rows = blocks[refit.block]
            packed = quantiles.pack(self.quantiles(self.load(refit.model), rows))
            through = pd.Timestamp(refit.fitted_through)
            forecasts.append(pd.DataFrame({"quantiles": packed, "fitted_through": through}, rows.index))
        return pd.concat(forecasts).astype({"fitted_through": walk.rows["known"].dtype}).loc[wanted]


@dataclass(frozen=True)
class PooledForecaster(QuantileForecaster):
    """It never reads a market's name, so it can forecast one that it has not seen.

    A candidate of any other kind than `ridge` also learns log volatility, and is averaged with the regression.
    """

    settings: ModelSettings

    def fit(self, rows: pd.DataFrame, folds: Sequence[np.ndarray]) -> Iterator[Arrays]:
        if not all(map(len, folds)):
            raise DataError("There are no training rows. Start the sample earlier, or validation later.")
        inputs, markets = model_inputs(rows), pd.factorize(rows["entity"])[0]
        x, outcomes = rows[inputs].to_numpy(), rows[OUTCOMES].to_numpy()
        l2 = (self.settings if isinstance(self.settings, Ridge) else Ridge()).l2
        for fold, second in zip(folds, self._second_models(rows, folds), strict=True):
            # Markets move together, so more of them bring more rows than evidence.
            penalty = l2 * len(np.unique(markets[fold]))
            penalties = regression.Penalties(penalty, _DRAWDOWN_PENALTY * penalty, _WIDTH_PENALTY * penalty)
            opinion = second.predict(rows.iloc[fold]) if second else None
            named = regression.fit(x[fold], outcomes[fold], penalties, opinion) | {"inputs": np.array(inputs)}
            if second:
                named["second"] = np.frombuffer(second.to_bytes(), np.uint8)
            yield Arrays(named, second.notes if second else [])

    def quantiles(self, model: Arrays, rows: pd.DataFrame) -> np.ndarray:
        second = _second_model(model)
        x, opinion = rows[model["inputs"].tolist()].to_numpy(), second.predict(rows) if second else None
        return regression.predict(model.named, x, rows[SESSIONS].to_numpy(), opinion)

    def explain(self, model: Arrays, rows: pd.DataFrame, learned: np.ndarray, held_out: pd.DataFrame) -> Explanation:
        """The weights on standardised features, which are what the regression has learned."""
        weights = pd.DataFrame({"feature": model["inputs"], "importance": model["level"][1:, 0], "spread": 0.0})
        second = _second_model(model)
        return Explanation(second.curves if second else pd.DataFrame(), weights)

    def _second_models(self, rows: pd.DataFrame, folds: Sequence[np.ndarray]) -> Iterator[Fitted | None]:
        if isinstance(self.settings, Ridge):
            return iter([None] * len(folds))
        y = regression.log_volatility(rows[OUTCOMES].to_numpy())
        table = rows[["entity", "decided", "known", *model_inputs(rows)]].assign(y=y)
        return fitting.fit(self.settings, table, folds, "value")


def _second_model(model: Arrays) -> Fitted | None:
    return Fitted.from_bytes(model["second"].tobytes()) if "second" in model.named else None
