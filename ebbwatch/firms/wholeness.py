"""Whether a year's prices and statements are whole enough for a permanent ranking."""

import pandas as pd

from ebbwatch.calendars import last_session
from ebbwatch.firms.panels import months_since
from ebbwatch.firms.settings import KEYS
from ebbwatch.firms.statements import SOURCES, Formation, feature_coverage, usable, year_of
from ebbwatch.market.wholeness import Shortfall
from ebbwatch.reading.files import some

_YEAR, _MONTH = pd.offsets.MonthEnd(12), pd.offsets.MonthEnd(1)
# Some firms are always suspended, or late with their reports.
_STILL_TRADING, _NEARLY_ALL = 0.9, 0.95
# Once a file has filings from after the formation, those that it still lacks are unlikely to come.
_ENOUGH_AFTERWARDS = 0.8
_LONG_WEEKEND = pd.Timedelta(days=4)


def prices_missing(monthly: pd.DataFrame, day: pd.Timestamp, calendar: str | None) -> list[Shortfall]:
    """The formation month's prices should reach its last session, for about as many firms as the month before's."""
    months = monthly[monthly["month"].isin([day - _MONTH, day])].groupby("month")
    market_day, trading = months["market_day"].max()[day], months["trading"].sum()
    closes_on = last_session(day.to_period("M"), calendar)
    # Some files date a month's price on its first day.
    dated_by_month = (months["market_day"].max().dt.day == 1).all()
    if market_day < closes_on - (pd.Timedelta(0) if calendar else _LONG_WEEKEND) and not dated_by_month:
        cause = f"The month's prices are not in: most stop on {market_day:%Y-%m-%d}, before {closes_on:%Y-%m-%d}."
        return [Shortfall(cause, f"Bring the prices up to date{'' if calendar else ', or set prices.calendar'}.")]
    now, before = trading[day], trading.get(day - _MONTH, 0)
    if now < _STILL_TRADING * before:
        cause = f"The month's prices are not in: {now:,} firms trade at its close, against {before:,} a month before."
        return [Shortfall(cause, "Bring the prices up to date.")]
    return []


def statements_missing(
    statements: pd.DataFrame, monthly: pd.DataFrame, day: pd.Timestamp, formation: Formation
) -> list[Shortfall]:
    """Nearly every firm that had a statement a year before, and still trades, should have one a year newer.

    One that was published after the formation is in, though too late to be used.
    """
    timing, year_before = formation.timing, day - _YEAR
    trading = monthly.loc[(monthly["month"] == day) & monthly["trading"], "firm"]
    items = [column for column in statements if column not in KEYS]
    filed = statements[statements["firm"].isin(trading)].dropna(subset=items, how="all")
    then = usable(filed, year_before, year_before, timing.lag_months).groupby("firm")["period_end"].max()
    then = then[months_since(then, year_before) < timing.lag_months + 12]
    now = filed.groupby("firm")["period_end"].max()[then.index]
    # A fiscal year of 52 weeks can end a month sooner.
    late = then.index[months_since(then, now) < 11]

    goes_on = (statements[SOURCES].max(axis=1) > day).any()
    if len(late) <= max(1, (1 - (_ENOUGH_AFTERWARDS if goes_on else _NEARLY_ALL)) * len(then)):
        return []
    cause = f"The year's statements are not in: {len(late):,} of {len(then):,} firms lack theirs ({some(late, 3)})."
    return [Shortfall(cause, "Bring the statements up to date.")]


def features_missing(
    statements: pd.DataFrame, monthly: pd.DataFrame, day: pd.Timestamp, formation: Formation
) -> list[Shortfall]:
    """A file that joins several statements may have the year's rows, and only one statement's items in them."""
    if not (monthly["month"] == day - _YEAR).any():
        return []
    coverage = feature_coverage({each: year_of(statements, monthly, each, formation) for each in (day - _YEAR, day)})
    if len(coverage) < 2:
        return []
    then, now = coverage.iloc[0], coverage.iloc[1]
    if not (thin := [f"{name} ({now[name]:.0%}, from {then[name]:.0%})" for name in now.index[now < then / 2]]):
        return []
    return [Shortfall(f"Far fewer firms than a year before report {some(thin, 5)}.", "Fill in those items.")]
