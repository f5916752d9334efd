"""The checks on fitted models and on their validation predictions."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from data_checks.adapter import Suite, flag, watchlist
from ebbwatch.models.fitted import Fitted
from ebbwatch.splits import Split, known_by


def _models(models: Mapping[str, Fitted], training: pd.DataFrame) -> pd.DataFrame:
    """A row for each candidate."""
    found = {}
    for name, model in models.items():
        features = training[model.centre.index].astype(float)
        same = (model.centre - features.mean()).abs() <= 1e-6 * (features.std() + features.mean().abs())
        found[name] = {
            "scaled_on_training": bool(same.all()),
            "features": ", ".join(same.index[~same]),
        }
    return pd.DataFrame.from_dict(found, orient="index")


MODELS = Suite(
    "model",
    _models,
    [
        flag(
            "scaled_on_training",
            "Each model's scaler has seen the training rows and no others.",
            "Fit the scaler inside the model.",
            detail="features",
        ),
    ],
)


FITS = watchlist("fits", {"fits_ended_normally": ("Each fit ended normally.", "")})


def _predictions(predictions: pd.DataFrame, split: Split) -> pd.DataFrame:
    """A row for each decision day."""
    found = pd.DataFrame(
        {
            "predictions_finite": np.isfinite(predictions["prediction"].astype(float)),
            "refits_purged": known_by(predictions["fitted_through"], predictions["decided"], same_day=split.same_day),
        }
    )
    return found.groupby(predictions["decided"].dt.date, dropna=False).all()


PREDICTIONS = Suite(
    "validation",
    _predictions,
    [
        flag("predictions_finite", "Each prediction is a number.", "Lower the model's learning rate."),
        flag("refits_purged", "No model has learned a label from after the day it predicts.", "Purge each refit."),
    ],
)
