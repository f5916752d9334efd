import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest

from ebbwatch.scoring.calibration import recalibrate, reliability


def test_recalibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    truth = random.uniform(0.1, 0.7, 5_000)
    stated = expit(3 * logit(truth) + 1)
    assert recalibrate(stated, random.random(5_000) < truth, stated) == pytest.approx(truth, abs=0.03)


@pytest.mark.parametrize("y", [[], [0, 1] * 5, [0] * 40])
def test_too_short_a_past_changes_nothing(y):
    assert list(recalibrate([0.9] * len(y), y, [0.0, 0.3])) == [0.0, 0.3]


def test_recalibration_never_reverses_the_order():
    past = np.linspace(0, 1, 60)
    assert (np.diff(recalibrate(past, past < 0.5, [0.1, 0.5, 0.9])) > 0).all()


def test_reliability_groups_equal_probabilities_together():
    table = reliability([1] * 2 + [0] * 18 + [1] * 15 + [0] * 5, [0.2] * 20 + [0.8] * 20)
    np.testing.assert_allclose(table[["forecast", "observed", "rows"]], [[0.2, 0.1, 20], [0.8, 0.75, 20]])
    assert list(table.loc[0, ["low", "high"]]) == pytest.approx(binomtest(2, 20).proportion_ci(method="wilson"))
