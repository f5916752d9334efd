"""Each year's firms and their ratios, as they could be known on the day the portfolio is formed."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.firms.ranks import clipped
from ebbwatch.firms.settings import FirmFeatures, FirmRecipe, Ratio, Timing

SOURCES = ["period_end", "published"]


@dataclass(frozen=True)
class Formation:
    """The settings by which each year's firms and their features are formed, from the day `start` on."""

    start: date | None
    timing: Timing
    ratios: dict[str, Ratio]
    features: FirmFeatures

    @classmethod
    def of(cls, recipe: FirmRecipe) -> Self:
        return cls(recipe.sample.start, recipe.timing, recipe.ratios, recipe.features)

    @property
    def oldest_months(self) -> int:
        """The age of the oldest statement that a feature can reach: a growth looks back one more year."""
        return self.timing.max_age_months + 13


def formation_days(monthly: pd.DataFrame, formation: Formation) -> pd.DatetimeIndex:
    months = pd.DatetimeIndex(monthly["month"].unique()).sort_values()
    days = months[months.month == formation.timing.formation_month]
    return days[days >= pd.Timestamp(formation.start)] if formation.start else days


def months_since(days: pd.Series, day: pd.Series | pd.Timestamp) -> pd.Series:
    """Calendar months from each of `days` to `day`."""
    then = day.dt if isinstance(day, pd.Series) else day
    return (then.year - days.dt.year) * 12 + then.month - days.dt.month


def usable(statements: pd.DataFrame, day: pd.Timestamp, market_day: pd.Timestamp, lag_months: int) -> pd.DataFrame:
    """The statements whose lag is over in the month of `day`, and that were published by its last session."""
    lag_over = months_since(statements["period_end"], day) >= lag_months
    return statements[lag_over & ~(statements["published"] > market_day)]


def year_of(statements: pd.DataFrame, monthly: pd.DataFrame, day: pd.Timestamp, formation: Formation) -> pd.DataFrame:
    """The firms trading on `day`, indexed by firm: their features, and the `SOURCES` of their statements.

    Clipping and imputing look at this year's firms only.
    """
    timing, prices = formation.timing, monthly[monthly["month"] == day]
    public = usable(statements, day, prices["market_day"].max(), timing.lag_months)
    public = public.assign(age=months_since(public["period_end"], day))
    # The statements come in order of period and publication, so the last is the latest version.
    public = public[public["age"] <= formation.oldest_months].drop_duplicates(["firm", "age"], keep="last")
    latest = public.drop_duplicates("firm", keep="last").set_index("firm")
    trading = latest.index.isin(prices.loc[prices["trading"], "firm"])
    latest = latest[trading & (latest["age"] <= timing.max_age_months)].sort_index()
    # A fiscal year of 52 or 53 weeks can end either side of a month's end.
    a_year_before = (latest["age"] + 12).sort_values().reset_index()
    earlier = pd.merge_asof(a_year_before, public[::-1], on="age", by="firm", tolerance=1, direction="nearest")
    earlier = earlier.set_index("firm").reindex(latest.index)

    values = pd.DataFrame(
        {
            name: _ratio(formation.ratios[name], latest, earlier) if name in formation.ratios else latest[name]
            for name in formation.features.use
        }
    )
    values = values.where(np.isfinite(values)).dropna(how="all")
    return clipped(values, formation.features.clip).fillna(values.median()).join(latest[SOURCES])


def make_features(statements: pd.DataFrame, monthly: pd.DataFrame, formation: Formation) -> pd.DataFrame:
    """`entity`, `decided`, the features and the `SOURCES`, for every year that has each feature."""
    years = {day: year_of(statements, monthly, day, formation) for day in formation_days(monthly, formation)}
    use = list(formation.features.use)
    whole = {day: year for day, year in years.items() if len(year) and year[use].notna().all(axis=None)}
    if not whole:
        raise DataError(
            "No year has a trading firm with a usable statement and a value for every feature. Check that both "
            "files spell the firms' codes alike, and that they overlap in time."
        )
    return pd.concat(whole, names=["decided", "entity"]).swaplevel().reset_index()


def audit(
    features: pd.DataFrame, statements: pd.DataFrame, monthly: pd.DataFrame, formation: Formation
) -> pd.DataFrame:
    """For each year, the firms that come or go and the values that change when both files are cut at its day."""
    use, found = list(formation.features.use), {}
    for day, year in features.set_index("entity").groupby("decided"):
        prices = monthly[monthly["month"] <= day]
        cut = year_of(
            usable(statements, day, prices["market_day"].max(), formation.timing.lag_months), prices, day, formation
        )
        firms = year.index.symmetric_difference(cut.index)
        both = year.index.intersection(cut.index)
        differs = ~np.isclose(year.loc[both, use], cut.loc[both, use], rtol=1e-9, atol=0)
        changed = [f"{use[column]} of {both[row]}" for row, column in np.argwhere(differs)[:1]]
        found[day] = (len(firms), ", ".join(firms[:3]), int(differs.sum()), "".join(changed))
    return pd.DataFrame.from_dict(found, orient="index", columns=["firms_differ", "firms", "values_differ", "first"])


def _ratio(ratio: Ratio, latest: pd.DataFrame, earlier: pd.DataFrame) -> pd.Series:
    """Missing where the denominator is zero or negative."""
    above, below = (latest[ratio.growth or ratio.divide], earlier[ratio.growth] if ratio.growth else latest[ratio.by])
    return above / below.where(below > 0) - bool(ratio.growth)
