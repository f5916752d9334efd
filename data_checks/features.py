"""The checks on features: the look-ahead audit, and the values themselves."""

import numpy as np
import pandas as pd

from data_checks.adapter import Check, Suite, flag, only
from ebbwatch.reading.files import some
from ebbwatch.splits import feature_columns

AUDIT = Suite(
    "look_ahead_audit",
    lambda audit: audit,
    [
        Check(
            "features_repeatable",
            "Each feature gives the same values every time it is computed.",
            only("unrepeatable", 0),
            "Seed its random numbers, and keep the clock and any state out of it.",
            detail="first",
        ),
        Check(
            "no_look_ahead",
            "Each feature is the same when the data are cut at the end of its month.",
            only("looks_ahead", 0),
            "It looks ahead. Use only past bars: no negative shift, centred window, backfill or statistic of "
            "the whole sample.",
            detail="first",
        ),
    ],
)


def evidence(features: pd.DataFrame) -> pd.DataFrame:
    """A row for each feature column."""
    values = features[feature_columns(features)].set_axis(features["decided"].dt.to_period("M"))
    present = values.notna()
    infinite, gaps = np.isinf(values.astype(float)), ~present & present.cummax()
    return pd.DataFrame(
        {
            "features_present": present.any(),
            "features_finite": ~infinite.any(),
            "infinite": _months(infinite),
            "features_unbroken": present.any() & ~gaps.any(),
            "gaps": _months(gaps),
        }
    )


def _months(marked: pd.DataFrame) -> pd.Series:
    return pd.Series({name: some(marked.index[column], 3) or "no values" for name, column in marked.items()})


VALUES = Suite(
    "features",
    evidence,
    [
        flag(
            "features_present",
            "Each feature has a value in some month.",
            "The history may be too short for its window: give a longer sample, or a shorter window.",
        ),
        flag("features_finite", "No feature is infinite.", "Look for a division by zero.", detail="infinite"),
        flag(
            "features_unbroken",
            "Once a feature starts, it has a value in every month.",
            "Months without one are left out, and get no forecast.",
            "warning",
            "gaps",
        ),
    ],
)
