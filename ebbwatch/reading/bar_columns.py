"""Which of a table's columns are the bars, and which are left unread."""

import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.reading.headers import candidates, find_header, listing, plain
from ebbwatch.reading.numbers import headers_of_numbers, parse_numbers
from ebbwatch.reading.rows import date_header
from ebbwatch.reading.source import BAR_COLUMNS, DataSettings


def choose_columns(table: pd.DataFrame, settings: DataSettings) -> tuple[dict[str, str], list[str]]:
    """Return the header for each of our names, and a warning for each column that was in doubt."""
    columns, warnings = {"date": date_header(table, settings)}, []
    headers = table.columns.drop(columns["date"])
    for name in BAR_COLUMNS:
        try:
            if header := find_header(headers, name, settings.columns):
                columns[name] = header
        except DataError as doubt:
            if name == "close" or name in settings.columns:
                raise
            warnings.append(f"No {name} is read: {doubt}")
    if "close" not in columns:
        columns["close"] = _unnamed_close(table, columns["date"], settings)
    if "turnover" not in settings.columns and _is_turnover_rate(table, columns.get("turnover")):
        warnings.append(
            f"No turnover is read: the values under {columns.pop('turnover')!r} are so small that they seem "
            "to be a rate. If they are money, name the column in columns."
        )
    return columns, warnings


def _unnamed_close(table: pd.DataFrame, dates: str, settings: DataSettings) -> str:
    """The column that is headed by its symbol: in a wide table, or in FRED's file of one series."""
    others = table.columns.drop(dates)
    if settings.symbol in others:
        return str(settings.symbol)
    only_symbols = not any(candidates(others, name) for name in BAR_COLUMNS)
    from_fred = dates == "DATE" or plain(dates) == "observationdate"
    if only_symbols and from_fred and len(numbers := headers_of_numbers(table[others])) == 1:
        return numbers[0]
    wide = only_symbols and len(others) > 1 and "".join(others).isascii() and not others[0].startswith("column ")
    raise DataError(
        f"there is no close column among: {listing(table)} "
        + ("If this is a wide table, with one price column for each symbol, set symbol to one. " * wide)
        + 'To name the column, set columns = { close = "HEADER" }.'
    )


def _is_turnover_rate(table: pd.DataFrame, header: str | None) -> bool:
    if header is None or plain(header) != "turnover" or "(" in header:
        return False
    return bool(parse_numbers(table[header].tail(250), ".", strict=False).max() < 100)


def other_numbers(others: pd.DataFrame) -> tuple[str, ...]:
    """The headers of the columns of numbers that vary, unlike a code."""
    return tuple(header for header in headers_of_numbers(others) if others[header].nunique() > 1)


def doubts_about_the_close(table: pd.DataFrame, columns: dict[str, str], settings: DataSettings) -> list[str]:
    adjusted = [header for header in table if plain(header) == "adjclose" and header != columns["close"]]
    if "close" in settings.columns or not adjusted or table[adjusted[0]].equals(table[columns["close"]]):
        return []
    return [
        f"The close is read from {columns['close']!r}, and {adjusted[0]!r} differs from it. "
        f'To use that, set columns = {{ close = "{adjusted[0]}" }}; to keep this one, name it there.'
    ]
