"""The study file of an index study. The defaults are the course's study."""

import re
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ebbwatch.errors import StudyError
from ebbwatch.evaluation.recipe import Candidates, FeatureList, RecipeSettings, Sample, longest_window
from ebbwatch.evaluation.study_file import StudySettings
from ebbwatch.market.indicators import indicator
from ebbwatch.market.series import OtherSeries, Publication, SeriesName
from ebbwatch.market.series_features import series_feature, series_of
from ebbwatch.models.kinds import Mlp
from ebbwatch.reading.source import BAR_COLUMNS, DataSettings, FileSettings
from ebbwatch.settings import Settings
from ebbwatch.splits import Split

_DEFAULT_LEVELS = {"return": 0.0, "drawdown": 0.05, "volatility": 0.25}
_DAILY_WINDOW = re.compile(r"daily_window_(\d+)d")


class Features(FeatureList):
    use: tuple[str, ...] = ("monthly_return", "momentum_3m", "realized_volatility", "turnover_growth")


class Label(Settings):
    kind: Literal["return", "drawdown", "volatility"] = "return"
    level: float = 0.0
    horizon: int = Field(1, ge=1, le=120, strict=True)

    @model_validator(mode="before")
    @classmethod
    def _level_by_kind(cls, table: Any) -> Any:
        if isinstance(table, dict) and str(table.get("kind")) in _DEFAULT_LEVELS:
            return {"level": _DEFAULT_LEVELS[table["kind"]]} | table
        return table

    @model_validator(mode="after")
    def _level_can_be_met(self) -> Self:
        low, high = {"return": (-1, 1), "drawdown": (0, 1), "volatility": (0, 5)}[self.kind]
        if not low < self.level < high:
            raise ValueError(f"a {self.kind} level is a fraction between {low} and {high}: 0.05 is 5%")
        return self

    @property
    def question(self) -> str:
        """The label in words. Volatility is turbulence, not downside: a wild month can end higher."""
        size = f"{100 * self.level:g}%"
        period = "next month" if self.horizon == 1 else f"over the next {self.horizon} months"
        return {
            "return": f"Will the index {f'return less than {size}' if self.level else 'fall'} {period}?",
            "drawdown": f"Will the index fall more than {size} from a peak {period}?",
            "volatility": f"Will there be turbulence {period}: annualised volatility above {size}, up or down?",
        }[self.kind]


class Alert(Settings):
    miss_cost: float = Field(4.0, gt=0)
    false_alarm_cost: float = Field(1.0, gt=0)
    threshold: Literal["validation"] | float = "validation"
    recalibrate: bool = False
    # Only the report's backtest reads this, so it is left out of the recipe.
    trading_cost: float = Field(0.001, ge=0, lt=1, exclude=True)

    @field_validator("threshold", mode="before")
    @classmethod
    def _a_probability(cls, threshold: Any) -> Any:
        if threshold != "validation" and not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
            raise ValueError('give "validation" or a number from 0 to 1')
        return threshold


class IndexRecipe(RecipeSettings):
    kind: Literal["index"] = "index"
    sample: Sample
    series: dict[SeriesName, Publication] = Field(default_factory=dict)
    features: Features = Features()
    label: Label = Label()
    split: Split = Split()
    models: Candidates = Field({"mlp": Mlp()})
    alert: Alert = Alert()

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if taken := set(self.series) & {*BAR_COLUMNS, "entity", "decided", "known", "y", "date"}:
            raise ValueError(f"series.{taken.pop()}: that name is taken. Choose another.")
        for name, model in self.models.items():
            if "event" not in model.targets:
                raise ValueError(f"models.{name}: {model.kind!r} gives no probability. Choose another kind.")
        try:
            for name in self.built_in_features:
                if series_of(name):
                    series_feature(name, self.series)
                else:
                    indicator(name)
        except StudyError as error:
            raise ValueError(f"features.use: {error}") from None
        return self

    @property
    def all_features(self) -> list[str]:
        """The features listed, and the daily window that the candidates read, if any does."""
        window = longest_window(self.models)
        daily = [f"daily_window_{window}d"] if window else []
        return list(dict.fromkeys([*self.features.use, *daily]))

    @property
    def listed_days(self) -> int:
        """The longest daily window among the features listed: 0 if there is none."""
        windows = filter(None, map(_DAILY_WINDOW.fullmatch, self.features.use))
        return max((int(window[1]) for window in windows), default=0)

    @property
    def own_features(self) -> list[str]:
        """The user's own features, written "module:function"."""
        return [name for name in self.features.use if ":" in name]

    @property
    def built_in_features(self) -> list[str]:
        return [name for name in self.all_features if name not in (*self.series, *self.own_features)]

    @property
    def outcomes(self) -> tuple[str, ...]:
        return (self.label.kind,)


class IndexSettings(IndexRecipe, StudySettings):
    data: DataSettings
    series: dict[SeriesName, OtherSeries] = Field(default_factory=dict)  # type: ignore[assignment]

    @property
    def files(self) -> dict[str, FileSettings]:
        return {"data": self.data} | {f"series.{name}": series for name, series in self.series.items()}

    @property
    def calendar(self) -> str | None:
        return self.data.calendar
