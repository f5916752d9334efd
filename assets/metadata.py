"""Frames, figures and the outputs that every kind of study has, as the Dagster UI shows them."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import dagster as dg
import pandas as pd

from ebbwatch.evaluation.stages import Models, Splits
from ebbwatch.evaluation.validation import Validation
from ebbwatch.records.attempts import Tally
from ebbwatch.records.openings import Tested
from ebbwatch.report.figures import learning_curves
from ebbwatch.scoring.scores import Scores
from ebbwatch.scoring.wording import FLATTERED
from ebbwatch.splits import outcome_columns

_PREVIEW_ROWS = 10


def table(frame: pd.DataFrame) -> dg.MetadataValue[Any]:
    """A table whose cells stay text, whatever they hold."""
    names = list(frame)
    records = [dg.TableRecord(dict(zip(names, map(_cell, row), strict=True))) for row in frame.to_numpy(object)]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in names]))


def _cell(value: object) -> str:
    if isinstance(value, pd.Timestamp) and value == value.normalize():
        return str(value.date())
    return "" if pd.isna(value) is True else str(round(value, 6) if isinstance(value, float) else value)


def picture(svg: str) -> dg.MetadataValue[Any]:
    return dg.MetadataValue.md(f"![figure](data:image/svg+xml;base64,{b64encode(svg.encode()).decode()})")


def overview(frame: pd.DataFrame, day: str, hidden: Sequence[str] = ()) -> dict[str, Any]:
    """A frame's schema, size and span by the column `day`, and its first rows less `hidden` columns.

    The last rows may be a sealed test's, and their prices or features would give its outcomes away.
    """
    return {
        "dagster/row_count": len(frame),
        "dagster/column_schema": _schema(frame),
        "span": f"{frame[day].min():%Y-%m-%d} to {frame[day].max():%Y-%m-%d}",
        "preview": table(frame.head(_PREVIEW_ROWS).drop(columns=list(hidden))),
    }


def of_rows(rows: pd.DataFrame) -> dict[str, Any]:
    """Rows in the one table shape, without their outcomes."""
    return overview(rows, "decided", hidden=outcome_columns(rows))


def of_splits(splits: Splits) -> dict[str, Any]:
    purged = splits.part("purged").groupby(["decided", "known"]).size().reset_index(name="rows")
    outline = pd.DataFrame.from_dict(asdict(splits.outline), orient="index").reset_index(names="part")
    return {"split": table(outline), "purged": table(purged), **of_rows(splits.table.rows)}


def of_models(models: Models) -> dict[str, Any]:
    notes = pd.DataFrame({"candidate": name, "notes": " ".join(refit.notes)} for name, refit in models.first.items())
    return {"candidates": table(notes)}


def of_validation(chosen: Validation[Scores], tally: Tally) -> dict[str, Any]:
    shown = {
        "attempts": f"{tally}.",
        "model": chosen.model,
        "caution": FLATTERED,
        "evidence": chosen.scores.evidence(),
        **_of_scores(chosen.scores),
    }
    shown |= {"chosen by": chosen.rule, "leaderboard": table(chosen.leaderboard), "fit": chosen.diagnosis}
    return shown | ({"learning curves": picture(learning_curves(chosen.curves))} if len(chosen.curves) else {})


def of_test(test: Tested[Scores]) -> dict[str, Any]:
    marks = {"reused": test.reuse_note, "beside the verdict": " ".join(test.context)}
    shown = {
        "test": "opened",
        "opened at": test.opened_at,
        "verdict": " ".join(test.scores.sentences()),
        **_of_scores(test.scores),
    }
    return shown | {name: mark for name, mark in marks.items() if mark}


def _of_scores(scores: Scores) -> dict[str, Any]:
    return {
        **scores.headline(),
        "scores": dg.MetadataValue.json(scores.as_json()),
    }


def _schema(frame: pd.DataFrame) -> dg.TableSchema:
    return dg.TableSchema([dg.TableColumn(name, str(dtype)) for name, dtype in frame.dtypes.items()])
