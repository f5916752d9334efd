"""The study file of a firm study. The defaults are the thesis's, with a lag of four months."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from ebbwatch.evaluation.recipe import Candidates, FeatureList, RecipeSettings, Sample
from ebbwatch.evaluation.study_file import StudySettings
from ebbwatch.models.kinds import Logistic, LogitNetwork, Ols, OlsNetwork
from ebbwatch.reading.source import FileSettings, Text
from ebbwatch.settings import Day, Settings
from ebbwatch.splits import Split, is_feature

KEYS = ("firm", "period_end", "published", "months_covered")
"""The columns of the statements that are no items."""

Interim = Literal["year_to_date", "quarter", "twelve_months"]


class StatementSettings(FileSettings):
    """What a file with several statements a year cannot always say of itself.

    `flows` are items that build up over a period, and `stocks` are taken as they stand. `interim` is the span
    that a row's flows cover, and `year_end_month` the month in which a year to date is complete.
    """

    flows: tuple[str, ...] = ()
    stocks: tuple[str, ...] = ()
    interim: Interim | None = None
    year_end_month: int = Field(12, ge=1, le=12, strict=True)

    @model_validator(mode="after")
    def _flow_or_stock(self) -> Self:
        if both := [item for item in self.flows if item in self.stocks]:
            raise ValueError(f"{both[0]!r} is in both flows and stocks")
        return self


class Prices(FileSettings):
    """`adjusted` vouches for closes whose header does not. `accept` gives, by firm and day, why a jump is real."""

    calendar: str | None = None
    adjusted: bool = False
    accept: dict[str, dict[Day, Text]] = Field(default_factory=dict)


class Timing(Settings):
    """Portfolios are formed at the end of `formation_month`: by default, `lag_months` after December."""

    lag_months: int = Field(4, ge=0, le=24, strict=True)
    formation_month: int = Field(4, ge=1, le=12, strict=True)
    max_age_months: int = Field(18, ge=1, le=120, strict=True)

    @model_validator(mode="before")
    @classmethod
    def _form_when_december_is_usable(cls, table: Any) -> Any:
        if isinstance(table, dict) and isinstance(table.get("lag_months"), int):
            return {"formation_month": (table["lag_months"] - 1) % 12 + 1} | table
        return table


class Ratio(Settings):
    """One item over another, or one item's growth over a year."""

    divide: str | None = None
    by: str | None = None
    growth: str | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (bool(self.divide), bool(self.by), bool(self.growth)) not in ((True, True, False), (False, False, True)):
            raise ValueError('write { divide = "ITEM", by = "ITEM" } or { growth = "ITEM" }')
        return self

    @property
    def items(self) -> list[str]:
        return [item for item in (self.divide, self.by, self.growth) if item]


class FirmFeatures(FeatureList):
    """`clip` is the share of each year's firms that is pulled in at either end."""

    clip: float = Field(0.025, ge=0, lt=0.5)


class FirmLabel(Settings):
    kind: Literal["abnormal_return", "above_median", "classes"] = "abnormal_return"
    classes: int = Field(4, ge=2, le=20, strict=True)
    clip: float = Field(0.01, ge=0, lt=0.5)


class FirmSplit(Split):
    """A year's returns are complete on the day the next portfolio is formed, and may be learned that day."""

    train: float = Field(0.35, gt=0, lt=1)
    validation: float = Field(0.25, gt=0, lt=1)
    refit: Literal["never", "yearly"] = "yearly"
    window: int | None = Field(6, ge=1)

    same_day = True
    fewest_days: ClassVar[dict[str, int]] = {"train": 2, "validation": 2, "test": 2}


class Portfolio(Settings):
    quantiles: int = Field(5, ge=2, le=20, strict=True)
    trading_cost: float = Field(0.003, ge=0, lt=1)


def _thesis_models() -> dict[str, Any]:
    return {"ols": Ols(), "logit": Logistic(l2=0.0), "ols_network": OlsNetwork(), "logit_network": LogitNetwork()}


class FirmRecipe(RecipeSettings):
    kind: Literal["firms"]
    sample: Sample
    timing: Timing = Timing()
    ratios: dict[str, Ratio] = Field(default_factory=dict)
    features: FirmFeatures
    label: FirmLabel = FirmLabel()
    split: FirmSplit = FirmSplit()
    models: Candidates = Field(default_factory=_thesis_models)
    portfolio: Portfolio = Portfolio()

    @model_validator(mode="before")
    @classmethod
    def _use_every_ratio(cls, tables: Any) -> Any:
        if isinstance(ratios := tables.get("ratios"), dict) and isinstance(own := tables.get("features", {}), dict):
            return tables | {"features": {"use": list(ratios)} | own}
        return tables

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if taken := [name for name in self.features.use if name in KEYS or not is_feature(name)]:
            raise ValueError(f"features.use: the name {taken[0]!r} is taken. Rename that column or ratio.")
        for name, model in self.models.items():
            if model.window:
                raise ValueError(f"models.{name}: {model.kind!r} reads daily bars, which a firm study lacks.")
        return self

    @property
    def outcomes(self) -> tuple[str, ...]:
        """Every target is drawn from the same returns, so they spend the same months."""
        return ("abnormal_return",)

    @property
    def items(self) -> list[str]:
        """The columns of the statements that the features need."""
        needs = [self.ratios[name].items if name in self.ratios else [name] for name in self.features.use]
        return list(dict.fromkeys(item for own in needs for item in own))


class FirmSettings(FirmRecipe, StudySettings):
    data: StatementSettings
    prices: Prices

    @property
    def files(self) -> dict[str, FileSettings]:
        return {"data": self.data, "prices": self.prices}

    @property
    def calendar(self) -> str | None:
        return self.prices.calendar
