"""Each row's loss. A network learns standardised values, so the relative losses first undo that."""

import jax
import jax.numpy as jnp
import optax

from ebbwatch.errors import DataError, StudyError
from ebbwatch.models.fold import Fold
from ebbwatch.models.kinds import Ensemble, Loss

# Where a prediction's logarithm is taken, it is held this far above minus one.
_LOG_FLOOR = 1e-4

# JAX's own derivative needs a logarithm, which an update can do without.
_softplus = jax.custom_jvp(jax.nn.softplus)
_softplus.defjvps(lambda change, _, z: change * (0.5 + 0.5 * jnp.tanh(0.5 * z)))


def choose_loss(settings: Ensemble, fold: Fold) -> Loss:
    """The loss that the settings name, if it suits the fold's targets, or else the usual one for them."""
    has_classes = fold.classes > 0
    loss = settings.loss or ("cross_entropy" if has_classes else "mse")
    learns_classes = loss in ("cross_entropy", "brier")
    if learns_classes != has_classes:
        target = "classes" if has_classes else "values"
        raise StudyError(f"The loss {loss!r} cannot learn {target}. Remove `loss` to get the one that can.")
    if loss == "mape" and (fold.y == 0).any():
        raise DataError("The loss 'mape' divides by the target, which is zero in some rows. Use 'mae'.")
    if loss == "msle" and fold.y.min() <= -1:
        raise DataError(f"The loss 'msle' needs targets above -1, and the lowest is {fold.y.min():g}. Use 'mse'.")
    return loss


def row_losses(loss: Loss, outputs: jax.Array, y: jax.Array, centre: jax.Array, scale: jax.Array) -> jax.Array:
    """From outputs by rows. `centre + scale * y` is a value in its own units."""
    if len(outputs) > 1:
        classes = jax.nn.one_hot(y.astype(int), len(outputs), axis=0)
        if loss == "brier":
            return optax.l2_loss(jax.nn.softmax(outputs, axis=0), classes).sum(axis=0)
        return optax.softmax_cross_entropy(outputs, classes, axis=0)
    output = outputs[0]
    match loss:
        case "cross_entropy":
            return _softplus(output) - y * output
        case "brier":
            return optax.l2_loss(jax.nn.sigmoid(output), y)
        case "mse":
            return optax.l2_loss(output, y)
        case "mae":
            return jnp.abs(output - y)
        case "mape":
            return jnp.abs((output - y) / (y + centre / scale))
        case "msle":
            predicted = jnp.maximum(centre + scale * output, _LOG_FLOOR - 1)
            error = jnp.log1p(predicted) - jnp.log1p(centre + scale * y)
            # Dividing by the spread on the log scale gives this loss the size of the others.
            return optax.l2_loss(error * (1 + centre) / scale)


def row_hits(outputs: jax.Array, y: jax.Array) -> jax.Array:
    """From outputs by rows, 1 where the likeliest class is the true one."""
    likeliest = outputs.argmax(axis=0) if len(outputs) > 1 else outputs[0] > 0
    return (likeliest == y).astype(y.dtype)
