"""The study file of a risk study. The defaults are the recommended recipe; docs/risk.md says how it was chosen."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, StringConstraints, model_validator

from ebbwatch.errors import StudyError
from ebbwatch.evaluation.recipe import Candidates, FeatureList, RecipeSettings, Sample
from ebbwatch.evaluation.study_file import StudySettings
from ebbwatch.market.indicators import indicator
from ebbwatch.market.series import OtherSeries, Publication, SeriesName
from ebbwatch.market.series_features import series_feature, series_of
from ebbwatch.models.kinds import Ridge
from ebbwatch.reading.source import BAR_COLUMNS, DataSettings, FileSettings
from ebbwatch.risk.columns import MEASURES, RESERVED
from ebbwatch.scoring.threshold import break_even
from ebbwatch.settings import Day, Settings
from ebbwatch.splits import RefitRule, Split, learnable

CHOSEN_ON = (2011, 2021)
"""The first and the last year of those on which the default features and model were chosen."""

MarketName = Annotated[str, StringConstraints(min_length=1)]
Level = Annotated[float, Field(gt=0, lt=1)]


class Features(FeatureList):
    use: tuple[str, ...] = (
        *(f"log_true_range_{days}d" for days in (1, 5, 20, 60, 250)),
        "log_usual_true_range",
        *(f"log_average_move_{days}d" for days in (20, 60, 250)),
        "log_usual_move",
        *(f"trend_{days}d" for days in (2, 5, 20)),
        "trend_size_60d",
    )


class RiskSplit(Split):
    """Markets end their months on different days, so boundaries and `window` count months."""

    refit: RefitRule = "yearly"

    def learnable(self, rows: pd.DataFrame, day: pd.Timestamp) -> np.ndarray:
        months = rows["decided"].to_numpy().astype("datetime64[M]") if self.window else rows["decided"]
        return learnable(months, rows["known"], day, self.window, same_day=self.same_day)

    def _first_days(self, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
        return super()._first_days(days[~days.to_period("M").duplicated()])


class Alert(Settings):
    """A view of the distribution: the chance of a drawdown beyond a level, and what it costs to misjudge it."""

    drawdown: Level = 0.08
    miss_cost: float = Field(4.0, gt=0)
    false_alarm_cost: float = Field(1.0, gt=0)

    @property
    def threshold(self) -> float:
        return break_even(self.miss_cost, self.false_alarm_cost)


class MarketSettings(DataSettings):
    """A market's bars, the day from which they count, and its own level for the alert."""

    title: str | None = None
    start: Day | None = None
    drawdown: Level | None = None

    @model_validator(mode="before")
    @classmethod
    def _take_its_own_alert_table(cls, table: Any) -> Any:
        """`alert.drawdown = 0.1` says the same as `drawdown = 0.1`."""
        if isinstance(table, dict) and isinstance(table.get("alert"), dict) and set(table["alert"]) == {"drawdown"}:
            return {key: value for key, value in table.items() if key != "alert"} | table["alert"]
        return table


class RiskRecipe(RecipeSettings):
    kind: Literal["risk"] = "risk"
    sample: Sample
    series: dict[SeriesName, Publication] = Field(default_factory=dict)
    features: Features = Features()
    split: RiskSplit = RiskSplit()
    models: Candidates = Field({"ridge": Ridge()})

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if taken := set(self.series) & {*BAR_COLUMNS, *RESERVED, "entity", "decided", "known", "y", "date", "market"}:
            raise ValueError(f"series.{taken.pop()}: that name is taken. Choose another.")
        for name, model in self.models.items():
            if model.window or not {"distribution", "value"} & set(model.targets):
                raise ValueError(
                    f"models.{name}: a risk study cannot use {model.kind!r}. "
                    "Choose ridge, network, gradient_boosting, ols or ols_network."
                )
        try:
            for name in self.features.use:
                if series_of(name):
                    series_feature(name, self.series)
                elif name not in (*self.series, *self.own_features):
                    indicator(name)
        except StudyError as error:
            raise ValueError(f"features.use: {error}") from None
        return self

    @property
    def own_features(self) -> list[str]:
        return [name for name in self.features.use if ":" in name]

    @property
    def outcomes(self) -> tuple[str, ...]:
        return MEASURES


class RiskSettings(RiskRecipe, StudySettings):
    markets: dict[MarketName, MarketSettings] = Field(min_length=1)
    series: dict[SeriesName, OtherSeries] = Field(default_factory=dict)  # type: ignore[assignment]
    alert: Alert = Alert()

    @property
    def files(self) -> dict[str, FileSettings]:
        markets: dict[str, FileSettings] = {f"markets.{name}": market for name, market in self.markets.items()}
        return markets | {f"series.{name}": series for name, series in self.series.items()}

    @property
    def calendar(self) -> str | None:
        """The markets' calendar, if they all have the same."""
        calendars = {market.calendar for market in self.markets.values()}
        return calendars.pop() if len(calendars) == 1 else None

    def calendar_of(self, market: str) -> str | None:
        return self.markets[market].calendar

    @property
    def alert_levels(self) -> dict[str, float]:
        return {name: market.drawdown or self.alert.drawdown for name, market in self.markets.items()}
