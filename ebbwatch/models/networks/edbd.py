"""Extended delta-bar-delta (Minai and Williams, 1990): a learning rate and a momentum for each weight."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from ebbwatch.models.kinds import Edbd


class EdbdState(NamedTuple):
    rate: optax.Updates
    momentum: optax.Updates
    trend: optax.Updates
    change: optax.Updates


def edbd(learning_rate: float, momentum: float, constants: Edbd) -> optax.GradientTransformation:
    """Rates and momenta grow by a step while the gradient keeps its sign, else shrink by a share."""
    c = constants

    def init(weights: optax.Params) -> EdbdState:
        return EdbdState(*(optax.tree.full_like(weights, start) for start in (learning_rate, momentum, 0, 0)))

    def update(
        gradient: optax.Updates, state: EdbdState, weights: optax.Params | None = None
    ) -> tuple[optax.Updates, EdbdState]:
        trend = jax.tree.map(lambda g, old: (1 - c.theta) * g + c.theta * old, gradient, state.trend)

        def adapt(values: optax.Updates, kappa: float, gamma: float, phi: float, limit: float) -> optax.Updates:
            def leaf(value: jax.Array, g: jax.Array, old: jax.Array, new: jax.Array) -> jax.Array:
                grown = value + (kappa * jnp.exp(-gamma * jnp.abs(new)) if gamma else kappa)
                value = jnp.where(old * g > 0, grown, jnp.where(old * g < 0, (1 - phi) * value, value))
                return jnp.minimum(value, limit)

            return jax.tree.map(leaf, values, gradient, state.trend, trend)

        rates = adapt(state.rate, c.kappa_a, c.gamma_a, c.phi_a, c.a_max)
        momenta = adapt(state.momentum, c.kappa_m, c.gamma_m, c.phi_m, c.m_max)
        change = jax.tree.map(lambda a, g, m, last: m * last - a * g, rates, gradient, momenta, state.change)
        return change, EdbdState(rates, momenta, trend, change)

    return optax.GradientTransformation(init, update)


def after_setback(state: EdbdState, cut: float) -> EdbdState:
    """The state to resume from at the best weights: rates and momenta cut, and the way here forgotten."""
    rest = optax.tree.zeros_like(state.change)
    return EdbdState(optax.tree.scale(cut, state.rate), optax.tree.scale(cut, state.momentum), rest, rest)
