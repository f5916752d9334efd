"""The checks on splits, for every kind of study. None of them reads a label of the test."""

import great_expectations.expectations as gxe
import numpy as np
import pandas as pd

from data_checks.adapter import Check, Suite, flag
from ebbwatch.splits import PARTS, Split, feature_columns, known_by

NEAR_COPY_AUC = 0.97
# With fewer rows in a class, an honest feature can separate them by luck.
_FEWEST_OF_A_CLASS = 8


def _days(table: pd.DataFrame, parts: pd.Series, split: Split) -> pd.DataFrame:
    """A row for each decision day."""
    rank = parts.map({part: rank for rank, part in enumerate(PARTS)})
    first = {part: table["decided"][parts == part].min() for part in PARTS}
    dated = table["decided"].notna() & table["known"].notna()

    def purged(part: str, following: str) -> pd.Series:
        clear = known_by(table["known"], first[following], same_day=split.same_day)
        return dated & ((parts != part) | clear | pd.isna(first[following]))

    found = pd.DataFrame(
        {
            "parts_ordered": dated & (table["decided"] >= table["decided"].cummax()) & ~(rank < rank.cummax()),
            "parts_disjoint": dated
            & ~table.duplicated(["entity", "decided"])
            & (parts.groupby(table["decided"]).transform("nunique") == 1),
            "training_purged": purged("train", "validation"),
            "validation_purged": purged("validation", "test"),
        }
    )
    return found.groupby(table["decided"].dt.date, dropna=False).all()


ROWS = Suite(
    "splits",
    _days,
    [
        flag("parts_ordered", "Training, validation and test follow each other in time.", "Sort the rows."),
        flag("parts_disjoint", "Each decision is in one part, once.", "Remove the repeated rows."),
        flag("training_purged", "No training label is still open when validation begins.", "Purge those rows."),
        flag("validation_purged", "No validation label is still open when the test begins.", "Purge those rows."),
    ],
)


def _parts(table: pd.DataFrame, parts: pd.Series, split: Split) -> pd.DataFrame:
    """A row for each part."""
    found = {}
    for part in PARTS:
        rows = table[(parts == part) & table["y"].notna()]
        days, needed = rows["decided"].nunique(), split.fewest_days[part]
        span = f", {rows['decided'].min():%Y-%m} to {rows['decided'].max():%Y-%m}" if days else ""
        found[part] = {
            "history_long_enough": days >= needed,
            "both_classes": part == "test" or rows["y"].nunique() > 1,
            "size": f"{days} decision days{span}; it needs {needed}",
            "span": span.removeprefix(", ") or "empty",
        }
    return pd.DataFrame.from_dict(found, orient="index")


SIZES = Suite(
    "parts",
    _parts,
    [
        flag(
            "history_long_enough",
            "Each part has enough history.",
            "The history is too short for this split: give a longer sample, or move the boundaries.",
            detail="size",
        ),
        flag(
            "both_classes",
            "Training and validation each hold both outcomes.",
            "Change label.level, or move the boundaries.",
            detail="span",
        ),
    ],
)


def _separation(table: pd.DataFrame, parts: pd.Series, split: Split) -> pd.DataFrame:
    """For each feature, how well it alone ranks the labels of training and validation."""
    rows = table[parts.isin(PARTS[:2]) & table["y"].notna()]
    event = rows["y"] > 0
    ones, zeros = int(event.sum()), int((~event).sum())
    ranks = rows[feature_columns(table)].rank()
    auc = (ranks[event].sum() - ones * (ones + 1) / 2) / (ones * zeros or np.nan)
    auc = np.maximum(auc, 1 - auc)
    judged = auc if min(ones, zeros) >= _FEWEST_OF_A_CLASS else pd.Series(0.5, index=auc.index)
    return pd.DataFrame({"auc": judged, "shown": auc.map("AUC {:.3f}".format)}).iloc[: len(auc) * bool(len(rows))]


COPIES = Suite(
    "label_copies",
    _separation,
    [
        Check(
            "no_label_copy",
            f"No feature alone ranks the labels with an AUC above {NEAR_COPY_AUC}.",
            gxe.ExpectColumnValuesToBeBetween(column="auc", max_value=NEAR_COPY_AUC),
            "That is a near-copy of the label, and so a leak. If the feature reads a file of its own, bring "
            "the file in through the study file, with its publication lag.",
            detail="shown",
        )
    ],
)

SUITES = (ROWS, SIZES, COPIES)
