"""Workbooks, read as the same rows of text that a CSV file gives."""

import re
import zipfile
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.reading.files import choose_key, require_size, some
from ebbwatch.reading.layout import HEAD_ROWS, count_values, find_layout

_PROPERTIES = "docProps/core.xml"


def read_workbook(path: Path, sheet: str | None, named: Collection[str]) -> pd.DataFrame:
    """Return a sheet's cells by row number. Sheets of notes do not count as a choice."""
    # Given a name, calamine trusts its extension; given a stream, it looks.
    with path.open("rb") as file:
        _check_archive(path)
        sheets = pd.read_excel(file, None, engine="calamine", header=None, dtype=str, na_filter=False)
    heads = {name: cells.head(HEAD_ROWS).to_numpy().tolist() for name, cells in sheets.items()}
    tables = [name for name, head in heads.items() if sum(count_values(row) > 1 for row in head) > 1]
    sheet = sheet if sheet in sheets else choose_key(tables or list(sheets), sheet, "sheet")
    headers, skipped = find_layout(heads[sheet], named)
    cells = sheets[sheet].iloc[skipped:]
    return cells.set_axis(headers, axis="columns").set_axis((cells.index + 1).rename("row"))


def saved_at(path: Path) -> pd.Timestamp | None:
    """Return when a workbook says that it was written, which copying the file does not change.

    Its properties give the time in UTC. Wind writes none, which leaves the archive's own time, with no zone.
    """
    stamp = pd.NaT
    with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(path) as archive:
        if _PROPERTIES in archive.namelist():
            properties = archive.read(_PROPERTIES).decode(errors="replace")
            times = re.findall(r"<dcterms:(?:created|modified)[^>]*>([^<]+)", properties)
            stamp = pd.to_datetime(times, format="ISO8601", utc=True, errors="coerce").max()
        else:
            written = max(member.date_time for member in archive.infolist())
            stamp = pd.to_datetime(" ".join(map(str, written)), format="%Y %m %d %H %M %S", errors="coerce")
    return None if pd.isna(stamp) else stamp


def _check_archive(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            require_size(sum(member.file_size for member in archive.infolist()))
            if not {"[Content_Types].xml", "mimetype"} & {*archive.namelist()}:
                raise DataError(f"this is a zip archive of {some(archive.namelist())}. Unpack it first.")
