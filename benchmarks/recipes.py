"""The recipes that `init` writes, against logistic regression on the three price features.

    uv run python benchmarks/recipes.py [DATA_FOLDER]

Data from 2000, yearly refits, decision months 2011-01 to 2021-11. No later bar is used.
"""

import sys
from pathlib import Path

import pandas as pd

from ebbwatch.evaluation.walk_forward import Walk
from ebbwatch.index.labels import make_labels
from ebbwatch.index.recommended import Recommendation, recipe_for
from ebbwatch.index.settings import IndexSettings
from ebbwatch.index.task import IndexTask
from ebbwatch.market.features import Feature, make_features
from ebbwatch.market.indicators import indicator, month_ends
from ebbwatch.reading.bars import read_bar_file
from ebbwatch.reading.source import DataSettings
from ebbwatch.splits import Table

CHOSEN_ON = ("hs300", "csi500", "sse50", "sp500", "dax", "hang_seng", "nikkei225")
OTHERS = ("cac40", "sensex", "sse_composite")
FIRST, LAST, FIRST_DECISION = "2000-01-01", "2021-12-31", "2011-01"
REFERENCE = Recommendation(["monthly_return", "momentum_3m", "realized_volatility"], {"logistic": {}})


def load(folder: Path, index: str) -> pd.DataFrame:
    path = folder / ("hs300/hs300_daily.csv" if index == "hs300" else f"indices/{index}.csv")
    bars = read_bar_file(path, DataSettings(path=str(path))).frame.loc[FIRST:LAST].dropna(subset="close")
    unfinished = bars.index[-1].day < 28
    return bars.iloc[: month_ends(bars.index)[-2] + 1] if unfinished else bars


def walk_forward(bars: pd.DataFrame, label: str, recipe: Recommendation) -> dict[str, float]:
    study = IndexSettings.model_validate(
        {
            "data": {"path": "unused"},
            "sample": {"end": LAST},
            "label": {"kind": label},
            "split": {"refit": "yearly"},
            "models": recipe.models,
        }
    )
    ends = bars.index[month_ends(bars.index)]
    features = make_features([Feature(name, indicator(name).compute) for name in recipe.features], bars, ends)
    table = make_labels(bars["close"], ends, study.label).merge(features).dropna(ignore_index=True)
    task, (model,) = IndexTask(study.split, study.models, study.alert), study.models.values()
    walk = Walk(Table(table), study.split, FIRST_DECISION)
    predictions = task.predict(walk, table.index[table["decided"] >= FIRST_DECISION], model)
    scores = task.score(task.beside_rivals(walk, predictions, model), 0.2).as_json()
    trailing = scores["baselines"]["trailing_rate"]["brier"]
    return {name: scores[name] for name in ("auc", "brier_skill", "brier")} | {"trailing_brier": trailing}


def compare(bars: dict[str, pd.DataFrame], label: str) -> pd.DataFrame:
    """One row for each recipe and index."""
    recipes = {
        "reference": REFERENCE,
        "init": recipe_for(label, frozenset({"close", "high", "low"})),
        "init, closes only": recipe_for(label, frozenset({"close"})),
    }
    scores = {
        (name, index): walk_forward(own, label, recipe)
        for name, recipe in recipes.items()
        for index, own in bars.items()
    }
    return pd.DataFrame.from_dict(scores, orient="index")


def main(folder: Path | str = Path(__file__).parents[2] / "shared" / "data") -> None:
    for indices in (CHOSEN_ON, OTHERS):
        bars = {index: load(Path(folder), index) for index in indices}
        for label in ("drawdown", "volatility"):
            scores = compare(bars, label)
            print(f"\n{label}: mean of {', '.join(indices)}")
            print(scores.groupby(level=0).mean().round(4).to_string())
            print(scores["brier_skill"].unstack().round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
