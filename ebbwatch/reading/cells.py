"""What dates and numbers have in common as cells: padding, blanks and a place in the file."""

import pandas as pd

_BLANK = r"(?i)[-–—.]*|null|none|nan|nat|n\.?/?a\.?|<na>|#n/a(?: n/a)?"


def tidy(cells: pd.Series) -> pd.Series:
    """Return the cells as text without padding or spreadsheets' quotes; missing where they say so."""
    text = cells.astype("str")
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC").str.replace("[\u200b-\u200f\ufeff]", "", regex=True)
    text = text.str.strip(" \t\r\n'=\"")
    return text.mask(text.str.fullmatch(_BLANK))


def first_place(cells: pd.Series) -> str:
    """Name the first of the cells, for a message."""
    return f"{cells.index.name or 'row'} {cells.index[0]} has {str(cells.iloc[0])!r} under {cells.name!r}"
