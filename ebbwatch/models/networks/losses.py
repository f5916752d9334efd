"""Each row's loss. A network learns standardised values, so the relative losses first undo that."""

import jax
import jax.numpy as jnp
import optax

from ebbwatch.models.kinds import Loss

# Where a prediction's logarithm is taken, it is held this far above minus one.
_LOG_FLOOR = 1e-4

# JAX's own derivative needs a logarithm, which an update can do without.
_softplus = jax.custom_jvp(jax.nn.softplus)
_softplus.defjvps(lambda change, _, z: change * (0.5 + 0.5 * jnp.tanh(0.5 * z)))


def row_losses(loss: Loss, outputs: jax.Array, y: jax.Array, centre: jax.Array, scale: jax.Array) -> jax.Array:
    """From outputs by rows. `centre + scale * y` is a value in its own units."""
    if len(outputs) > 1:
        return optax.softmax_cross_entropy(outputs, jax.nn.one_hot(y.astype(int), len(outputs), axis=0), axis=0)
    output = outputs[0]
    match loss:
        case "cross_entropy":
            return _softplus(output) - y * output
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
