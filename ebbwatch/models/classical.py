"""The single models, fitted with scikit-learn and NumPy and reduced to plain arrays."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache, singledispatch

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPClassifier
from threadpoolctl import ThreadpoolController

from ebbwatch.errors import DataError
from ebbwatch.models import trees
from ebbwatch.models.fold import Fold, Learned, Weights
from ebbwatch.models.kinds import GradientBoosting, Logistic, Mlp, Ols, Perceptron
from ebbwatch.settings import Settings

# Work shorter than this is done before worker processes would have started.
SECONDS_WORTH_SHARING = 6.0


def learn_each(
    settings: Settings, folds: Iterator[Fold], count: int, progress: Callable[[float], object]
) -> Iterator[Learned]:
    """One model for each of `count` folds, in order: here at first, and on every core if that proves slow."""
    for done, fold in enumerate(folds, start=1):
        started = time.thread_time()
        learned = _learn_on_one_core(settings, fold)
        # The first fold also pays for imports.
        slow = done > 1 and (time.thread_time() - started) * (count - done) > SECONDS_WORTH_SHARING
        progress(1)
        yield learned
        if slow:
            for learned in Parallel(-1, return_as="generator")(delayed(_learn_on_one_core)(settings, f) for f in folds):
                progress(1)
                yield learned


def _learn_on_one_core(settings: Settings, fold: Fold) -> Learned:
    """One thread keeps sums in one order on any machine. Learners report convergence in their notes."""
    with _threads().limit(limits=1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return _learn(settings, fold)


_threads = cache(ThreadpoolController)


@singledispatch
def _learn(settings: Settings, fold: Fold) -> Learned:
    raise TypeError(f"no learner is registered for {type(settings).__name__}")


@_learn.register
def _mlp(settings: Mlp, fold: Fold) -> Learned:
    model = MLPClassifier(
        hidden_layer_sizes=settings.hidden,
        activation={"sigmoid": "logistic", "linear": "identity"}.get(settings.activation, settings.activation),
        alpha=settings.l2,
        learning_rate_init=settings.learning_rate,
        max_iter=settings.epochs,
        random_state=settings.seed,
    )
    # scikit-learn turns Ctrl-C into a warning, and would hand back a half-trained model.
    warnings.filterwarnings("error", "Training interrupted by user")
    try:
        model.fit(fold.x, fold.y)
    except UserWarning:
        raise KeyboardInterrupt from None
    except ValueError as error:
        raise DataError(f"The mlp could not be trained. Lower `learning_rate`. ({error})") from error
    weights = _dense([matrix.T for matrix in model.coefs_], model.intercepts_)
    return Learned(weights, _curve(model.loss_curve_), _unconverged(model.n_iter_, model.max_iter))


@_learn.register
def _logistic(settings: Logistic, fold: Fold) -> Learned:
    # From 1.10 scikit-learn prefers `alpha`, which its last release for Python 3.11 lacks. A user can do nothing.
    warnings.filterwarnings("ignore", "'C' was deprecated", FutureWarning)
    model = LogisticRegression(C=1 / settings.l2 if settings.l2 else np.inf, max_iter=1000).fit(fold.x, fold.y)
    return Learned(_dense([model.coef_], [model.intercept_]), notes=_unconverged(model.n_iter_[0], model.max_iter))


@_learn.register
def _ols(settings: Ols, fold: Fold) -> Learned:
    model = LinearRegression().fit(fold.x, fold.y[:, None])
    return Learned(_dense([model.coef_], [model.intercept_]))


@_learn.register
def _perceptron(settings: Perceptron, fold: Fold) -> Learned:
    signed = np.c_[fold.x, np.ones(len(fold.y))] * (2 * fold.y[:, None] - 1)
    weights = best = np.zeros(signed.shape[1])
    wrong, errors = np.arange(len(signed)), [np.inf]
    for draw in np.random.default_rng(settings.seed).random(settings.updates):
        weights = weights + signed[wrong[int(draw * len(wrong))]]
        (wrong,) = (signed @ weights <= 0).nonzero()
        best = weights if len(wrong) < errors[-1] else best
        errors.append(min(len(wrong), errors[-1]))
        if not len(wrong):
            break
    # A perceptron gives only a side. A logistic curve over the distance to its boundary gives a probability.
    direction = best[None, :-1] / (np.linalg.norm(best[:-1]) or 1)
    curve = LogisticRegression().fit(fold.x @ direction.T, fold.y)
    boundary = _dense([curve.coef_ @ direction], [curve.intercept_])
    return Learned(boundary, _curve(np.divide(errors[1:], len(signed))))


@_learn.register
def _gradient_boosting(settings: GradientBoosting, fold: Fold) -> Learned:
    # Slow to import, and needed by this kind only.
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    model = (HistGradientBoostingClassifier if fold.classes else HistGradientBoostingRegressor)(
        max_iter=settings.trees,
        max_depth=settings.depth,
        min_samples_leaf=settings.min_leaf,
        learning_rate=settings.learning_rate,
        l2_regularization=settings.l2,
        early_stopping=False,  # scikit-learn's would hold out random rows
        random_state=settings.seed,
    )
    return Learned(trees.extract(model.fit(fold.x, fold.y)))


def _dense(matrices: Sequence[np.ndarray], biases: Sequence[np.ndarray]) -> Weights:
    """Layers of outputs by inputs, as an ensemble of one."""
    weights = {f"dense{layer}": matrix[None] for layer, matrix in enumerate(matrices)}
    return weights | {f"dense{layer}_bias": bias[None, :, None] for layer, bias in enumerate(biases)}


def _curve(losses: Sequence[float] | np.ndarray) -> np.ndarray:
    return np.c_[1 : len(losses) + 1, losses, np.full(len(losses), np.nan)]


def _unconverged(iterations: int, limit: int) -> list[str]:
    return [f"Training did not converge in {limit} iterations."] if iterations >= limit else []
