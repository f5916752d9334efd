"""One column of dated values at any frequency: another index's close, a ratio, a quarterly figure."""

from pathlib import Path

import pandas as pd

from ebbwatch.calendars import time_zone
from ebbwatch.errors import DataError
from ebbwatch.reading.files import naming, some
from ebbwatch.reading.headers import candidates, find_header, listing, named_header
from ebbwatch.reading.numbers import headers_of_numbers, parse_numbers
from ebbwatch.reading.rows import date_header, date_rows, require_one_symbol
from ebbwatch.reading.source import BAR_COLUMNS, FileSettings
from ebbwatch.reading.table import read_table


def read_series(
    path: Path, settings: FileSettings, column: str | None = None, calendar: str | None = None
) -> pd.Series:
    """Return floats by day, oldest first, one a day and none missing, named by the file's header.

    `column` is a header or a bar column such as "volume"; by default the close or the only column of values.
    `calendar` is that of the series' own exchange, for time stamps.
    """
    table = read_table(path, settings)
    with naming(path):
        dates = date_header(table, settings)
        header = _value_header(table.drop(columns=dates), settings, column)
        rows, days = date_rows(table, dates, header, settings.day_first, time_zone(calendar) if calendar else None)
        require_one_symbol(rows, settings)
        values = parse_numbers(rows[header], settings.decimal).set_axis(pd.Index(days, name="date")).dropna()
        if values.empty:
            raise DataError(f"the column {header!r} has no values. Name another column.")
        by_day = values.groupby("date")
        if len(clashes := by_day.nunique().loc[lambda count: count > 1]):
            raise DataError(
                f"{header!r} has different values for {some(clashes.index.astype(str), 5)}. Keep one row for each date."
            )
        return by_day.first()


def _value_header(table: pd.DataFrame, settings: FileSettings, column: str | None) -> str:
    headers = table.columns
    if column is not None:
        by_meaning = column in BAR_COLUMNS and column not in headers
        found = find_header(headers, column, settings.columns) if by_meaning else None
        return found or named_header(headers, column)
    if close := find_header(headers, "close", settings.columns):
        return close
    if settings.symbol in headers:
        return str(settings.symbol)
    values = headers.drop(candidates(headers, "symbol"))
    if len(values) > 1 and len(numbers := headers_of_numbers(table[values])) == 1:
        return numbers[0]
    if len(values) != 1:
        raise DataError(f"there is no single column of values. Set column to one of: {listing(table[values])}")
    return values[0]
