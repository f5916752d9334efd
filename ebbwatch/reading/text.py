"""Delimited text, read as text: what a cell means is settled later, for its whole column."""

import csv
import os
from collections.abc import Collection
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ebbwatch.errors import DataError
from ebbwatch.reading.layout import HEAD_ROWS, count_values, find_layout

_ENCODINGS = ["utf_8", "gb18030", "utf_16", "cp1252"]
_DELIMITERS = ",;\t| "


def read_text(path: Path, named: Collection[str]) -> pd.DataFrame:
    """Return the cells by line number. `attrs["open_ended"]` says that no line break ends the last line."""
    encoding = _encoding(path)
    with path.open(encoding=encoding) as file:
        head = [line.lstrip("\ufeff") for line in islice(file, HEAD_ROWS)]
    if head and head[0].lstrip().lower().startswith(("<!doctype", "<html", "<?xml", "{", "[{")):
        raise DataError("this is a web page, XML or JSON, not a table. Save the data as CSV or Excel.")
    delimiter = max(_DELIMITERS, key=lambda d: sum(count_values(_split(line, d)) for line in head))
    headers, skipped = find_layout([_split(line, delimiter) for line in head], named)
    cells, uneven = _read_body(path, encoding, delimiter, skipped, len(headers))
    open_ended = _is_open_ended(path)
    if uneven:
        _refuse_shifted(uneven, len(headers))
        last = skipped + len(cells) + len(uneven)
        if open_ended and last in uneven and count_values(uneven[last]):
            _refuse_cut(last, uneven[last], len(uneven.get(last - 1, headers)))
        padded = {line: (row + [""] * len(headers))[: len(headers)] for line, row in uneven.items()}
        cells = pd.concat([cells, pd.DataFrame.from_dict(padded, orient="index", dtype="str")]).sort_index()
    cells = cells.set_axis(headers, axis="columns").rename_axis("line")
    cells.attrs["open_ended"] = open_ended
    return cells


def _encoding(path: Path) -> str:
    match = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise DataError("this is not text, Excel, HDF5 or Parquet, or it is damaged. Save the data as CSV.")
    return match.encoding


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.strip(" \n")], delimiter=delimiter, skipinitialspace=True), [])


def _read_body(
    path: Path, encoding: str, delimiter: str, skipped: int, width: int
) -> tuple[pd.DataFrame, dict[int, list[str]]]:
    """Return the lines that have `width` cells, and apart from them those that do not."""
    uneven: dict[int, list[str]] = {}

    def keep_apart(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number] = _split(row.text, delimiter)
        return "skip"

    names = [str(position) for position in range(width)]
    table = arrow_csv.read_csv(
        path,
        # Arrow numbers the lines only when it reads on one thread.
        arrow_csv.ReadOptions(column_names=names, skip_rows=skipped, encoding=encoding, use_threads=False),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=keep_apart,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    lines = pd.RangeIndex(len(table) + len(uneven)) + skipped + 1
    return table.to_pandas().set_axis(lines.difference(list(uneven))).rename(columns=int), uneven


def _is_open_ended(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-2, os.SEEK_END)
        return not {*file.read()} & {*b"\r\n"}


def _refuse_shifted(uneven: dict[int, list[str]], width: int) -> None:
    for line, row in uneven.items():
        if any(cell.strip() for cell in row[width:]) and count_values(row) > 1:
            raise DataError(
                f"line {line} has {len(row)} cells under {width} headers, so its columns cannot be told "
                "apart. Put quotes round values that contain the delimiter."
            )


def _refuse_cut(line: int, row: list[str], expected: int) -> None:
    if len(row) < expected:
        raise DataError(
            f"the file is cut short in line {line}, which has {len(row)} of {expected} cells. "
            "Wait until it is written, or export it again."
        )
