"""Workbooks, read as the same rows of text that a CSV file gives."""

import re
import zipfile
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.reading.archives import is_workbook
from ebbwatch.reading.files import choose_key, require_size, some
from ebbwatch.reading.layout import HEAD_ROWS, count_values, find_layout

_PROPERTIES = "docProps/core.xml"
_WORKBOOK, _LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
# A sheet of so few bytes cannot fill so many cells.
_SMALL_SHEET_BYTES, _MOST_EMPTY_CELLS = 2**24, 5_000_000


def read_workbook(path: Path, sheet: str | None, named: Collection[str]) -> pd.DataFrame:
    """Return a sheet's cells by row number. Sheets of notes do not count as a choice."""
    too_large = _oversized_sheets(path)
    # Given a name, calamine trusts its extension; given a stream, it looks.
    with path.open("rb") as file, pd.ExcelFile(file, engine="calamine") as book:
        names = list(map(str, book.sheet_names))
        wanted = [sheet] if sheet in names else names
        for name in too_large.keys() & wanted:
            others = f", or set key (--key on the command line) to one of: {some(names)}" if len(wanted) > 1 else ""
            raise DataError(
                f"the sheet {name!r} reaches {too_large[name]}, and is nearly empty. Delete its stray cells{others}."
            )
        sheets = {name: pd.read_excel(book, name, header=None, dtype=str, na_filter=False) for name in wanted}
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
        elif is_workbook(archive):
            written = max(member.date_time for member in archive.infolist())
            stamp = pd.to_datetime(" ".join(map(str, written)), format="%Y %m %d %H %M %S", errors="coerce")
    return None if pd.isna(stamp) else stamp


def _oversized_sheets(path: Path) -> dict[str, str]:
    """The sheets of an .xlsx file whose last cell with a value lies far beyond their data, with that cell's name.

    Every cell up to it would be made in memory.
    """
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        require_size(sum(member.file_size for member in archive.infolist()))
        found = {}
        for name, part in _sheet_parts(archive).items():
            if archive.getinfo(part).file_size > _SMALL_SHEET_BYTES:
                continue
            cells = re.findall(r'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>', archive.read(part).decode(errors="replace"))
            column = max((letters for letters, _ in cells), key=_column_number, default="A")
            row = int(cells[-1][1]) if cells else 0
            if row * _column_number(column) > _MOST_EMPTY_CELLS:
                found[name] = f"{column}{row}"
        return found


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Each sheet's file in the archive, by the sheet's name."""
    if not {_WORKBOOK, _LINKS} <= {*archive.namelist()}:
        return {}
    targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(archive.read(_LINKS))}
    parts = {}
    for sheet in ElementTree.fromstring(archive.read(_WORKBOOK)).iterfind(".//{*}sheet"):
        link = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
        parts[sheet.attrib["name"]] = "xl/" + targets[link].removeprefix("/xl/")
    return parts


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
