"""Tables as CSV that a spreadsheet opens as it was written."""

import pandas as pd

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with the mark that Excel needs for Chinese. Text like a formula gets a leading quote."""
    text = table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"])
    safe = table.assign(**text.map(_as_text)).rename(columns=_as_text)
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
