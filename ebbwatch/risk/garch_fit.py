"""Estimating GJR-GARCH(1,1) with `arch`. Worker processes import this, so it imports little."""

import warnings

import numpy as np

from ebbwatch.startup import quick_imports


def estimate(returns: np.ndarray) -> np.ndarray:
    """The mean, omega, alpha, gamma and beta of returns that are plain fractions."""
    with quick_imports():
        from arch import arch_model

    # The optimiser works best on returns of about unit size.
    unit = returns.std() or 1.0
    with warnings.catch_warnings(action="ignore"):
        fitted = arch_model(returns / unit, p=1, o=1, q=1, rescale=False).fit(disp="off", show_warning=False)
    return fitted.params.to_numpy() * [unit, unit**2, 1, 1, 1]
