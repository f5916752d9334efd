"""Any file as one table under its own headers. The format is told from the first bytes, not the name."""

import csv
import lzma
import pickle
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from ebbwatch.errors import DataError
from ebbwatch.reading.archives import unpacked
from ebbwatch.reading.excel import read_workbook
from ebbwatch.reading.files import naming, require_file, signature_of, some
from ebbwatch.reading.hdf import read_hdf
from ebbwatch.reading.headers import candidates, find_header
from ebbwatch.reading.layout import name_columns
from ebbwatch.reading.source import FileSettings
from ebbwatch.reading.text import read_text

# What the formats' libraries raise on bytes that are not what they should be.
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    LookupError,
    NotImplementedError,
    csv.Error,
    pickle.UnpicklingError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    pa.ArrowException,
    CalamineError,
    ParseError,
)
_SHARED: ContextVar[dict[object, pd.DataFrame] | None] = ContextVar("shared tables", default=None)


def read_table(path: Path, settings: FileSettings) -> pd.DataFrame:
    """Return the file's rows, or those of `settings.symbol`, indexed by their line or row in the file.

    Cells of text files and workbooks stay text, so a code keeps its leading zeros; `parse_days` and
    `parse_numbers` take either text or typed columns. Footers and blank rows are still there: `date_rows`
    drops them.
    """
    with naming(path):
        try:
            require_file(path)
            table = _all_symbols(path, settings)
        except PermissionError as error:
            raise DataError(
                "the file is locked, or permission to read it is denied. Close it in other programs."
            ) from error
        except _DAMAGE as error:
            cause = str(error).strip().partition("\n")[0]
            raise DataError(f"the file is damaged or cut short ({cause}). Export it again.") from error
        table = table.set_axis(name_columns(table.columns), axis="columns")
        return _rows_of_symbol(table, settings) if settings.symbol else table


@contextmanager
def sharing_tables() -> Iterator[None]:
    """Within the block, a file of many symbols is read once for all of them."""
    token = _SHARED.set({})
    try:
        yield
    finally:
        _SHARED.reset(token)


def symbols_in(table: pd.DataFrame, settings: FileSettings) -> pd.Series | None:
    """Return the column that says which symbol a row is about, if there is one."""
    if "symbol" in settings.columns:
        return table[find_header(table.columns, "symbol", settings.columns)]
    found = candidates(table.columns.difference(list(settings.columns.values()), sort=False), "symbol")
    return table[found[0]] if found else None


def _all_symbols(path: Path, settings: FileSettings) -> pd.DataFrame:
    shared = _SHARED.get()
    # An HDF5 file may have a table for each symbol.
    if shared is None or not settings.symbol or signature_of(path) == b"\x89HDF":
        shared = {}
    key = (path, settings.key, settings.encoding, *settings.columns.values())
    if key not in shared:
        shared[key] = _number_rows(_stack_tickers(_read(path, settings)))
    return shared[key]


def _read(packed: Path, settings: FileSettings) -> pd.DataFrame:
    with unpacked(packed, settings.key) as (path, key):
        match signature_of(path):
            case b"\x89HDF":
                return read_hdf(path, key, settings.symbol)
            case b"PAR1":
                return pd.read_parquet(path)
            case b"ARRO" | b"FEA1":
                return pd.read_feather(path)
            case b"PK\x03\x04" | b"\xd0\xcf\x11\xe0":
                return read_workbook(path, key, settings.columns.values())
        return read_text(path, settings.columns.values(), settings.encoding)


def _stack_tickers(table: pd.DataFrame) -> pd.DataFrame:
    """yfinance gives each ticker a set of columns, under two levels of headers. Give each its rows."""
    if table.columns.nlevels == 1:
        return table
    if table.columns[0] == tuple(table.columns.names):  # saved as text, with the dates in the first column
        dates, table = table.iloc[:, 0], table.iloc[:, 1:]
    else:
        dates, table = table.index, table.set_axis(pd.RangeIndex(1, len(table) + 1, name="row"))
    tickers = 0 if table.columns.names[0] == "Ticker" else 1
    stacked = table.set_index(pd.Index(dates), append=True).stack(tickers)
    return stacked.rename_axis([table.index.name, "Date", "Ticker"]).reset_index(["Date", "Ticker"])


def _number_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Move an index that HDF5 or Parquet stored into the columns, unless it only counts the rows."""
    if table.index.name in ("line", "row"):
        return table
    counts = table.index.names == [None] and (
        isinstance(table.index, pd.RangeIndex) or candidates(map(str, table), "date")
    )
    if not counts:
        names = [name or f"index {level}" for level, name in enumerate(table.index.names, 1)]
        table = table.drop(columns=names, errors="ignore").reset_index(names=names)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="row"))


def _rows_of_symbol(table: pd.DataFrame, settings: FileSettings) -> pd.DataFrame:
    symbols = symbols_in(table, settings)
    if symbols is None:
        return table
    codes, known = pd.factorize(symbols)
    wanted = [code for code, symbol in enumerate(known) if _bare(symbol) == _bare(settings.symbol)]
    if not wanted:
        raise DataError(f"no row has the symbol {settings.symbol!r}. Set symbol to one of: {some(known)}.")
    # A mask on each column filters Arrow's chunks where they lie. One on the frame would join them first.
    mask = np.isin(codes, wanted)
    rows = pd.DataFrame({header: cells.array[mask] for header, cells in table.items()}, table.index[mask])
    rows.attrs = table.attrs
    if rows.index[-1] != table.index[-1]:
        rows.attrs.pop("ends_in", None)
    return rows


def _bare(symbol: object) -> str:
    """Spreadsheets put quotes round a code to keep its leading zeros, or else lose them."""
    return str(symbol).strip(" \t'=\"").lstrip("0").casefold()
