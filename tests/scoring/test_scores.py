import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from ebbwatch.scoring.event_scores import EventScores
from ebbwatch.scoring.events import score


def predictions(y, probability):
    rates = {"base_rate": 0.3, "trailing_rate": 0.1, "last_outcome": np.roll(y, 1), "logistic": 0.5}
    return pd.DataFrame({"y": y, "probability": probability, "spread": 0.0, **rates})


def test_scores_agree_with_scikit_learn():
    random = np.random.default_rng(3)
    probability = random.random(80).round(1)
    y = (random.random(80) < probability).astype(int)
    scores = score(predictions(y, probability), 0.3, 4, 1).as_json()

    brier = metrics.brier_score_loss(y, probability)
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(y, probability))
    assert scores["brier"] == pytest.approx(brier)
    assert scores["brier_skill"] == pytest.approx(1 - brier / metrics.brier_score_loss(y, [0.3] * 80))
    for block, cut in ((scores, 0.3), (scores["at_half"], 0.5)):
        tn, fp, fn, tp = metrics.confusion_matrix(y, probability >= cut).ravel()
        assert block["confusion"] == {"tn": tn, "fp": fp, "fn": fn, "tp": tp}
        assert block["cost"] == 4 * fn + fp
    by_class = [list(scores["classes"][name].values()) for name in ("no_event", "event")]
    np.testing.assert_allclose(np.transpose(by_class), metrics.precision_recall_fscore_support(y, probability >= 0.3))
    assert EventScores(**scores).sentences()[0].startswith("Evidence of skill")


def test_baselines_alert_at_break_even():
    baselines = score(predictions([1, 1, 0, 0, 0], [0.5] * 5), 0.5, 4, 1).baselines
    assert {name: rule.cost for name, rule in baselines.items()} == {
        "always_alert": 3,
        "never_alert": 8,
        "base_rate": 3,
        "trailing_rate": 8,
        "last_outcome": 5,
        "logistic": 3,
    }


@pytest.mark.parametrize("y", [[0], [1], [0, 0, 0], [1, 1, 1]])
def test_one_class_gives_nulls_and_still_a_sentence(y):
    scores = json.loads(json.dumps(score(predictions(y, [0.4] * len(y)), 0.5, 4, 1).as_json(), allow_nan=False))
    assert scores["auc"] is scores["auc_interval"] is scores["average_precision"] is None
    assert "nothing to rank" in EventScores(**scores).sentences()[0]


@pytest.mark.parametrize(
    ("quiet", "missed", "words"),
    [
        (6, 0, "cannot be told from"),
        (30, 0, "is cheaper than"),
        (0, 1, "cannot be told from"),
        (0, 8, "costs more than"),
    ],
)
def test_an_alert_is_called_different_only_beyond_luck(quiet, missed, words):
    """At 4 to 1, six quiet months in a row come one time in four by luck; thirty, one time in 800."""
    y = np.random.default_rng(0).permutation([0, 1] * 40)
    probability = np.ones(80)
    probability[np.flatnonzero(y == 0)[:quiet]] = probability[np.flatnonzero(y == 1)[:missed]] = 0
    assert f"{words} always alerting" in score(predictions(y, probability), 0.5, 4, 1).alert_sentence()


def test_the_headline_is_the_smaller_gain_and_none_without_both_classes():
    rare = predictions([1] + [0] * 39, [0.2] * 40)
    scores = score(rare, 0.5, 4, 1)
    own, trailing = (metrics.brier_score_loss(rare["y"], rare[name]) for name in ("probability", "trailing_rate"))
    assert scores.brier_skill > 0.3
    assert scores.headline()["Brier skill"] == f"{1 - own / trailing:+.2f}" == "-0.83"
    quiet = score(predictions([0] * 40, [0.05] * 40), 0.5, 4, 1)
    assert (quiet.brier_skill, quiet.headline()["Brier skill"]) == (None, "-")


@pytest.mark.parametrize(("threshold", "words"), [(0.0, "'always alert'"), (1.01, "'never alert'")])
def test_a_frozen_alert_is_said_to_be_that(threshold, words):
    assert f"is fixed at {words}" in score(predictions([0, 1] * 5, [0.4] * 10), threshold, 4, 1).alert_sentence()
