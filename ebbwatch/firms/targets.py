"""Each firm's abnormal return over the twelve months after the portfolio is formed."""

import pandas as pd


def make_labels(features: pd.DataFrame, monthly: pd.DataFrame) -> pd.DataFrame:
    """`entity`, `decided`, `known` and `y` for every firm of every year that is over.

    `bought` and `sold` are the days of its two prices. A firm that `stopped` keeps its return up to its last one.
    """
    rows = features[["entity", "decided"]].assign(known=features["decided"] + pd.offsets.MonthEnd(12))
    rows = rows[rows["known"] <= monthly["month"].max()].reset_index(drop=True)
    prices = monthly.rename(columns={"firm": "entity"})[["entity", "month", "date", "close", "trading"]]
    start, end = (
        pd.merge_asof(rows, prices, left_on=day, right_on="month", by="entity") for day in ("decided", "known")
    )
    gain = end["close"] / start["close"] - 1
    return rows.assign(
        y=gain - gain.groupby(rows["decided"]).transform("mean"),
        bought=start["date"],
        sold=end["date"],
        stopped=(end["month"] < rows["known"]) | ~end["trading"].astype(bool),
    )


def coverage(labels: pd.DataFrame, monthly: pd.DataFrame) -> pd.DataFrame:
    """By `decided` day: the firms `trading`, the `firms` in the sample, and those that `stopped` within the year."""
    years = labels.groupby("decided").agg(firms=("entity", "size"), stopped=("stopped", "sum"))
    return years.assign(trading=monthly.groupby("month")["trading"].sum()).reset_index()


def survivors_only(monthly: pd.DataFrame) -> str | None:
    """Say so if no firm has left the panel, short of its last two years, when a list was probably drawn up."""
    last = monthly.groupby("firm")["month"].max()
    if (last < last.max() - pd.DateOffset(years=2)).any():
        return None
    return (
        f"None of the {len(last):,} firms ever leaves the sample before its last two years, so it holds only survivors"
    )
