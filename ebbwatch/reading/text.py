"""Delimited text, read as text: what a cell means is settled later, for its whole column."""

import codecs
import csv
import io
from collections.abc import Collection
from functools import partial
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ebbwatch.errors import DataError
from ebbwatch.reading.layout import HEAD_ROWS, count_values, find_layout
from ebbwatch.reading.source import SET_ENCODING

_ENCODINGS = ["utf_8", "gb18030", "utf_16", "cp1252"]


def read_text(path: Path, named: Collection[str], encoding: str | None = None) -> pd.DataFrame:
    """Return the cells by line number.

    Where no line break ends the file, `attrs["ends_in"]` is the header of its last cell, which may be cut.
    """
    data = path.read_bytes()
    encoding = codecs.lookup(encoding or _encoding(data)).name
    try:
        return _read_cells(data, encoding, named)
    except (UnicodeError, pa.ArrowInvalid) as error:
        if isinstance(error, pa.ArrowInvalid) and "UTF8" not in str(error):
            raise
        raise DataError(f"the text is not in the encoding {encoding}: {SET_ENCODING}") from error


def _read_cells(data: bytes, encoding: str, named: Collection[str]) -> pd.DataFrame:
    with io.TextIOWrapper(io.BytesIO(data), encoding) as file:
        head = [line.lstrip("\ufeff") for line in islice(file, HEAD_ROWS)]
    if "".join(head).lstrip().lower().startswith(("<!doctype", "<html", "<table", "<?xml", "{", "[{")):
        raise DataError("this is a web page, XML or JSON, not a table. Save the data as CSV or Excel.")
    delimiter = _delimiter(head)
    # TongDaXin separates its headers with tabs, whatever separates the data.
    rows = [_split(line, delimiter if delimiter in line else "\t") for line in head]
    headers, skipped = find_layout(rows, named)
    width = len(headers)
    cells, uneven = _read_body(data, encoding, delimiter, skipped, width)
    if uneven:
        _refuse_shifted(uneven, width)
        padded = {line: (row + [""] * width)[:width] for line, row in uneven.items()}
        cells = pd.concat([cells, pd.DataFrame.from_dict(padded, orient="index", dtype="str")]).sort_index()
    cells = cells.set_axis(headers, axis="columns").rename_axis("line")
    if not {*data[-2:]} & {*b"\r\n"} and len(cells):
        line = cells.index[-1]
        last, before = uneven.get(line, headers), uneven.get(line - 1, headers)
        if line in uneven and count_values(last) and len(last) < len(before):
            raise DataError(
                f"the file is cut short in line {line}, which has {len(last)} of {len(before)} cells. "
                "Wait until it is written, or export it again."
            )
        cells.attrs["ends_in"] = headers.get_level_values(0)[min(len(last), width) - 1]
    return cells


def _encoding(data: bytes) -> str:
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1)
    if not matches:
        raise DataError(
            f"this is not text, Excel, HDF5, Parquet or Feather, or it is damaged. If it is text, {SET_ENCODING}"
        )
    # The library ranks them by how the text looks, but bytes are hardly ever valid UTF-8 by chance.
    return max(matches, key=lambda match: "utf_8" in match.could_be_from_charset).encoding


def _delimiter(head: list[str]) -> str:
    """Choose the delimiter that leaves the most whole values. Spaces divide only where nothing else does."""
    lines = [line for line in head if line.strip()]
    common = [mark for mark in ",;\t|" if 3 * sum(mark in line for line in lines) >= len(lines)]
    return max(common or " ", key=lambda mark: sum(count_values(_split(line, mark)) for line in lines))


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.strip(" \n")], delimiter=delimiter, skipinitialspace=True), [])


def _read_body(
    data: bytes, encoding: str, delimiter: str, skipped: int, width: int
) -> tuple[pd.DataFrame, dict[int, list[str]]]:
    """Return the lines that have `width` cells, and apart from them those that do not."""
    uneven: dict[int, list[str]] = {}

    def keep_apart(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number] = _split(row.text, delimiter)
        return "skip"

    names = [str(position) for position in range(width)]
    reading = partial(arrow_csv.ReadOptions, column_names=names, skip_rows=skipped, encoding=encoding)
    parsing = partial(arrow_csv.ParseOptions, delimiter=delimiter, ignore_empty_lines=False)
    as_text = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()))
    try:
        table = arrow_csv.read_csv(pa.BufferReader(data), reading(), parsing(), as_text)
    except pa.ArrowInvalid:  # Arrow can say which lines are uneven only on one thread
        patiently = parsing(newlines_in_values=True, invalid_row_handler=keep_apart)
        table = arrow_csv.read_csv(pa.BufferReader(data), reading(use_threads=False), patiently, as_text)
    lines = pd.RangeIndex(len(table) + len(uneven)) + skipped + 1
    return table.to_pandas().set_axis(lines.difference(list(uneven))).rename(columns=int), uneven


def _refuse_shifted(uneven: dict[int, list[str]], width: int) -> None:
    for line, row in uneven.items():
        if any(cell.strip() for cell in row[width:]) and count_values(row) > 1:
            raise DataError(
                f"line {line} has {len(row)} cells under {width} headers, so its columns cannot be told "
                "apart. Put quotes round values that contain the delimiter."
            )
