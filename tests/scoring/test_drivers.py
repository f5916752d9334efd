import numpy as np
import pandas as pd
import pytest

from ebbwatch.scoring.drivers import contributions, importance

FEATURES = ["unused", "a", "return[t-0]", "absolute_return[t-0]"]


def test_shuffling_a_linear_term_costs_twice_its_variance():
    rows = pd.DataFrame(np.random.default_rng(0).standard_normal((500, 4)), columns=FEATURES)
    rows["absolute_return[t-0]"] = rows["return[t-0]"].abs()
    rows["y"] = 3 * rows["a"]

    def predict(rows):
        """Only shuffling the window's columns apart would let the second term differ from zero."""
        return 3 * rows["a"] + rows["absolute_return[t-0]"] - rows["return[t-0]"].abs()

    table = importance(predict, rows, FEATURES)
    expected = {"a": 2 * rows["y"].var(), "unused": 0, "daily_window": 0}
    assert table["feature"][0] == "a"
    assert dict(table[["feature", "importance"]].to_numpy()) == pytest.approx(expected, rel=0.05, abs=1e-12)


def test_contributions_split_an_interaction_evenly_and_add_up():
    row, typical = (pd.DataFrame({"entity": ["x"], "a": 2.0, "b": 3.0, "c": 5.0}), pd.Series({"a": 0, "b": 0, "c": 1}))
    found = contributions(lambda rows: rows["a"] * rows["b"] - rows["c"], row, typical)
    assert found.to_dict() == pytest.approx({"a": 3, "b": 3, "c": -4})


def test_the_columns_of_a_users_feature_move_together():
    rows = pd.DataFrame(np.random.default_rng(0).standard_normal((200, 2)), columns=["mine:pair.a", "mine:pair_2"])
    rows = rows.assign(**{"mine:pair.b[1]": rows["mine:pair.a"]}, y=0.0)
    table = importance(lambda rows: rows["mine:pair.a"] - rows["mine:pair.b[1]"], rows, list(rows.columns[:-1]))
    assert dict(table[["feature", "importance"]].to_numpy()) == {"mine:pair": 0, "mine:pair_2": 0}
