"""The study file of an index study. The defaults are the course's study."""

from typing import Annotated, Any, ClassVar, Literal, Self

import pandas as pd
from pydantic import Field, StringConstraints, field_validator, model_validator

from ebbwatch.errors import StudyError
from ebbwatch.evaluation.recipe import Candidates, FeatureList, Sample, longest_window
from ebbwatch.market.indicators import indicator
from ebbwatch.models.kinds import Mlp
from ebbwatch.reading.source import BAR_COLUMNS, DataSettings, FileSettings
from ebbwatch.settings import Settings
from ebbwatch.splits import KEYS, Split

_DEFAULT_LEVELS = {"return": 0.0, "drawdown": 0.05, "volatility": 0.25}

SeriesName = Annotated[str, StringConstraints(pattern=r"^\w+$")]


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


class Alert(Settings):
    miss_cost: float = Field(4.0, gt=0)
    false_alarm_cost: float = Field(1.0, gt=0)
    threshold: Literal["validation"] | float = "validation"
    recalibrate: bool = False
    trading_cost: float = Field(0.001, ge=0, lt=1)

    @field_validator("threshold", mode="before")
    @classmethod
    def _a_probability(cls, threshold: Any) -> Any:
        if threshold != "validation" and not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
            raise ValueError('give "validation" or a number from 0 to 1')
        return threshold


class Publication(Settings):
    """A value is public `lag_days` after its date, and is used for `max_age_days` from then."""

    column: str | None = None
    lag_days: int = Field(ge=0, le=3660, strict=True)
    max_age_days: int = Field(100, ge=0, le=3660, strict=True)


class OtherSeries(Publication, FileSettings):
    """Another file's values, as an input."""


class IndexRecipe(Settings):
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
        if taken := set(self.series) & {*BAR_COLUMNS, *KEYS, "date"}:
            raise ValueError(f"series.{taken.pop()}: that name is taken. Choose another.")
        for name, model in self.models.items():
            if "event" not in model.targets:
                raise ValueError(f"models.{name}: {model.kind!r} gives no probability. Choose another kind.")
        try:
            for name in self.built_in_features:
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
    def own_features(self) -> list[str]:
        """The user's own features, written "module:function"."""
        return [name for name in self.features.use if ":" in name]

    @property
    def built_in_features(self) -> list[str]:
        return [name for name in self.all_features if name not in (*self.series, *self.own_features)]

    @property
    def outcome(self) -> str:
        """The name under which the ledger counts months as spent."""
        return self.label.kind


class IndexStudy(IndexRecipe):
    title: str | None = None
    data: DataSettings
    series: dict[SeriesName, OtherSeries] = Field(default_factory=dict)  # type: ignore[assignment]

    recipe_type: ClassVar[type[IndexRecipe]] = IndexRecipe
    months_between: ClassVar[int] = 1

    @property
    def files(self) -> dict[str, FileSettings]:
        """Every data file, by its table in the study file."""
        return {"data": self.data} | {f"series.{name}": series for name, series in self.series.items()}

    @property
    def calendar(self) -> str | None:
        return self.data.calendar

    @staticmethod
    def describe_forecast(predictions: pd.DataFrame, threshold: float) -> dict[str, Any]:
        """One month's forecast as JSON."""
        row = predictions.iloc[0]
        return {
            "probability": float(row["probability"]),
            "alert": bool(row["probability"] >= threshold),
            "base_rate": float(row["base_rate"]),
            "spread": float(row["spread"]),
            "outcome": None if pd.isna(row["y"]) else int(row["y"]),
        }
