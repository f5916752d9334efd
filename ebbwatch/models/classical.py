"""The kinds that scikit-learn fits, reduced to plain weights."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from ebbwatch.models.fitted import Learned
from ebbwatch.models.fold import Fold
from ebbwatch.models.kinds import Logistic, Mlp


def learn(settings: object, fold: Fold) -> Learned:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if isinstance(settings, Mlp):
            m = MLPClassifier(settings.hidden, max_iter=settings.epochs, random_state=settings.seed).fit(
                fold.x, fold.y
            )
            w = {
                f"dense{i}": np.c_[c.T, b][None]
                for i, (c, b) in enumerate(zip(m.coefs_, m.intercepts_, strict=True))
            }
            curves = np.c_[1 : m.n_iter_ + 1, m.loss_curve_, np.full(m.n_iter_, np.nan)]
            return Learned(
                w,
                curves,
                [f"Training did not converge in {m.n_iter_} epochs."] * (m.n_iter_ == settings.epochs),
            )
        assert isinstance(settings, Logistic)
        m = LogisticRegression(C=1 / settings.l2 if settings.l2 else np.inf).fit(fold.x, fold.y)
        return Learned({"dense0": np.c_[m.coef_, m.intercept_][None]})
