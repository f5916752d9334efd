"""Frames and figures, as the Dagster UI shows them."""

from base64 import b64encode
from typing import Any

import dagster as dg
import pandas as pd

_PREVIEW_ROWS = 5


def table(frame: pd.DataFrame) -> dg.MetadataValue[Any]:
    """A table whose cells stay text, whatever they hold."""
    cells = frame.round(dict.fromkeys(frame.select_dtypes("float"), 6)).astype(str).fillna("")
    return dg.MetadataValue.table([dg.TableRecord(row) for row in cells.to_dict("records")], _schema(cells))


def picture(svg: str) -> dg.MetadataValue[Any]:
    return dg.MetadataValue.md(f"![figure](data:image/svg+xml;base64,{b64encode(svg.encode()).decode()})")


def overview(frame: pd.DataFrame, day: str, hidden: tuple[str, ...] = ()) -> dict[str, Any]:
    """A frame's schema, size and span by the column `day`, and its first and last rows less `hidden` columns."""
    ends = pd.concat([frame.head(_PREVIEW_ROWS), frame[_PREVIEW_ROWS:].tail(_PREVIEW_ROWS)])
    return {
        "dagster/row_count": len(frame),
        "dagster/column_schema": _schema(frame),
        "span": f"{frame[day].min():%Y-%m-%d} to {frame[day].max():%Y-%m-%d}",
        "preview": table(ends.drop(columns=list(hidden))),
    }


def _schema(frame: pd.DataFrame) -> dg.TableSchema:
    return dg.TableSchema([dg.TableColumn(name, str(dtype)) for name, dtype in frame.dtypes.items()])
