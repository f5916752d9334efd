"""The checks on a market's features: the look-ahead audit, and the values themselves."""

import pandas as pd

from data_checks import gxe
from data_checks.suite import Check, Expectations, Suite, filled, finite
from ebbwatch.evaluation.stages import Features
from ebbwatch.market.audit import PAST_ONLY, REPEATABLE
from ebbwatch.splits import feature_columns


def never(column: str) -> Expectations:
    """For an audit's column that counts differences."""
    return [*filled(column), gxe.ExpectColumnValuesToBeInSet(column=column, value_set=[0])]


AUDIT = Suite(
    "look_ahead_audit",
    lambda features: features.audit,
    [
        Check(
            "features_repeatable",
            "Each feature gives the same values every time it is computed.",
            lambda: never("unrepeatable"),
            REPEATABLE,
            detail="{first}",
        ),
        Check(
            "no_look_ahead",
            "Each feature is the same when the data are cut at the end of its month.",
            lambda: never("looks_ahead"),
            f"It looks ahead. {PAST_ONLY}",
            detail="{first}",
        ),
    ],
)


def _values(features: Features) -> pd.DataFrame:
    """A row for each feature and month, from the feature's first value on, and a blank one if it has none."""
    rows = features.rows
    wide = rows[feature_columns(rows)].set_axis(rows["decided"].dt.strftime("%Y-%m").rename("month"))
    started = wide.notna().cummax()
    started.iloc[-1:] = True
    long = wide.melt(var_name="feature", value_name="value", ignore_index=False)[started.melt()["value"].to_numpy()]
    long = long.reset_index().sort_values("month", ascending=False, kind="stable").set_index("feature")
    return long.assign(values_in_all=wide.count().reindex(long.index), history=long["month"] != long["month"].max())


VALUES = Suite(
    "features",
    _values,
    [
        Check(
            "features_present",
            "Each feature has a value in some month.",
            lambda: [gxe.ExpectColumnValuesToBeBetween(column="values_in_all", min_value=1)],
            "The history may be too short for its window: give a longer sample, or a shorter window.",
        ),
        Check(
            "features_finite",
            "Each feature's values are finite numbers.",
            lambda: [gxe.ExpectColumnValuesToBeOfType(column="value", type_="float64"), *finite("value")],
            "Look for a division by zero.",
            detail="{month}",
        ),
        Check(
            "features_unbroken",
            "Once a feature starts, it has a value in every month.",
            lambda: filled("value"),
            "Months without one are left out, and get no forecast.",
            "warning",
            "{month}",
            note="history",
        ),
    ],
)
