"""The two files of a firm study, through the one reader."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.firms.settings import Prices
from ebbwatch.market.months import by_month, last_complete_month
from ebbwatch.reading.cells import first_place, tidy
from ebbwatch.reading.days import parse_days
from ebbwatch.reading.files import naming, some
from ebbwatch.reading.headers import find_header, named_header
from ebbwatch.reading.numbers import decimal_mark, parse_numbers
from ebbwatch.reading.rows import date_rows
from ebbwatch.reading.source import FileSettings
from ebbwatch.reading.table import read_table


def read_statements(path: Path, settings: FileSettings, items: Sequence[str] | None) -> pd.DataFrame:
    """`firm`, `period_end`, `published` (null where unknown) and the items; with None, every numeric one."""
    table = read_table(path, settings)
    with naming(path):
        firm, period = (_header(table, settings, "firm", "symbol"), _header(table, settings, "period_end", "date"))
        published = find_header(table.columns, "published", settings.columns)
        others = [header for header in table if header not in (firm, period, published)]
        headers = {item: named_header(others, item) for item in items or others}
        rows, days = date_rows(table, period, next(iter(headers.values()), period), settings.day_first)
        decimal = settings.decimal or decimal_mark(rows[list(headers.values())])
        values = {item: parse_numbers(rows[header], decimal, strict=bool(items)) for item, header in headers.items()}
        keys = {"firm": _codes(rows[firm]), "period_end": days, "published": days.where(days.isna())}
        if published:
            keys["published"] = parse_days(rows[published], settings.day_first)
            if len(unread := tidy(rows[published])[keys["published"].isna()].dropna()):
                raise DataError(f"{first_place(unread)}, which is not a date. Correct or empty the cell.")
    statements = pd.DataFrame(keys | {item: own for item, own in values.items() if items or own.notna().any()})
    return statements.drop_duplicates().sort_values(["period_end", "published"], na_position="first", ignore_index=True)


def read_prices(path: Path, settings: Prices) -> pd.DataFrame:
    """`firm`, `date`, `close` and `traded`, daily or monthly. An adjusted close is taken if there is one."""
    table = read_table(path, settings)
    with naming(path):
        firm, date = _header(table, settings, "firm", "symbol"), _header(table, settings, "date")
        close = _header(table, settings, *(["close"] if "close" in settings.columns else ["adj_close", "close"]))
        rows, days = date_rows(table, date, close, settings.day_first)
        decimal = settings.decimal or decimal_mark(rows[[close]])
        traded = find_header(table.columns, "traded", settings.columns)
        prices = pd.DataFrame(
            {
                "firm": _codes(rows[firm]),
                "date": days,
                "close": parse_numbers(rows[close], decimal),
                "traded": parse_numbers(rows[traded], decimal) != 0 if traded else True,
            }
        )
    return prices.dropna(subset="close").drop_duplicates().sort_values("date", kind="stable", ignore_index=True)


def month_ends(prices: pd.DataFrame, reaches: pd.Timestamp, calendar: str | None) -> pd.DataFrame:
    """Each firm's last price in each complete month, with the `month`'s last calendar day.

    `market_day` is the day on which most firms have that last price, and a firm is `trading` if it traded
    then. Both depend on that month's rows alone.
    """
    month = prices["date"].to_numpy().astype("datetime64[M]")
    monthly = prices.assign(month=(month + 1 - np.timedelta64(1, "D")).astype(prices["date"].dtype))
    monthly = monthly[monthly["month"] <= last_complete_month(reaches, calendar).end_time]
    monthly = monthly.drop_duplicates(["firm", "month"], keep="last", ignore_index=True)
    counts = monthly.groupby(["month", "date"]).size().reset_index(name="firms").sort_values(["firms", "date"])
    market_day = counts.groupby("month")["date"].last().reindex(monthly["month"]).array
    return monthly.assign(market_day=market_day, trading=monthly.pop("traded") & (monthly["date"] >= market_day))


def coded_like(statements: pd.DataFrame, monthly: pd.DataFrame) -> pd.DataFrame:
    """The statements under the prices' codes, where a spreadsheet has cost one file its leading zeros."""
    own, priced = pd.Index(statements["firm"].unique()), pd.Index(monthly["firm"].unique())

    def by_bare_code(codes: pd.Index) -> pd.Series:
        bare = codes.str.lstrip("0")
        return pd.Series(codes, bare)[~bare.duplicated(keep=False)]

    old, new = by_bare_code(own.difference(priced)).align(by_bare_code(priced.difference(own)), join="inner")
    recoded = dict(zip(own, own, strict=True)) | dict(zip(old, new, strict=True))
    return statements.assign(firm=statements["firm"].map(recoded))


def median_returns(monthly: pd.DataFrame) -> dict[str, float]:
    """The median firm's return by month, by which the ledger recognises a panel."""
    closes = monthly.pivot(index="month", columns="firm", values="close")
    return by_month(closes.pct_change().median(axis=1).dropna())


def _header(table: pd.DataFrame, settings: FileSettings, *names: str) -> str:
    for name in names:
        if header := find_header(table.columns, name, settings.columns):
            return header
    raise DataError(
        f'there is no {names[0]} column among {some(table.columns)}. Name it: columns = {{ {names[0]} = "HEADER" }}.'
    )


def _codes(cells: pd.Series) -> pd.Series:
    codes = cells.astype("str").str.strip().str.strip("'")
    if len(blank := cells[codes.isna() | (codes == "")]):
        raise DataError(f"{blank.index.name} {blank.index[0]} has no firm. Fill it in, or delete the row.")
    return codes
