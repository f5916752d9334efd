"""From a table to its dated rows of one symbol."""

import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.reading.cells import first_place, tidy
from ebbwatch.reading.days import parse_days
from ebbwatch.reading.files import some
from ebbwatch.reading.headers import find_header, listing
from ebbwatch.reading.source import FileSettings
from ebbwatch.reading.table import symbols_in

_RECENT = 20


def date_header(table: pd.DataFrame, settings: FileSettings) -> str:
    """Return the header of the dates: the one named so, or else the first of two columns that holds them."""
    if header := find_header(table.columns, "date", settings.columns):
        return header
    for header in table.columns[:2]:
        if isinstance(table[header].dtype, pd.PeriodDtype):
            return header
        cells = tidy(table[header].head(1000)).dropna()
        # Without a header to say so, a short number is a count, a code or a price rather than a date.
        if not cells.str.fullmatch(r"\d{1,5}(?:\.\d+)?").any() and parse_days(cells, True).count() > 1:
            return header
    raise DataError(f'there is no date column among {listing(table)} Name it: columns = {{ date = "HEADER" }}.')


def date_rows(
    table: pd.DataFrame, dates: str, values: str, day_first: bool | None = None, zone: str | None = None
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the rows that have a date, and their days.

    Blank rows, notes, repeated headers and totals are dropped. A row that has a number under `values` and
    should have a date is an error.
    """
    days = parse_days(table[dates], day_first, zone)
    dated = days.notna()
    if not dated.any():
        example = f" ({first_place(table[dates])})" if len(table) else ""
        raise DataError(f"no row has a date that can be read{example}. Write dates as 2024-01-31.")
    if not dated.all():
        _refuse_undated_values(table[dates], table[values], dated)
    if table.attrs.get("ends_in") == values and dated.iloc[-1]:
        _refuse_cut_value(table[values][dated])
    return table[dated], days[dated]


def require_one_symbol(rows: pd.DataFrame, settings: FileSettings) -> None:
    """Refuse rows of several symbols, where the settings pick none."""
    symbols = None if settings.symbol else symbols_in(rows, settings)
    if symbols is not None and len(known := tidy(symbols.drop_duplicates()).dropna().unique()) > 1:
        raise DataError(
            f"the column {symbols.name!r} holds {len(known)} symbols. "
            f"Set symbol (--symbol on the command line) to one of: {some(known)}."
        )


def _refuse_undated_values(dates: pd.Series, values: pd.Series, dated: pd.Series) -> None:
    among_dated = dated.cummax() & dated[::-1].cummax()[::-1].to_numpy()
    dates, values = dates[~dated], values[~dated]
    lost = tidy(values).str.match(r"\W*\d") & (among_dated[~dated] | tidy(dates).str.match(r"\d"))
    if lost.any():
        raise DataError(f"{first_place(dates[lost])}, which is not a date. Correct or delete the row.")


def _refuse_cut_value(cells: pd.Series) -> None:
    """The file ends inside this cell or just after it; only the cells above it can tell which."""
    recent = cells.tail(_RECENT).str.strip()
    whole_digits = recent.str.replace(r"[.,]\d*$", "", regex=True).str.len()
    decimals = recent.str.len() - whole_digits
    shorter = decimals.iloc[-1] < decimals.iloc[:-1].min()
    if shorter or (decimals.iloc[-1] == 0 and whole_digits.iloc[-1] < whole_digits.iloc[:-1].min()):
        raise DataError(
            f"the file seems cut short: {first_place(cells.tail(1))}, shorter than the values above it, "
            "and ends there. Export it again or, if the value is whole, add a line break after it."
        )
