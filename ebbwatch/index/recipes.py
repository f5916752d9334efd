"""What `init` writes for each kind of label. docs/scores.md says how these were chosen and how they did."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Recommendation:
    """The `use` list of `[features]`, and the `[models]` tables."""

    features: list[str]
    models: dict[str, dict[str, Any]]


def recipe_for(label: str, columns: frozenset[str]) -> Recommendation:
    """The recipe for a label's kind, given the columns of the bars that are usable throughout the sample."""
    logistic = {"logistic": {"kind": "logistic"}}
    if label == "return":
        trading = [f"{column}_growth" for column in ("turnover", "volume") if column in columns]
        features = ["monthly_return", "momentum_3m", "realized_volatility", *trading[:1]]
        return Recommendation(features, {"mlp": {"kind": "mlp"}} | logistic)
    recent = "range" if {"high", "low"} <= columns else "ewm"
    return Recommendation(
        [f"log_{recent}_volatility_5d", f"log_{recent}_volatility_20d", "log_ewm_volatility_60d"], logistic
    )
