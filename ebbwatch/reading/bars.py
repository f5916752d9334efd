"""Daily bars from any file, with an account of what was set aside."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ebbwatch.calendars import last_session, time_zone
from ebbwatch.errors import DataError
from ebbwatch.reading.bar_columns import choose_columns, doubts_about_the_close, other_numbers
from ebbwatch.reading.cells import first_place
from ebbwatch.reading.faults import RULES, has_no_range
from ebbwatch.reading.files import naming, some
from ebbwatch.reading.numbers import decimal_mark, parse_numbers, unreadable
from ebbwatch.reading.rows import date_rows, require_one_symbol
from ebbwatch.reading.source import ACTIVITY, BAR_COLUMNS, DataSettings
from ebbwatch.reading.table import read_table
from ebbwatch.reading.unfinished import doubt_last_bar


@dataclass(frozen=True)
class BarFile:
    """What a file holds.

    `frame` has floats by day, oldest first. Faults stay in it for the checks to name: two different bars of
    one day, a bar without a close. `columns` maps our names to the file's headers. `set_aside` has the rows
    left out of `frame`, with a `reason`. `filed` gives the positions in `frame` in the order of the file's rows,
    read backwards if those run from the newest. `notes` are those of the `warnings` that call for no action, and
    `not_read` the headers of other columns of numbers.
    """

    frame: pd.DataFrame
    columns: dict[str, str]
    set_aside: pd.DataFrame
    warnings: list[str]
    filed: np.ndarray
    notes: tuple[str, ...] = ()
    not_read: tuple[str, ...] = ()


def read_bar_file(path: Path, settings: DataSettings) -> BarFile:
    """Read the daily bars of one symbol. No price is changed or filled in."""
    zone = time_zone(settings.calendar) if settings.calendar else None
    table = read_table(path, settings)
    with naming(path):
        columns, warnings = choose_columns(table, settings)
        rows, days = date_rows(table, columns["date"], columns["close"], settings.day_first, zone)
        require_one_symbol(rows, settings)
        priced = ~_is_corporate_action(rows, columns)
        rows, days = rows[priced], days[priced]
        cells = {name: rows[columns[name]] for name in BAR_COLUMNS if name in columns}
        decimal = settings.decimal or decimal_mark(rows[[each.name for each in cells.values()]])
        frame = pd.DataFrame({name: parse_numbers(cells[name], decimal, strict=False) for name in cells})
        wrong = {name: unreadable(cells[name], frame[name]) for name in cells}
        warnings += [f"Not a number: {first_place(each)}." for each in wrong.values() if len(each)]
        frame = _without_zero_ranges(frame)
        warnings += doubts_about_the_close(table, columns, settings)
        frame["reason"] = _reasons_to_set_aside(frame, days, wrong["close"].index, settings)
        frame["place"] = _places_in_file(days)
        frame = frame.set_axis(pd.Index(days, name="date")).sort_index(kind="stable")
        _require_daily(frame[frame["reason"] == ""], columns)

    notes: list[str] = []
    if table.attrs.get("ends_in") == columns["close"]:
        notes.append("No line break follows the file's last close: check that it has all its digits.")
    kept = frame[frame["reason"] == ""]
    if doubt := doubt_last_bar(path, kept, settings.calendar):
        if doubt.proven:
            frame.loc[frame.index == kept.index[-1], "reason"] = f"an unfinished intraday bar, {doubt.reason}"
        else:
            said = f"The last bar, {kept.index[-1].date()}, may be unfinished: {doubt.reason}."
            (warnings if _awaits_a_decision(kept.index, settings) else notes).append(said)
    aside = frame[frame["reason"] != ""]
    notes += [f"Set aside {some(own.index[::-1].astype(str), 5)}: {why}." for why, own in aside.groupby("reason")]
    kept = frame[frame.pop("reason") == ""]
    filed = np.argsort(kept.pop("place").to_numpy())
    absent = [name for name in cells if name != "close" and not kept[name].any()]
    not_read = other_numbers(rows.drop(columns=list(columns.values())))
    columns = {name: header for name, header in columns.items() if name not in absent}
    return BarFile(
        kept.drop(columns=absent), columns, aside.drop(columns="place"), warnings + notes, filed, tuple(notes), not_read
    )


def describe(bars: BarFile) -> dict[str, Any]:
    """Say how a file was read. The span is that of the file's closes, an unfinished last bar included."""
    aside = bars.set_aside[~bars.set_aside.index.isin(bars.frame.index)]
    closes = pd.concat([bars.frame["close"], aside["close"]]).dropna().sort_index(kind="stable")
    faults = [(rule, rule.faults(bars.frame, bars.frame.columns)) for rule in RULES]
    in_order = bars.frame.index[bars.filed].is_monotonic_increasing
    order = [] if in_order else ["The rows are not in order of date, and were sorted."]
    return {
        "rows": len(closes),
        "first": str(closes.index[0].date()),
        "last": str(closes.index[-1].date()),
        "first_close": float(closes.iloc[0]),
        "last_close": float(closes.iloc[-1]),
        "columns": bars.columns,
        "not_read": list(bars.not_read),
        "set_aside": [{"date": str(day.date()), "reason": why} for day, why in bars.set_aside["reason"].items()],
        "warnings": bars.warnings + order + [rule.summary(found) for rule, found in faults if len(found)],
    }


def _is_corporate_action(rows: pd.DataFrame, columns: dict[str, str]) -> np.ndarray:
    """Yahoo's pages give a dividend or a split a row of its own, with its words where the open would be."""
    if "open" not in columns or is_numeric_dtype(rows[columns["open"]]):
        return np.zeros(len(rows), dtype=bool)
    return rows[columns["open"]].astype("str").str.contains("Dividend|Split|Capital Gain", case=False).to_numpy()


def _without_zero_ranges(frame: pd.DataFrame) -> pd.DataFrame:
    """Beside a sound close, an open, high and low of 0 are a vendor's way to leave them blank."""
    rangeless = has_no_range(frame)
    blanked = {
        name: frame[name].mask(rangeless & (frame[name] == 0)) for name in ("open", "high", "low") if name in frame
    }
    return frame.assign(**blanked)


def _awaits_a_decision(days: pd.DatetimeIndex, settings: DataSettings) -> bool:
    """Whether the last of the days closes a month, and the user has yet to accept it."""
    last = days[-1]
    return last >= last_session(last.to_period("M"), settings.calendar, days) and last.date() not in settings.accept


def _places_in_file(days: pd.Series) -> np.ndarray:
    steps = days.diff().dt.days
    newest_first = (steps < 0).sum() > (steps > 0).sum()
    return np.arange(len(days))[:: -1 if newest_first else 1]


def _reasons_to_set_aside(frame: pd.DataFrame, days: pd.Series, garbled: pd.Index, settings: DataSettings) -> pd.Series:
    activity = frame.columns.intersection(ACTIVITY)
    priceless = frame.drop(columns=activity).isna().all(axis="columns") & ~frame.index.isin(garbled)
    accepted = days.isin(pd.to_datetime(list(settings.accept)))
    priced = frame["close"].between(0, float("inf"), inclusive="neither")
    return pd.Series("", frame.index).case_when(
        [
            (priceless & ~frame[activity].any(axis="columns"), "a date with no values"),
            (priceless & (days >= days[~priceless].max()), "a bar at the end of the file that has no prices yet"),
            (frame.assign(day=days).duplicated(), "a copy of another row"),
            (accepted & ~priced, "accepted, and without a usable close"),
            (accepted & days.where(priced).duplicated(keep="last"), "accepted, and a later row has its date"),
        ]
    )


def _require_daily(bars: pd.DataFrame, columns: dict[str, str]) -> None:
    if not bars["close"].count():
        raise DataError(f"the close column {columns['close']!r} has no numbers. Export the file again.")
    gap = bars.index.diff().days.to_series().median()
    if gap == 0:
        raise DataError(
            "most days have several rows, so these are intraday bars or several symbols, not daily bars. "
            'Export daily bars, or set columns = { symbol = "HEADER" } and symbol.'
        )
    if gap > 5:
        kind = "weekly" if gap < 20 else "monthly" if gap < 40 else "quarterly or yearly"
        raise DataError(f"the bars are {kind}, not daily: {gap:.0f} days apart. Export daily bars.")
