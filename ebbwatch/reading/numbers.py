"""Numbers as people write them: 1,234.5, 1.234,5, $12, (12), 3%, 60.13K, 1.2亿."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ebbwatch.errors import DataError
from ebbwatch.reading.cells import first_place, tidy
from ebbwatch.reading.source import DecimalMark

_SCALES = {"万亿": 1e12, "亿": 1e8, "億": 1e8, "万": 1e4, "萬": 1e4, "K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12, "%": 0.01}
_ROWS_SEEN = 250
_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:E[-+]?\d+)?"
_ORNAMENT = r"(?:HK|US)?\$|[¥€£₹元股手'’\s]|USD|EUR|CNY|RMB"


def parse_numbers(cells: pd.Series, decimal: DecimalMark | None = None, *, strict: bool = True) -> pd.Series:
    """Return floats, NaN where a cell is blank. Other text is an error if `strict`, and otherwise NaN."""
    if is_numeric_dtype(cells):
        return cells.astype(float)
    if decimal != "," and _are_plain(text := cells.astype("str")):
        return _floats(text)
    text = tidy(cells).str.upper()
    if decimal != "," and _are_plain(text):
        return _floats(text)
    numbers = _parse(text, decimal or decimal_mark(cells.to_frame()))
    if strict and not (wrong := unreadable(cells, numbers)).empty:
        raise DataError(f"{first_place(wrong)}, which is not a number. Correct the cell or empty it.")
    return numbers


def unreadable(cells: pd.Series, numbers: pd.Series) -> pd.Series:
    """Return the cells that gave no number although they are not blank."""
    missing = cells[numbers.isna().to_numpy()]
    return missing[tidy(missing).notna().to_numpy()] if missing.count() else missing[:0]


def headers_of_numbers(table: pd.DataFrame) -> list[str]:
    """Return the headers of the columns that hold mostly numbers, and no remarks or blanks alone."""
    columns = table.select_dtypes(exclude=["datetime", "datetimetz", "timedelta"]).items()
    filled = {str(header): tidy(cells.tail(_ROWS_SEEN)).dropna() for header, cells in columns}
    return [header for header, cells in filled.items() if 2 * cells.str.match(r"\W*\d").sum() > len(cells)]


def decimal_mark(table: pd.DataFrame) -> DecimalMark:
    """Settle the decimal mark once for these columns, from the cells that can be read only one way."""
    columns = [cells.astype("str") for _, cells in table.items() if not is_numeric_dtype(cells)]
    if all(map(_are_plain, columns)):
        return "."
    with_comma = [found for cells in columns if len(found := cells[cells.str.contains(r"\d,\d")])]
    if not with_comma and not any(cells.str.contains(r"\.\d{3}\.").any() for cells in columns):
        return "."
    for_point = sum(cells.str.contains(_proof(r"\.", ",")).sum() for cells in columns)
    for_comma = sum(cells.str.contains(_proof(",", r"\.")).sum() for cells in columns)
    if with_comma and for_point == for_comma:
        raise DataError(
            f"{first_place(with_comma[0])}, where the comma could mark decimals or thousands. "
            'Set decimal = "," or decimal = ".".'
        )
    return "." if for_point >= for_comma else ","


def _proof(mark: str, other: str) -> str:
    """Match a number in which `mark` cannot be separating thousands, or `other` must be."""
    not_three_after = rf"\d{mark}(?:\d\d?(?:$|[^\d.,])|\d{{4}})"
    no_group_before = rf"(?:\d{{4}}|^-?0|{other}\d{{3}}){mark}\d"
    return rf"{not_three_after}|{no_group_before}|{other}\d{{2,3}}{other}"


def _parse(text: pd.Series, decimal: DecimalMark) -> pd.Series:
    text = text.str.replace(_ORNAMENT, "", regex=True).str.replace("−", "-")
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.replace(r"^(.*)-$", r"-\1", regex=True)
    scale = np.ones(len(text))
    for suffix, factor in _SCALES.items():
        scale[text.str.endswith(suffix).to_numpy()] = factor
        text = text.str.removesuffix(suffix)
    if decimal == ",":
        text = text.str.replace(",", "\0").str.replace(".", ",").str.replace("\0", ".")
    grouped = text.str.fullmatch(r"[-+]?\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d*)?")
    text = text.mask(grouped, text.str.replace(",", ""))
    return _floats(text.where(text.str.fullmatch(_PLAIN))) * scale


def _are_plain(text: pd.Series) -> bool:
    return text.str.fullmatch(_PLAIN).sum() == text.count()


def _floats(text: pd.Series) -> pd.Series:
    return text.astype("float64[pyarrow]").astype(float)
