from math import exp

import numpy as np
import optax
import pytest

from ebbwatch.models.kinds import Edbd
from ebbwatch.models.networks.edbd import EdbdState, after_setback, edbd

CONSTANTS = Edbd(theta=0.75, kappa_a=0.1, kappa_m=0.2, gamma_a=1, gamma_m=2, phi_a=0.5, phi_m=0.25, a_max=1)


# The trend was 0.4, and the last change -0.1.
@pytest.mark.parametrize(
    ("before", "gradient", "rate", "momentum", "trend"),
    [
        pytest.param((0.3, 0.4), 0.8, 0.3 + 0.1 * exp(-0.5), 0.4 + 0.2 * exp(-1), 0.5, id="same sign"),
        pytest.param((0.3, 0.4), -0.8, 0.15, 0.3, 0.1, id="sign flips"),
        pytest.param((0.3, 0.4), 0.0, 0.3, 0.4, 0.3, id="no gradient"),
        pytest.param((0.99, 0.89), 0.8, 1.0, 0.9, 0.5, id="at the limits"),
    ],
)
def test_each_branch_matches_a_step_worked_by_hand(before, gradient, rate, momentum, trend):
    state = EdbdState(*np.float32([*before, 0.4, -0.1]))
    change, state = edbd(0.3, 0.4, CONSTANTS).update(np.float32(gradient), state)
    by_hand = -rate * gradient - 0.1 * momentum
    np.testing.assert_allclose([change, *state], [by_hand, rate, momentum, trend, by_hand], rtol=1e-6)


def test_without_increments_and_decrements_it_is_plain_momentum():
    optimisers = edbd(0.3, 0.4, Edbd(kappa_a=0, kappa_m=0, phi_a=0, phi_m=0)), optax.sgd(0.3, 0.4)
    gradients = [{"w": row} for row in np.random.default_rng(0).normal(size=(20, 5)).astype(np.float32)]
    states = [optimiser.init(gradients[0]) for optimiser in optimisers]
    for gradient in gradients:
        steps = [optimiser.update(gradient, state) for optimiser, state in zip(optimisers, states, strict=True)]
        (ours, plain), states = zip(*steps, strict=True)
        np.testing.assert_allclose(ours["w"], plain["w"], atol=1e-6)


def test_a_setback_cuts_the_rates_and_forgets_the_last_change():
    state = after_setback(EdbdState(*np.float32([0.4, 0.8, np.nan, np.inf])), cut=0.5)
    np.testing.assert_allclose(state, [0.2, 0.4, 0, 0])
