"""The one training loop, for every architecture, loss and optimiser.

It is written for one member, whose weights are one vector, and vectorised over a group of them.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import lax

from ebbwatch.models.kinds import Ensemble
from ebbwatch.models.networks.edbd import after_setback, edbd
from ebbwatch.models.networks.layers import Layers
from ebbwatch.models.networks.losses import row_hits, row_losses
from ebbwatch.models.networks.plan import Plan
from ebbwatch.models.networks.rows import Rows

# This is one of XLA's debugging options, and no public setting does its job. It changes how sums are rounded,
# which training magnifies, so a seed gives the predictions that a project has on record only with it.
COMPILER_OPTIONS = {"xla_cpu_multi_thread_eigen": False}


class BestClassifier(NamedTuple):
    weights: jax.Array
    hit_rate: jax.Array


class Member(NamedTuple):
    """`kept` is the result so far, unless there is a `classifier`. Once `running` is false, no result changes."""

    weights: jax.Array
    optimiser: Any
    key: jax.Array
    kept: jax.Array
    best: jax.Array
    checks_since_best: jax.Array
    losses: jax.Array
    running: jax.Array
    classifier: BestClassifier | None

    @property
    def result(self) -> jax.Array:
        return self.classifier.weights if self.classifier else self.kept


@partial(jax.jit, static_argnums=0)
@partial(jax.vmap, in_axes=(None, 0, 0))
def start(settings: Ensemble, weights: jax.Array, key: jax.Array) -> Member:
    """Members that have not been trained or checked."""
    worst = jnp.float32(jnp.inf)
    state = _optimiser(settings).init(weights)
    classifier = BestClassifier(weights, -worst) if settings.keeps_best_hit_rate else None
    return Member(weights, state, key, weights, worst, jnp.int32(0), jnp.full(2, worst), jnp.bool(True), classifier)


@partial(jax.jit, static_argnums=0, compiler_options=COMPILER_OPTIONS)
@partial(jax.vmap, in_axes=(None, 0, None, 1, None))
def advance(plan: Plan, member: Member, rows: Rows, batches: jax.Array | None, updates: jax.Array) -> Member:
    """Make `updates` updates, then a check. `batches` holds the row numbers for each update and member."""
    optimiser = _optimiser(plan.settings)
    penalised = jnp.concatenate([jnp.full(parameter.size, not parameter.is_bias) for parameter in plan.parameters])

    def update(step: jax.Array, member: Member) -> Member:
        key, dropout = jax.random.split(member.key) if plan.settings.dropout else (member.key, None)
        if batches is None:
            x, y = rows.x[: plan.block], rows.y[: plan.block]
        else:
            x, y = (_take(column, batches[step]) for column in (rows.x, rows.y))
        count = rows.training if batches is None else plan.settings.batch_size
        shares = (jnp.arange(len(y)) < count) / count
        gradient = jax.grad(lambda w: _losses(plan, rows, w, x, y, dropout) @ shares)(member.weights)
        change, state = optimiser.update(gradient + rows.decay * penalised * member.weights, member.optimiser)
        return member._replace(weights=member.weights + change, optimiser=state, key=key)

    member = lax.fori_loop(0, updates, update, member)
    weights = member.weights
    if best := member.classifier:
        hit_rates = _measure(plan, rows, lambda x, y: row_hits(_TrainingLayers(plan, weights, None)(x), y))
        now = BestClassifier(weights, hit_rates[1 if plan.settings.early_stopping else 0])
        better = member.running & (now.hit_rate > best.hit_rate) & jnp.isfinite(weights).all()
        member = member._replace(classifier=optax.tree.where(better, now, best))
    return _check(plan.settings, member, _measure(plan, rows, lambda x, y: _losses(plan, rows, weights, x, y, None)))


def _check(settings: Ensemble, member: Member, losses: jax.Array) -> Member:
    """Keep the best weights, go back to them after a setback, and decide whether to stop."""
    watched = losses[1 if settings.early_stopping else 0]
    recovers = settings.optimiser == "edbd"
    improved = member.running & (watched < member.best)
    keep = improved if settings.early_stopping or recovers else member.running
    member = member._replace(
        kept=jnp.where(keep, member.weights, member.kept),
        best=jnp.where(improved, watched, member.best),
        checks_since_best=jnp.where(improved, 0, member.checks_since_best + 1),
        losses=jnp.where(keep if recovers else member.running, losses, member.losses),
    )
    stop = losses[0] < settings.tolerance
    if settings.early_stopping:
        stop |= member.checks_since_best >= settings.patience
    if recovers:
        setback = ~jnp.isfinite(watched) | (watched > settings.edbd.setback * member.best)
        resumed = member._replace(weights=member.kept, optimiser=after_setback(member.optimiser, settings.edbd.cut))
        member = optax.tree.where(setback, resumed, member)
    else:
        stop |= ~jnp.isfinite(losses[0])
    return member._replace(running=member.running & ~stop)


def _measure(plan: Plan, rows: Rows, by_row: Callable[[jax.Array, jax.Array], jax.Array]) -> jax.Array:
    """A measure's mean over the training rows and over the held-out rows, a block at a time to bound memory."""

    def add_block(block: jax.Array, totals: jax.Array) -> jax.Array:
        x, y = (lax.dynamic_slice_in_dim(column, block * plan.block, plan.block) for column in (rows.x, rows.y))
        row = block * plan.block + jnp.arange(plan.block)
        parts = jnp.stack([row < rows.training, (row >= rows.training) & (row < rows.used)])
        return totals + parts.astype(y.dtype) @ by_row(x, y)

    totals = lax.fori_loop(0, (rows.used - 1) // plan.block + 1, add_block, jnp.zeros(2, rows.y.dtype))
    return totals / jnp.stack([rows.training, rows.used - rows.training])


def _losses(plan: Plan, rows: Rows, weights: jax.Array, x: jax.Array, y: jax.Array, key: jax.Array | None) -> jax.Array:
    return row_losses(plan.loss, _TrainingLayers(plan, weights, key)(x), y, rows.centre, rows.scale)


def _take(column: jax.Array, positions: jax.Array) -> jax.Array:
    return column.at[positions].get(mode="promise_in_bounds", wrap_negative_indices=False)


def _optimiser(settings: Ensemble) -> optax.GradientTransformation:
    match settings.optimiser:
        case "sgd":
            return optax.sgd(settings.learning_rate)
        case "momentum":
            return optax.sgd(settings.learning_rate, settings.momentum)
        case "adam":
            return optax.adam(settings.learning_rate, settings.momentum)
        case "edbd":
            return edbd(settings.learning_rate, settings.momentum, settings.edbd)


# Going backwards, XLA multiplies by a copy of the transposed weights faster than by a view of them.
_matmul: Any = jax.custom_vjp(lambda w, h: w @ h)
_matmul.defvjp(
    lambda w, h: (w @ h, (w, h)), lambda saved, back: (back @ saved[1].T, lax.optimization_barrier(saved[0].T) @ back)
)


class _TrainingLayers(Layers):
    """The layers in JAX, with the derivative offset and, given a key, dropout."""

    xp = jnp
    matmul = staticmethod(_matmul)
    settings: Ensemble

    def __init__(self, plan: Plan, weights: jax.Array, key: jax.Array | None) -> None:
        super().__init__(plan.settings, plan.unpack(weights, jnp), plan.channels)
        self.key = key

    def activate(self, z: jax.Array) -> jax.Array:
        # As one long loop it is vectorised. XLA leaves short inner loops, such as a small batch's, scalar.
        h = super().activate(lax.optimization_barrier(z.ravel())).reshape(z.shape)
        offset = self.settings.derivative_offset
        # The added term is zero, and its derivative is the offset.
        return h + offset * (z - lax.stop_gradient(z)) if offset else h

    def drop(self, h: jax.Array) -> jax.Array:
        if self.key is None:
            return h
        self.key, key = jax.random.split(self.key)
        stay = 1 - self.settings.dropout
        return h * jax.random.bernoulli(key, stay, h.shape) / stay

    def recur(self, step: Callable[[Any, jax.Array], Any], state: Any, days: jax.Array) -> Any:
        return lax.scan(lambda state, day: (step(state, day), None), state, days)[0]
