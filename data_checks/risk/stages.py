"""The checks on a risk study's features, outcomes, splits and quantiles.

Outcomes are worked out again here, by other means than the stage's. A failure names a day, and never its outcome.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from data_checks import features, gxe, models, splits
from data_checks.suite import Check, Expectations, Suite, filled
from ebbwatch.evaluation.stages import Features, Labels, Models, Splits
from ebbwatch.evaluation.validation import Validation
from ebbwatch.market.indicators import ROLLING_MONTH
from ebbwatch.risk import quantiles
from ebbwatch.risk.arrays import Arrays
from ebbwatch.risk.columns import OUTCOMES, model_inputs
from ebbwatch.risk.markets import Markets
from ebbwatch.risk.table import STRIDE
from ebbwatch.splits import PARTS, Split

_ROUNDING = 1e-7
NEAR_COPY = 0.97


def _within(column: str, **bounds: float) -> Expectations:
    return [*filled(column), gxe.ExpectColumnValuesToBeBetween(column=column, **bounds)]


def _audit_check(check: Check) -> Check:
    return replace(check, holds=check.holds.replace("at the end of its month", "on any later day"))


AUDIT = replace(features.AUDIT, checks=[_audit_check(check) for check in features.AUDIT.checks])


def _values(features: Features) -> pd.DataFrame:
    """A row for each feature and market, with counts over its months and its daily rows."""
    rows, names = features.rows, model_inputs(features.rows)
    every_row = pd.concat([rows, features.learning_rows])
    present = rows[names].notna()
    gaps = present.groupby(rows["entity"]).cummax() & ~present
    counts = {
        "values": present.groupby(rows["entity"]).sum(),
        "infinite": np.isinf(every_row[names]).groupby(every_row["entity"].array).sum(),
        "gaps": gaps.groupby(rows["entity"]).sum(),
        "history": ~gaps.groupby(rows["entity"]).last(),
    }
    table = pd.DataFrame({name: own.stack() for name, own in counts.items()})
    table["values_in_all"] = table["values"].groupby(level=1).transform("sum")
    return table.set_axis([f"{feature} in {market}" for market, feature in table.index])


_PRESENT, _FINITE, _UNBROKEN = features.VALUES.checks
VALUES = Suite(
    "features",
    _values,
    [
        _PRESENT,
        replace(_FINITE, expect=lambda: features.never("infinite"), detail=None),
        Check(
            "features_in_every_market",
            "Each feature has a value in each market.",
            lambda: _within("values", min_value=1),
            "Until it does, that market is left out and gets no forecast.",
            "warning",
        ),
        replace(_UNBROKEN, expect=lambda: features.never("gaps"), detail="{gaps} months have none"),
    ],
)


def _labels(labels: Labels, daily_bars: Markets) -> pd.DataFrame:
    """Every monthly row, and enough daily rows for their outcomes to cover every day."""
    daily = labels.learning_rows.iloc[:: ROLLING_MONTH // STRIDE]  # type: ignore[union-attr]
    rows = pd.concat([labels.rows.assign(monthly=True), daily.assign(monthly=False)], ignore_index=True)
    bars = daily_bars.bars[["market", "close"]].reset_index()
    month = bars["date"].dt.to_period("M").array.asi8
    ends_a_month = np.append(np.diff(month) != 0, True)
    places = pd.MultiIndex.from_frame(bars[["market", "date"]])
    first, last = (places.get_indexer(pd.MultiIndex.from_frame(rows[["entity", day]])) for day in ("decided", "known"))

    lengths = (last - first).clip(0) + 1
    row = np.repeat(np.arange(len(rows)), lengths)
    paths = pd.Series(bars["close"].to_numpy()[first[row] + pd.Series(row).groupby(row).cumcount()])
    by_row = paths.groupby(row)
    again = [
        (paths / by_row.shift() - 1).groupby(row).std() * 252**0.5,
        (1 - paths / by_row.cummax()).groupby(row).max(),
        by_row.last() / by_row.first() - 1,
    ]
    next_month_end = ends_a_month[first] & ends_a_month[last] & (month[last] - month[first] == 1)
    on_time = np.where(rows["monthly"], next_month_end, last - first == ROLLING_MONTH) & (first >= 0) & (last >= 0)
    gap = np.abs(rows[OUTCOMES].to_numpy() - np.column_stack(again)).max(axis=1)
    return pd.DataFrame({"on_time": on_time, "gap": gap}, pd.MultiIndex.from_frame(rows[["decided", "entity"]]))


_REMEDY = "Each outcome needs the complete month after its decision: give a longer sample if there is none."

LABELS = Suite(
    "labels",
    _labels,
    [
        Check(
            "labels_known_on_time",
            "A month's outcomes are known on the next month's last bar, and a day's 21 sessions later.",
            lambda: [gxe.ExpectColumnValuesToBeInSet(column="on_time", value_set=[True])],
            _REMEDY,
        ),
        Check(
            "labels_match_prices",
            "Each outcome is that of the closes between its own two dates.",
            lambda: _within("gap", max_value=_ROUNDING),
            _REMEDY,
        ),
    ],
)


# The second check is about an event's two classes.
SIZES = replace(splits.SIZES, checks=splits.SIZES.checks[:1])


def _likeness(splits: Splits) -> pd.DataFrame:
    """For each feature, its closest rank correlation with an outcome in any one market, before the test."""
    rows = splits.table.rows[splits.parts.isin(PARTS[:2])]
    names, market = model_inputs(rows), rows["entity"]
    ranks = rows[[*names, *OUTCOMES]].groupby(market).rank()
    scores = (ranks - ranks.groupby(market).transform("mean")) / ranks.groupby(market).transform("std", ddof=0)
    # Over a few months, an honest feature can follow an outcome by luck.
    scores = scores.where(market.groupby(market).transform("size") >= Split.fewest_days["train"], 0).fillna(0)
    likeness = pd.concat(scores[names].mul(scores[outcome], axis=0).groupby(market).mean() for outcome in OUTCOMES)
    return pd.DataFrame({"correlation": likeness.abs().max(), "market": likeness.abs().idxmax()})


(_COPY,) = splits.COPIES.checks
COPIES = Suite(
    "label_copies",
    _likeness,
    [
        replace(
            _COPY,
            holds=f"No feature has a rank correlation above {NEAR_COPY} with an outcome, in any market.",
            expect=lambda: _within("correlation", max_value=NEAR_COPY),
            detail="{correlation:.3f} in {market}",
        )
    ],
)


def _scalers(model: Models, splits: Splits, split: Split) -> pd.DataFrame:
    """For each candidate and feature, how far its centre is from the mean of the daily rows before validation."""
    learning = splits.table.learning
    training = learning[learning["known"] < splits.part("validation")["decided"].min()]
    if split.window:
        month = training["decided"].dt.to_period("M")
        training = training[month.isin(month.unique()[-split.window :])]
    found = {}
    for name, refit in model.first.items():
        fitted = Arrays.from_bytes(refit.model)
        values = training[fitted["inputs"].tolist()]
        gaps = (fitted["centre"] - values.mean()) / (values.std() + values.mean().abs()).replace(0, 1)
        found[name] = gaps.rename_axis("feature").reset_index(name="gap")
    return pd.concat(found).droplevel(1)


SCALERS = replace(models.SCALERS, frame=_scalers)


def _predictions(validation: Validation[Any]) -> pd.DataFrame:
    rows = validation.predictions
    forecasts = quantiles.unpack(rows["quantiles"])
    return (
        rows[["entity", "decided", "fitted_through"]]
        .assign(largest=np.abs(forecasts).max(axis=(1, 2)), smallest_step=np.diff(forecasts).min(axis=(1, 2)))
        .set_index(["decided", "entity"], drop=False)
    )


PREDICTIONS = Suite(
    "validation",
    _predictions,
    [
        *models.predictions("largest").checks,
        Check(
            "quantiles_ordered",
            "Each forecast's quantiles rise from 1% to 99%.",
            lambda: _within("smallest_step", min_value=0),
            "Sort them.",
        ),
    ],
)
