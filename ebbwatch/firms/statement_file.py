"""A vendor's file of statements, as one row for each firm, period and day of publication."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.firms.items import is_bookkeeping
from ebbwatch.firms.panels import firm_codes, notes_on_headers, required_header
from ebbwatch.firms.versions import one_version_a_day, report_types
from ebbwatch.reading.cells import first_place, tidy
from ebbwatch.reading.days import parse_days
from ebbwatch.reading.files import naming
from ebbwatch.reading.headers import find_header, named_header, plain
from ebbwatch.reading.numbers import decimal_mark, parse_numbers
from ebbwatch.reading.rows import date_rows
from ebbwatch.reading.source import FileSettings
from ebbwatch.reading.table import read_table
from ebbwatch.scoring.wording import counted

_OPTIONAL = ("published", "revised", "report_type", "update_flag")
_CSMAR_PERIODS = ("accper", "会计期间", "统计截止日期")
# CSMAR lists the days of several corrections in one cell.
_SEVERAL_DAYS = r"\d{4}-\d\d-\d\d(?:,\s*\d{4}-\d\d-\d\d)+"

# How a day begins, and hardly any figure does.
_DAY = r"(?:19|20)\d\d[01]\d[0-3]\d|\d+[-/.年 ]\w+[-/.月 ]\d|[A-Za-z]+ \d"
_ROWS_SEEN = 1000


@dataclass(frozen=True)
class Statements:
    """`firm`, `period_end`, `published` (null where unknown) and the items, in order of period and publication.

    Where a row's flows may be for less than a year, there is a column `months_covered`. The `notes` say
    where the rows are not simply the file's. `unread_days` are the headers that could be days of publication, in a
    file where none is read.
    """

    rows: pd.DataFrame
    notes: list[str]
    unread_days: tuple[str, ...] = ()


def read_statements(path: Path, settings: FileSettings, items: Sequence[str] | None) -> Statements:
    """The statements' `items`; with None, every column of numbers that describes the firm."""
    table = read_table(path, settings)
    with naming(path):
        firm = required_header(table, settings, "firm", "symbol")
        period = required_header(table, settings, "period_end", "date")
        optional = {name: header for name in _OPTIONAL if (header := find_header(table, name, settings.columns))}
        others = [header for header in table if header not in (firm, period, optional.get("published"))]
        wanted = items or [header for header in others if header not in optional.values() and _is_item(table[header])]
        headers = {item: named_header(others, item) for item in wanted}
        rows, days = date_rows(table, period, next(iter(headers.values()), period), settings.day_first)

        opening = _opening_rows(days, period)
        rows, days = rows[~opening], days[~opening]
        if on_firsts := days.dt.is_month_start.all():
            days = _ends_of_periods(days, rows[firm])
        cells = {name: rows[header] for name, header in optional.items()}
        published, revised = (_days(cells.get(name), days, settings) for name in ("published", "revised"))
        is_later = (revised > days) & ~(revised <= published)

        decimal = settings.decimal or decimal_mark(rows[list(headers.values())])
        values = {item: parse_numbers(rows[header], decimal, strict=bool(items)) for item, header in headers.items()}
        statements = pd.DataFrame(
            {"firm": firm_codes(rows[firm]), "period_end": days, "published": published.mask(is_later, revised)}
            | {item: own for item, own in values.items() if items or own.notna().any()}
        )
        types = report_types(cells.get("report_type"), cells.get("update_flag"), days)
        chosen = one_version_a_day(statements, types)

    counts = {
        f"dated by {optional.get('revised')}, the day on which those figures came out": is_later.sum(),
        "of 1 January left out, as opening balances from a later report": opening.sum(),
        "dated on the first of a month, and moved to the period's end": len(days) * on_firsts,
        "left out for the consolidated or the original statement": len(statements) - len(chosen),
    }
    notes = notes_on_headers("Statements", {"published": optional.get("published")}, settings)
    notes += [f"Statements: {counted(count, 'row')} {what}." for what, count in counts.items() if count]
    in_order = chosen.drop_duplicates().sort_values(["period_end", "published"], na_position="first", ignore_index=True)
    spare = [] if "published" in optional else [header for header in others if header not in optional.values()]
    return Statements(in_order, notes, tuple(header for header in spare if _follows(rows[header], days)))


def _opening_rows(days: pd.Series, header: str) -> pd.Series:
    """CSMAR dates the year's opening figures 1 January. Elsewhere, a year of 52 or 53 weeks can really end then."""
    new_year = days.dt.is_year_start
    calendar_periods = not new_year.all() and days[~new_year].dt.is_quarter_end.all()
    return new_year & (plain(header) in _CSMAR_PERIODS or calendar_periods)


def _ends_of_periods(firsts: pd.Series, firms: pd.Series) -> pd.Series:
    """The 1st of January, April, July or October begins a period. That of another month names the month it ends in."""
    if firsts.dt.is_quarter_start.mean() < 0.5:
        return firsts + pd.offsets.MonthEnd(0)
    months = firsts.dt.to_period("M").astype("int64").sort_values()
    steps = months.groupby(firms).diff()
    length = steps[steps > 0].mode().max()
    return firsts + pd.offsets.MonthEnd(int(length) if length < 12 else 12)


def _follows(cells: pd.Series, period_ends: pd.Series) -> bool:
    """Whether a column mostly holds days in the year after each period's end."""
    text = _sample(cells)
    if not text.str.match(_DAY).mean() > 0.5:
        return False
    waits = [parse_days(text, day_first) - period_ends[text.index] for day_first in (True, False)]
    return any(wait.dt.days.between(1, 366).mean() > 0.5 for wait in waits)


def _days(cells: pd.Series | None, period_ends: pd.Series, settings: FileSettings) -> pd.Series:
    """A column of days that may be absent, or have blanks. Of several days in a cell, the last."""
    if cells is None or (text := tidy(cells)).isna().all():
        return pd.Series(pd.NaT, period_ends.index, period_ends.dtype)
    if (several := text.str.fullmatch(_SEVERAL_DAYS)).any():
        cells = text.mask(several, text[several].str.split(r",\s*").map(max))
    days = parse_days(cells, settings.day_first)
    if len(unread := text[days.isna()].dropna()):
        raise DataError(f"{first_place(unread)}, which is not a date. Correct or empty the cell.")
    return days


def _is_item(cells: pd.Series) -> bool:
    """Whether a column could describe the firm. Days written as 20240430 would pass for numbers."""
    text = _sample(cells)
    holds_days = not text.empty and text.str.fullmatch(r"(?:19|20)\d\d[01]\d[0-3]\d(?:\.0)?").all()
    return not (holds_days or is_bookkeeping(str(cells.name)))


def _sample(cells: pd.Series) -> pd.Series:
    """A column's first cells that are not blank, as text."""
    return tidy(cells.dropna().head(_ROWS_SEEN)).dropna()
