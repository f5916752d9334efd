"""The checks on labels. Their evidence holds no label, so it shows nothing of a sealed test."""

import pandas as pd

from data_checks.adapter import Check, Suite, flag, only
from ebbwatch.index.labels import outcomes
from ebbwatch.index.settings import Label


def evidence(labels: pd.DataFrame, closes: pd.Series, label: Label) -> pd.DataFrame:
    """A row for each label, which is worked out again from the closes between its own two dates."""
    dated = labels.dropna(subset=["decided", "known"])
    decided, known = (dated[column].dt.to_period("M") for column in ("decided", "known"))
    month_ends = closes.index.to_series().groupby(closes.index.to_period("M")).last()
    aligned = dated["decided"].isin(month_ends) & dated["known"].isin(month_ends)
    spans = dated[aligned & (dated["decided"] < dated["known"])]
    agrees = spans["y"] == outcomes(closes, spans["decided"], spans["known"], label)
    found = pd.DataFrame(
        {
            "months_off": known.astype("int64") - decided.astype("int64") - label.horizon,
            "known": "known on " + dated["known"].astype(str),
            "labels_at_month_ends": aligned,
            "labels_match_prices": agrees.reindex(dated.index, fill_value=False),
        }
    )
    return found.reindex(labels.index).set_axis(labels["decided"].dt.to_period("M"))


_REMEDY = "Each label needs the complete months after its decision: give a longer sample if there are none."

LABELS = Suite(
    "labels",
    evidence,
    [
        Check(
            "labels_known_on_time",
            "Each label is known exactly `horizon` calendar months after its decision.",
            only("months_off", 0),
            _REMEDY,
            detail="known",
        ),
        flag("labels_at_month_ends", "Each label is decided and known on a month's last bar.", _REMEDY),
        flag("labels_match_prices", "Each label is the outcome between its own two dates.", _REMEDY),
    ],
)
