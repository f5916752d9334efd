"""The markets that `init` finds in the files and folders that it is given."""

import re
from collections.abc import Collection, Iterator
from itertools import chain, count
from pathlib import Path

from ebbwatch.errors import DataError
from ebbwatch.reading.cells import tidy
from ebbwatch.reading.files import naming
from ebbwatch.reading.headers import candidates
from ebbwatch.reading.rows import date_header
from ebbwatch.reading.source import BAR_COLUMNS
from ebbwatch.reading.table import read_table, symbols_in
from ebbwatch.risk.settings import MarketSettings
from ebbwatch.study import DraftRequest

# What lies beside data in a folder: notes, scripts, pictures and settings.
_NOT_DATA = {".md", ".rst", ".py", ".ipynb", ".toml", ".json", ".pdf", ".png", ".jpg", ".ini", ".db", ".log"}


def find_markets(request: DraftRequest) -> dict[str, tuple[Path, MarketSettings]]:
    """By name, each market's file and settings. A file is named after itself, and each of many symbols after that."""
    markets: dict[str, tuple[Path, MarketSettings]] = {}
    for path, stored in dict.fromkeys(_files(request)):
        settings = MarketSettings(
            path=stored, key=request.key, symbol=request.symbol, calendar=request.calendar, encoding=request.encoding
        )
        symbols = [] if request.symbol else _symbols(path, settings)
        found = {symbol: settings.model_copy(update={"symbol": symbol}) for symbol in symbols}
        for name, own in (found or {request.symbol or _stem(path): settings}).items():
            markets[_free_name(name, markets.keys())] = path, own
    return markets


def _files(request: DraftRequest) -> Iterator[tuple[Path, str]]:
    for path, stored in (request.data, *request.more_data):
        if not path.is_dir():
            yield path, stored
        elif files := [file for file in sorted(path.iterdir()) if _could_be_data(file)]:
            yield from ((file, (Path(stored) / file.name).as_posix()) for file in files)
        else:
            raise DataError(f"{path}: the folder holds no data file. Name the folder that has the markets' files.")


def _could_be_data(file: Path) -> bool:
    is_note = file.suffix.lower() in _NOT_DATA or re.search("readme|licen[cs]e", file.name, re.IGNORECASE)
    return file.is_file() and not file.name.startswith((".", "~$")) and not is_note


def _symbols(path: Path, settings: MarketSettings) -> list[str]:
    """Those of a file of many, whether it has a row or a column of closes for each. A file of one gives none."""
    table = read_table(path, settings)
    if (column := symbols_in(table, settings)) is not None:
        symbols = tidy(column.drop_duplicates()).dropna().astype(str).unique().tolist()
    elif not any(candidates(table.columns, name) for name in BAR_COLUMNS):
        with naming(path):
            symbols = table.columns.drop(date_header(table, settings)).tolist()
    else:
        symbols = []
    return symbols if len(symbols) > 1 else []


def _stem(path: Path) -> str:
    """`000300.SH.csv.gz` is named `000300.SH`."""
    return Path(path.stem).stem if path.suffix.lower() in (".gz", ".bz2", ".xz") else path.stem


def _free_name(text: str, taken: Collection[str]) -> str:
    """A name that needs no quotes where it is in the Latin alphabet, and that no other market has."""
    plain = re.sub(r"[^\w-]+", "_", text).strip("_") or "market"
    return next(name for name in chain([plain], (f"{plain}_{number}" for number in count(2))) if name not in taken)
