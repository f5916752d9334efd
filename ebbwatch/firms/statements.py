"""Each year's firms and their ratios, as they could be known on the day the portfolio is formed."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.firms.interim import over_twelve_months
from ebbwatch.firms.items import nature_of
from ebbwatch.firms.panels import months_since
from ebbwatch.firms.ranks import clipped
from ebbwatch.firms.settings import FirmFeatures, FirmSettings, Ratio, Timing

SOURCES = ["period_end", "published"]
OVERLAP = "Check that both files spell the firms' codes alike, and that they overlap in time."
LEAST_COVERED = 0.5
"""A feature that fewer than this share of a year's firms report is mostly absent."""


@dataclass(frozen=True)
class Formation:
    """The settings by which each year's firms and their features are formed, from the day `start` on."""

    start: date | None
    timing: Timing
    ratios: dict[str, Ratio]
    features: FirmFeatures
    flows: tuple[str, ...]

    @classmethod
    def of(cls, study: FirmSettings) -> Self:
        flows = tuple(item for item in study.items if nature_of(item, study.data) == "flow")
        return cls(study.sample.start, study.timing, study.ratios, study.features, flows)

    @property
    def oldest_months(self) -> int:
        """The age of the oldest statement in reach: a growth looks back a year, and a trailing flow one more."""
        return self.timing.max_age_months + 25


def formation_days(monthly: pd.DataFrame, formation: Formation) -> pd.DatetimeIndex:
    months = pd.DatetimeIndex(monthly["month"].unique()).sort_values()
    days = months[months.month == formation.timing.formation_month]
    return days[days >= pd.Timestamp(formation.start)] if formation.start else days


def usable(statements: pd.DataFrame, day: pd.Timestamp, market_day: pd.Timestamp, lag_months: int) -> pd.DataFrame:
    """The statements whose lag is over in the month of `day`, and that were public at its last session.

    One with no publication date may have been filed on the very last day of its lag.
    """
    age, published = months_since(statements["period_end"], day), statements["published"]
    lag_over_by_the_close = (age > lag_months) | (market_day >= day)
    public = (published <= market_day) | (published.isna() & lag_over_by_the_close)
    return statements[(age >= lag_months) & public]


def year_of(statements: pd.DataFrame, monthly: pd.DataFrame, day: pd.Timestamp, formation: Formation) -> pd.DataFrame:
    """The firms trading on `day`, indexed by firm: their features as reported, and their statements' `SOURCES`."""
    timing, prices = formation.timing, monthly[monthly["month"] == day]
    public = usable(statements, day, prices["market_day"].max(), timing.lag_months)
    public = public.assign(age=months_since(public["period_end"], day))
    # The statements come in order of period and publication, so the last is the latest version.
    public = public[public["age"] <= formation.oldest_months].drop_duplicates(["firm", "age"], keep="last")
    public = over_twelve_months(public, formation.flows)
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
    return values.where(np.isfinite(values)).dropna(how="all").join(latest[SOURCES])


Years = dict[pd.Timestamp, pd.DataFrame]
"""By formation day, the year's firms as `year_of` gives them."""


def years_of(statements: pd.DataFrame, monthly: pd.DataFrame, formation: Formation) -> Years:
    return {day: year_of(statements, monthly, day, formation) for day in formation_days(monthly, formation)}


def feature_coverage(years: Years) -> pd.DataFrame:
    """Formation days by features: the share of the year's firms that report a value."""
    shares = {day: year.drop(columns=SOURCES).notna().mean() for day, year in years.items() if len(year)}
    return pd.DataFrame(shares).T.rename_axis("decided")


def make_features(years: Years, features: FirmFeatures) -> pd.DataFrame:
    """`entity`, `decided`, the features and the `SOURCES`, for every year that has each feature."""
    use = list(features.use)
    whole = {day: _filled(year, features) for day, year in years.items() if year[use].notna().any().all()}
    if not whole:
        raise DataError(f"No year has a trading firm with a usable statement and a value for every feature. {OVERLAP}")
    return pd.concat(whole, names=["decided", "entity"]).swaplevel().reset_index()


def _filled(year: pd.DataFrame, features: FirmFeatures) -> pd.DataFrame:
    """Clipping and imputing look at this year's firms only."""
    values = year[list(features.use)]
    return clipped(values, features.clip).fillna(values.median()).join(year[SOURCES])


def audit(
    features: pd.DataFrame, statements: pd.DataFrame, monthly: pd.DataFrame, formation: Formation
) -> pd.DataFrame:
    """For each year, the firms that come or go and the values that change when both files are cut at its day."""
    use, found = list(formation.features.use), {}
    for day, year in features.set_index("entity").groupby("decided"):
        prices = monthly[monthly["month"] <= day]
        public = usable(statements, day, prices["market_day"].max(), formation.timing.lag_months)
        cut = _filled(year_of(public, prices, day, formation), formation.features)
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
