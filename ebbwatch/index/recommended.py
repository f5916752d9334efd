"""What `init` writes for each kind of label. docs/scores.md says how these were chosen and how they did."""

from dataclasses import dataclass
from typing import Any

from ebbwatch.index.settings import IndexRecipe

CHOSEN_ON = (2011, 2021)
"""The first and the last year of the months on which the recipes for drawdown and volatility were chosen."""


@dataclass(frozen=True)
class Recommendation:
    """The `use` list of `[features]`, and the `[models]` tables."""

    features: list[str]
    models: dict[str, dict[str, Any]]


def recipe_for(label: str, columns: frozenset[str]) -> Recommendation:
    """The recipe for a label's kind, given the columns of the bars that are usable throughout the sample."""
    if label == "return":
        trading = [f"{column}_growth" for column in ("turnover", "volume") if column in columns]
        features = ["monthly_return", "momentum_3m", "realized_volatility", *trading[:1]]
        return Recommendation(features, {"mlp": {"kind": "mlp"}, "logistic": {"kind": "logistic"}})
    size = "log_average_range" if {"high", "low"} <= columns else "log_average_move"
    if label == "drawdown":
        features = [f"{size}_5d"] if size == "log_average_range" else [f"{size}_5d", f"{size}_20d"]
        return Recommendation(features, {"logistic": {"kind": "logistic", "l2": 5.0}})
    features = [f"{size}_5d", f"{size}_20d", "log_downside_volatility_10d", "distance_from_average_200d"]
    return Recommendation(features, {"logistic": {"kind": "logistic", "l2": 2.0}})


def years_chosen_on(settings: IndexRecipe) -> tuple[int, int] | None:
    """The first and last year on which the built-in recipe that these settings hold was chosen, if they hold one.

    The choice was above all of features, so they hold it if they use all of its features for its kind of label,
    whatever else they add. The recipe for returns is the course's, and was chosen on no data.
    """
    if settings.label.kind == "return":
        return None
    recipes = (recipe_for(settings.label.kind, frozenset(columns)) for columns in ({"high", "low"}, ()))
    return CHOSEN_ON if any({*recipe.features} <= {*settings.features.use} for recipe in recipes) else None
