"""Tables as CSV that a spreadsheet opens as it was written."""

import codecs
import io
import re

import pandas as pd
import pyarrow as pa
from pyarrow.csv import write_csv

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@")
# It reads these as numbers, and loses their leading zeros or their last digits.
_LOST_AS_A_NUMBER = re.compile(r"0\d+|\d{12,}|\d+[Ee]\d+", re.ASCII)
_LIKE_A_NUMBER = r"\d+(?:[Ee]\d+)?"


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with the mark that Excel needs for Chinese. Text like a formula gets a leading quote."""
    columns = [pa.array(_as_written(cells)) for _, cells in table.items()]
    file = io.BytesIO()
    # Arrow writes numbers several times as fast as pandas.
    write_csv(pa.table(columns, names=list(map(_as_text, table))), file)
    return codecs.BOM_UTF8 + file.getvalue()


def _as_written(cells: pd.Series) -> pd.Series:
    """Numbers as they are, and all else as text."""
    if cells.dtype.kind in "fiu":
        return cells
    if cells.dtype.kind in "bM":  # truth values and dates
        return cells.astype("str")
    return _keep_codes(cells.map(_as_text, na_action="ignore").astype("str"))


def _as_text(cell: object) -> str:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else str(cell)


def _keep_codes(text: pd.Series) -> pd.Series:
    """Where a column has a code such as 000001, write its codes as ="000001", which spreadsheets show as text."""
    if not any(map(_LOST_AS_A_NUMBER.fullmatch, text.dropna().unique())):
        return text
    return text.mask(text.str.fullmatch(_LIKE_A_NUMBER), '="' + text + '"')
