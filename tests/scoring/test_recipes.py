import tomllib

import pandas as pd
import pytest

from benchmarks.recipes import CHOSEN_ON, REFERENCE, load, walk_forward
from ebbwatch.index.recommended import recipe_for
from ebbwatch.workspace.project import BUNDLED, Project


@pytest.fixture(scope="module")
def indices(shared):
    return [load(shared, index) for index in CHOSEN_ON]


@pytest.mark.parametrize(("label", "reference", "floor"), [("drawdown", 0.077, 0.09), ("volatility", 0.281, 0.30)])
def test_the_recipes_beat_the_reference_and_the_trailing_rate(indices, label, reference, floor):
    def mean(recipe):
        return pd.DataFrame(walk_forward(bars, label, recipe) for bars in indices).mean()

    recommended = mean(recipe_for(label, frozenset({"close", "high", "low"})))
    assert mean(REFERENCE)["brier_skill"] == pytest.approx(reference, abs=0.001)
    assert recommended["brier_skill"] >= floor
    assert recommended["brier"] < recommended["trailing_brier"]


@pytest.mark.parametrize("label", ["drawdown", "volatility"])
def test_an_example_holds_the_recipe_and_tests_on_later_months(label):
    example = tomllib.loads(Project(BUNDLED).study_file(f"hs300_{label}").read_text(encoding="utf-8"))
    recipe = recipe_for(label, frozenset({"close", "high", "low"}))
    assert (example["features"]["use"], example["models"]) == (recipe.features, recipe.models)
    assert example["split"]["test_start"].year == 2022
