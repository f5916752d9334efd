import numpy as np
import pytest

from ebbwatch.scoring.threshold import best_threshold, cost_curve


def cost(y, probability, cut):
    return sum(4 * (event and p < cut) + (not event and p >= cut) for event, p in zip(y, probability, strict=True))


@pytest.mark.parametrize("seed", range(20))
def test_the_search_agrees_with_brute_force(seed):
    random = np.random.default_rng(seed)
    probability = random.integers(0, 11, 25) / 10
    y = random.random(25) < probability**3
    cheapest = min(cost(y, probability, cut) for cut in np.linspace(-0.05, 1.05, 12))
    assert cost(y, probability, best_threshold(y, probability, 4, 1)) == cheapest
    curve = cost_curve(y, probability, 4, 1)
    assert list(curve["cost"]) == [cost(y, probability, cut) for cut in curve["threshold"]]


def test_always_and_never_hold_on_any_later_probability():
    later = np.array([0, 1], dtype=np.float32)
    assert (later >= best_threshold([1, 1], [0.4, 0.6], 4, 1)).all()
    assert not (later >= best_threshold([0, 0], [0.4, 0.6], 4, 1)).any()


def test_a_tie_goes_to_the_cut_nearest_break_even():
    # The cuts 0.2, 0.55 and 0.9 each cost two mistakes.
    assert best_threshold([0, 1, 0, 1, 0, 1], [0.1, 0.2, 0.3, 0.55, 0.6, 0.9], 1, 1) == 0.55
