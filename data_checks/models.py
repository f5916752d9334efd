"""The checks on fitted models and on their validation predictions."""

from typing import Any

import pandas as pd

from data_checks import gxe
from data_checks.suite import Check, Suite, filled, finite, none_found, ordered
from ebbwatch.evaluation.point_forecaster import PointForecaster
from ebbwatch.evaluation.stages import Models, Splits
from ebbwatch.evaluation.validation import Validation
from ebbwatch.splits import Split

_ROUNDING = 1e-6


def _scalers(model: Models, splits: Splits, split: Split, forecasters: dict[str, PointForecaster]) -> pd.DataFrame:
    """For each candidate and feature, how far its scaler's centre is from the mean of the training rows."""
    training = splits.part("train")
    if split.window:
        training = training[training["decided"].isin(training["decided"].unique()[-split.window :])]
    found = {}
    for name, refit in model.first.items():
        centre = forecasters[name].load(refit.model).centre
        values = training[centre.index].astype(float)
        size = (values.std() + values.mean().abs()).replace(0, 1)
        # A model that reads only a daily window has no feature of this sort, and gets one row.
        gaps = (centre - values.mean()) / size if len(centre) else pd.Series({"": 0.0})
        found[name] = gaps.rename_axis("feature").reset_index(name="gap")
    return pd.concat(found).droplevel(1)


SCALERS = Suite(
    "model",
    _scalers,
    [
        Check(
            "scaled_on_training",
            "Each model's scaler has seen the training rows and no others.",
            lambda: [
                *filled("gap"),
                gxe.ExpectColumnValuesToBeBetween(column="gap", min_value=-_ROUNDING, max_value=_ROUNDING),
            ],
            "Fit the scaler inside the model.",
            detail="{feature}",
        ),
    ],
)


def _notes(model: Models) -> pd.DataFrame:
    """Among several candidates a poor fit needs no action, since validation judges it."""
    notes = [f"{name}: {note}" for name, refit in model.first.items() for note in refit.notes]
    return pd.DataFrame({"notes": [" ".join(notes) or None], "has_rivals": len(model.first) > 1})


FITS = Suite(
    "fits",
    _notes,
    [
        Check(
            "fits_ended_normally",
            "Each fit ended normally.",
            lambda: none_found("notes"),
            severity="warning",
            detail="{notes}",
            note="has_rivals",
        )
    ],
    whole_study=True,
)


def predictions(*columns: str) -> Suite:
    """The checks on validation's predictions, which lie in these columns."""

    def frame(validation: Validation[Any]) -> pd.DataFrame:
        return validation.predictions.set_axis(validation.predictions["decided"].array)

    return Suite(
        "validation",
        frame,
        [
            Check(
                "predictions_finite",
                "Each prediction is a number.",
                lambda: [expectation for column in columns for expectation in (*filled(column), *finite(column))],
                "Lower the model's learning rate.",
            ),
            Check(
                "refits_purged",
                "No model has learned a label from after the day it predicts.",
                lambda task: (
                    filled("fitted_through") + ordered("fitted_through", "decided", or_equal=task.split.same_day)
                ),
                "Purge each refit.",
            ),
        ],
    )
