"""Tables as CSV that a spreadsheet opens as it was written."""

import pandas as pd

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@")
# It reads these as numbers, and loses their leading zeros or their last digits.
_LOST_AS_A_NUMBER = r"0\d+|\d{12,}|\d+[Ee]\d+"
_LIKE_A_NUMBER = r"\d+(?:[Ee]\d+)?"


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with the mark that Excel needs for Chinese. Text like a formula gets a leading quote."""
    text = table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"])
    safe = table.assign(**{name: _keep_codes(cells.map(_as_text)) for name, cells in text.items()})
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell


def _keep_codes(cells: pd.Series) -> pd.Series:
    """Where a column has a code such as 000001, write its codes as ="000001", which spreadsheets show as text."""
    text = cells.astype("str")
    if not text.str.fullmatch(_LOST_AS_A_NUMBER).any():
        return cells
    return cells.mask(text.str.fullmatch(_LIKE_A_NUMBER), '="' + text + '"')
