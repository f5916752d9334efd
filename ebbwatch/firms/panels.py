"""What the two files of a firm study have in common: firms' codes, and a grid of months."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ebbwatch.calendars import last_session
from ebbwatch.errors import DataError
from ebbwatch.market.months import by_month, last_complete_month
from ebbwatch.reading.files import some
from ebbwatch.reading.headers import find_header, is_second_choice
from ebbwatch.reading.source import FileSettings


def months_since(days: pd.Series, day: pd.Series | pd.Timestamp) -> pd.Series:
    """Calendar months from each of `days` to `day`."""
    then = day.dt if isinstance(day, pd.Series) else day
    return (then.year - days.dt.year) * 12 + then.month - days.dt.month


def month_ends(prices: pd.DataFrame, reaches: pd.Timestamp, calendar: str | None) -> pd.DataFrame:
    """Each firm's last price in each complete month, with the `month`'s last calendar day.

    `market_day` is the day on which most firms have that last price, and a firm is `trading` if it traded
    then. Both depend on that month's rows alone. A price dated on a closing weekend or holiday is that of the
    last session, and so is its `market_day`.
    """
    month = prices["date"].to_numpy().astype("datetime64[M]")
    monthly = prices.assign(month=(month + 1 - np.timedelta64(1, "D")).astype(prices["date"].dtype))
    monthly = monthly[monthly["month"] <= last_complete_month(reaches, calendar).end_time]
    monthly = monthly.drop_duplicates(["firm", "month"], keep="last", ignore_index=True)
    counts = monthly.groupby(["month", "date"]).size().reset_index(name="firms").sort_values(["firms", "date"])
    usual_day = counts.groupby("month")["date"].last()
    market_day = usual_day.map(lambda day: min(day, last_session(day.to_period("M"), calendar)))
    monthly["market_day"] = market_day.astype(usual_day.dtype).reindex(monthly["month"]).array
    traded = monthly.pop("traded")
    return monthly.assign(trading=traded & (monthly["date"] >= monthly["market_day"]))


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


def required_header(table: pd.DataFrame, settings: FileSettings, *names: str) -> str:
    """The header of the first of these columns that the table has."""
    for name in names:
        if header := find_header(table.columns, name, settings.columns):
            return header
    raise DataError(
        f'there is no {names[0]} column among {some(table.columns)}. Name it: columns = {{ {names[0]} = "HEADER" }}.'
    )


def notes_on_headers(what: str, headers: Mapping[str, str | None], settings: FileSettings) -> list[str]:
    """Say which columns were taken by a less plain header, unasked. `headers` are by our names."""
    return [
        f"{what}: {header} is read as {name}."
        for name, header in headers.items()
        if header and name not in settings.columns and is_second_choice(header, name)
    ]


def firm_codes(cells: pd.Series) -> pd.Series:
    """Without the quotes that keep leading zeros in a spreadsheet."""
    codes = cells.astype("str").str.strip().str.strip("'=\"")
    if len(blank := cells[codes.isna() | (codes == "")]):
        raise DataError(f"{blank.index.name} {blank.index[0]} has no firm. Fill it in, or delete the row.")
    return codes
