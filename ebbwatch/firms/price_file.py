"""A vendor's file of prices, adjusted for splits and dividends as far as its columns allow."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ebbwatch.calendars import time_zone
from ebbwatch.errors import DataError
from ebbwatch.firms.panels import firm_codes, notes_on_headers, required_header
from ebbwatch.firms.settings import Prices
from ebbwatch.reading.cells import first_place, tidy
from ebbwatch.reading.files import naming
from ebbwatch.reading.headers import candidates, find_header
from ebbwatch.reading.numbers import decimal_mark, parse_numbers
from ebbwatch.reading.rows import date_rows
from ebbwatch.reading.source import DecimalMark
from ebbwatch.reading.table import read_table

# A step of the factor this large stands out from a month's ordinary move.
_PLAIN_STEP = np.log(1.3)
_YES_AND_NO = {"true": "1", "false": "0", "是": "1", "否": "0"}


@dataclass(frozen=True)
class Closes:
    """`firm`, `date`, `close` and `traded`, daily or monthly, in order of date.

    They are `adjusted` if a header, a factor or the study file says so. The `notes` say what was done to them.
    """

    rows: pd.DataFrame
    adjusted: bool
    notes: list[str]


def read_prices(path: Path, settings: Prices) -> Closes:
    """An adjusted close is taken if there is one, and otherwise the close with its adjustment factor."""
    table = read_table(path, settings)
    with naming(path):
        firm, date = required_header(table, settings, "firm", "symbol"), required_header(table, settings, "date")
        close = required_header(
            table, settings, *(["close"] if "close" in settings.columns else ["adj_close", "close"])
        )
        adjusted = settings.adjusted or "adj_close" in settings.columns or bool(candidates([close], "adj_close"))
        factor = None if adjusted else find_header(table.columns, "adj_factor", settings.columns)
        flags = {name: find_header(table.columns, name, settings.columns) for name in ("traded", "suspended")}

        zone = time_zone(settings.calendar) if settings.calendar else None
        rows, days = date_rows(table, date, close, settings.day_first, zone)
        decimal = settings.decimal or decimal_mark(rows[[close]])
        prices = pd.DataFrame(
            {
                "firm": firm_codes(rows[firm]),
                "date": days,
                "close": parse_numbers(rows[close], decimal),
                "traded": _traded(rows, flags, decimal),
            }
        )
        prices = prices.dropna(subset="close").sort_values("date", kind="stable")
        notes = notes_on_headers("Prices", {"adj_close": close} | flags, settings)
        if factor:
            cells = rows.loc[prices.index, factor]
            factors = parse_numbers(cells, decimal)
            if len(lacking := cells[~(factors > 0)]):
                raise DataError(f"{first_place(lacking)}, so its close cannot be adjusted. Give it a positive factor.")
            if power := _power(prices, factors):
                prices["close"] *= factors**power
                notes += [f"Prices: {close} {'multiplied' if power > 0 else 'divided'} by {factor}."]
    return Closes(prices.drop_duplicates(ignore_index=True), adjusted or bool(factor), notes)


def _traded(rows: pd.DataFrame, flags: dict[str, str | None], decimal: DecimalMark) -> pd.Series:
    """Some vendors flag the days of trading and some those of suspension. A row is traded unless one says not."""
    traded = pd.Series(True, rows.index)
    for name, header in flags.items():
        if header:
            words = tidy(rows[header]).str.lower()
            if words.str.contains("交易|停牌").any():  # Wind's other words, such as XD, are for days of trading too
                traded &= ~words.str.fullmatch("停牌(?:一天)?|连续停牌|暂停上市")
            else:
                numbers = parse_numbers(words.replace(_YES_AND_NO), decimal)
                traded &= numbers != 0 if name == "traded" else ~(numbers > 0)
    return traded


def _power(prices: pd.DataFrame, factors: pd.Series) -> int:
    """The power of the factor that takes out the jumps at splits.

    Most vendors' factors multiply. Some divide, and some stand beside a close that they have adjusted already.
    """
    logs = np.log(pd.DataFrame({"close": prices["close"].where(prices["close"] > 0), "factor": factors}))
    steps = logs.groupby(prices["firm"]).diff().dropna()
    splits = steps[steps["factor"].abs() > _PLAIN_STEP]
    if splits.empty:
        return 1
    return min((1, 0, -1), key=lambda power: (splits["close"] + power * splits["factor"]).abs().median())
