"""The network engine as scikit-learn estimators. Rows are taken to be in time order."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ebbwatch.errors import EbbwatchError
from ebbwatch.models.fitting import fit
from ebbwatch.models.kinds import Activation, Edbd, Loss, Network, Optimiser, Target

_DEFAULT = Network()


@dataclass(kw_only=True, repr=False, eq=False)
class _NetworkEstimator(BaseEstimator):
    members: int = _DEFAULT.members
    hidden: tuple[int, ...] | Literal["auto"] = _DEFAULT.hidden
    activation: Activation = _DEFAULT.activation
    optimiser: Optimiser = _DEFAULT.optimiser
    learning_rate: float = _DEFAULT.learning_rate
    momentum: float = _DEFAULT.momentum
    l2: float = _DEFAULT.l2
    dropout: float = _DEFAULT.dropout
    batch_size: int = _DEFAULT.batch_size
    epochs: int | None = None
    updates: int | None = None
    check_every: int | None = None
    tolerance: float = _DEFAULT.tolerance
    early_stopping: bool = _DEFAULT.early_stopping
    holdout: float = _DEFAULT.holdout
    patience: int = _DEFAULT.patience
    loss: Loss | None = None
    derivative_offset: float = _DEFAULT.derivative_offset
    edbd: Edbd | dict[str, float] | None = None
    seed: int = _DEFAULT.seed

    def _fit(self, x: np.ndarray, y: np.ndarray, target: Target, decided: Any, known: Any) -> Self:
        given = {name: value for name, value in self.get_params().items() if value is not None}
        # A parameter search hands over NumPy's numbers.
        settings = Network(**{name: np.asarray(value).tolist() for name, value in given.items()})
        decided = np.arange(len(y)) if decided is None else np.asarray(decided)
        known = decided if known is None else np.asarray(known)
        table = pd.DataFrame({"entity": "", "decided": decided, "known": known, "y": y}).join(_frame(x))
        try:
            (self.model_,) = fit(settings, table, [np.arange(len(y))], target)
        except EbbwatchError as error:
            raise ValueError(error) from error
        for note in self.model_.notes:
            warnings.warn(note, ConvergenceWarning, stacklevel=3)
        return self

    def _rows(self, X: ArrayLike) -> pd.DataFrame:
        check_is_fitted(self)
        return _frame(validate_data(self, X, reset=False))


class NetworkClassifier(ClassifierMixin, _NetworkEstimator):
    """An ensemble of networks that standardises its inputs and averages its members' probabilities.

    The parameters are the settings of the kind `network`, and None means that kind's default. After
    fitting, `model_` has the members, the learning curves and any notes.
    """

    def fit(
        self, X: ArrayLike, y: ArrayLike, *, decided: ArrayLike | None = None, known: ArrayLike | None = None
    ) -> Self:
        """Early stopping holds out the latest rows by `decided`, and purges labels `known` too late."""
        x, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        return self._fit(x, numbers, "classes", decided, known)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Rows by classes."""
        rows = self._rows(X)
        return self.model_.probabilities(rows).mean(axis=0).T

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class NetworkRegressor(RegressorMixin, _NetworkEstimator):
    """The counterpart of `NetworkClassifier` for values, with the same parameters."""

    def fit(
        self, X: ArrayLike, y: ArrayLike, *, decided: ArrayLike | None = None, known: ArrayLike | None = None
    ) -> Self:
        """Early stopping holds out the latest rows by `decided`, and purges labels `known` too late."""
        x, values = validate_data(self, X, y, y_numeric=True)
        return self._fit(x, values, "value", decided, known)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The members' mean for each row."""
        rows = self._rows(X)
        return self.model_.predict(rows)


def _frame(x: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(x).add_prefix("x")
