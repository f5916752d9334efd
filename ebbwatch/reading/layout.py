"""Find the table in rows of text that may have titles above it and several rows of headers."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.reading.headers import HEADERS, candidates

HEAD_ROWS = 200
_VALUE = re.compile(r"[-+−$¥€£'(]* ?\d[-+\d.,:/%)' \xa0\u202f年月日년월일万亿TZQKMBeE]*")


def count_values(row: Iterable[str]) -> int:
    """Count the cells that look like a number or a date."""
    return sum(bool(_VALUE.fullmatch(cell.strip())) for cell in row)


def find_layout(rows: list[list[str]], named: Collection[str]) -> tuple[pd.Index, int]:
    """Return the headers, and the position of the first row of data.

    `named` are headers that the user gave. A table with no header gets "column 1", "column 2" and so on.
    yfinance's two rows of headers come back as two levels.
    """
    rows = [[cell.strip() for cell in row] for row in rows]
    values = list(map(count_values, rows))
    valued = [at for at, count in enumerate(values) if count]
    if not valued:
        raise DataError("there are no rows of data. Export a table with a date and a close in each row.")
    widest = rows[values.index(max(values))]
    above = [at for at in range(valued[-1]) if _could_head(rows[at], values[at], _filled(widest))]
    if not above:
        return name_columns([""] * len(widest)), valued[0]

    def merit(at: int) -> tuple[int, int]:
        known = sum(bool(candidates(rows[at], name)) for name in HEADERS)
        return known + sum(cell in named for cell in rows[at]), _filled(rows[at])

    top = max(above, key=merit)
    levels = [top - 1, top, top + 1]
    stacked = [rows[at] for at in levels if at >= 0 and rows[at][:1] in (["Price"], ["Ticker"])]
    if len({row[0] for row in stacked}) == 2 and len(stacked[0]) == len(stacked[1]):
        headers = pd.MultiIndex.from_arrays(stacked, names=[row[0] for row in stacked])
        return headers, next((at for at in valued if at > top and rows[at] not in stacked), len(rows))
    first = next(at for at in valued if at > top)
    return name_columns(_unwrapped(rows[top:first], len(widest))), first


def _unwrapped(rows: list[list[str]], width: int) -> list[str]:
    """The first row; or all of them, where a header that was copied from a web page has broken into lines."""
    joined = [cell for row in rows for cell in row if cell]
    return joined if len(rows[0]) < width == len(joined) else rows[0]


def name_columns(headers: Iterable[object]) -> pd.Index:
    """Make every header text, not empty, and different from the others."""
    seen: Counter[str] = Counter()
    names = []
    for position, header in enumerate(headers, 1):
        name = str(header).strip() or f"column {position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return pd.Index(names)


def _could_head(row: list[str], values: int, width: int) -> bool:
    # Codes can head columns, as in "date,000300,000905"; "Date,2024-01-31" is a note above the table.
    only_labels = not values or (bool(candidates(row[:1], "date")) and _filled(row) >= width)
    return only_labels and 2 * _filled(row) >= width


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))
