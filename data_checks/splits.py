"""The checks on splits, for every kind of study. None of them reads an outcome of the test."""

import numpy as np
import pandas as pd

from data_checks import gxe
from data_checks.suite import Check, Expectations, Suite, equal, filled, ordered
from ebbwatch.evaluation.stages import Splits
from ebbwatch.splits import PARTS, Split, feature_columns, outcome_columns

NEAR_COPY_AUC = 0.97
# With fewer rows in a class, an honest feature can separate them by luck.
_FEWEST_OF_A_CLASS = 8


def _rows(splits: Splits) -> pd.DataFrame:
    """Each row's dates, its part as a number, and for training and validation the day that the next part starts."""
    rows, parts = splits.table.rows[["entity", "decided", "known"]], splits.parts
    part = parts.map({name: number for number, name in enumerate(PARTS)})
    return rows.assign(
        part=part,
        part_name=parts,
        part_of_the_day=parts.groupby(rows["decided"]).transform("first"),
        validation_starts=pd.Series(splits.part("validation")["decided"].min(), rows.index).where(parts == "train"),
        test_starts=pd.Series(splits.part("test")["decided"].min(), rows.index).where(parts == "validation"),
    ).set_axis(rows["decided"].array)


def _dated() -> Expectations:
    types = [gxe.ExpectColumnValuesToBeOfType(column=name, type_="datetime64") for name in ("decided", "known")]
    return [*types, *filled("decided", "known"), *ordered("decided", "known", or_equal=False)]


ROWS = Suite(
    "splits",
    _rows,
    [
        Check(
            "known_after_decided", "Each row's outcome is known only after its decision.", _dated, "Date the labels."
        ),
        Check(
            "parts_ordered",
            "Training, validation and test follow each other in time.",
            lambda: [gxe.ExpectColumnValuesToBeIncreasing(column=column) for column in ("decided", "part")],
            "Sort the rows.",
        ),
        Check(
            "parts_disjoint",
            "Each decision is in one part, once.",
            lambda: [
                gxe.ExpectCompoundColumnsToBeUnique(column_list=["entity", "decided"]),
                *equal("part_name", "part_of_the_day"),
            ],
            "Remove the repeated rows.",
        ),
        Check(
            "training_purged",
            "No training label is still open when validation begins.",
            lambda split: ordered("known", "validation_starts", or_equal=split.same_day),
            "Purge those rows.",
        ),
        Check(
            "validation_purged",
            "No validation label is still open when the test begins.",
            lambda split: ordered("known", "test_starts", or_equal=split.same_day),
            "Purge those rows.",
        ),
    ],
)


def _parts(splits: Splits, split: Split) -> pd.DataFrame:
    """A row for each part."""
    found = {}
    for part in PARTS:
        rows = splits.part(part).dropna(subset="decided")
        found[part] = {
            "days": rows["decided"].dt.to_period("M").nunique(),
            "needed": split.fewest_days[part],
            "outcomes": np.nan if part == "test" else rows[outcome_columns(rows)].nunique().min(),
            "span": f"{rows['decided'].min():%Y-%m} to {rows['decided'].max():%Y-%m}" if len(rows) else "empty",
        }
    return pd.DataFrame.from_dict(found, orient="index")


SIZES = Suite(
    "parts",
    _parts,
    [
        Check(
            "history_long_enough",
            "Each part has enough history.",
            lambda: ordered("needed", "days", or_equal=True),
            "The history is too short for this split: give a longer sample, or move the boundaries.",
            detail="{days} decision days, {span}; it needs {needed}",
        ),
        Check(
            "both_classes",
            "Training and validation each hold both outcomes.",
            lambda: [gxe.ExpectColumnValuesToBeBetween(column="outcomes", min_value=2)],
            "Change label.level, or move the boundaries.",
            detail="{span}",
        ),
    ],
)


def _separation(splits: Splits) -> pd.DataFrame:
    """For each feature, how well it alone tells a positive `y` from the rest, in training and validation."""
    rows = splits.table.rows[splits.parts.isin(PARTS[:2])].dropna(subset="y")
    if rows.empty:
        return pd.DataFrame({"auc": []})
    event = rows["y"] > 0
    ones, zeros = int(event.sum()), int((~event).sum())
    if min(ones, zeros) < _FEWEST_OF_A_CLASS:
        return pd.DataFrame({"auc": 0.5}, feature_columns(rows))
    ranks = rows[feature_columns(rows)].rank()
    auc = (ranks[event].sum() - ones * (ones + 1) / 2) / (ones * zeros)
    return pd.DataFrame({"auc": np.maximum(auc, 1 - auc)})


COPIES = Suite(
    "label_copies",
    _separation,
    [
        Check(
            "no_label_copy",
            f"No feature alone ranks the labels with an AUC above {NEAR_COPY_AUC}.",
            lambda: [gxe.ExpectColumnValuesToBeBetween(column="auc", max_value=NEAR_COPY_AUC)],
            "That is a near-copy of the label, and so a leak. If the feature reads a file of its own, bring "
            "the file in through the study file, with its publication lag.",
            detail="AUC {auc:.3f}",
        )
    ],
)
