"""A firm study's statements and prices, as the ground of its rankings."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from ebbwatch.evaluation.history import Frames, History
from ebbwatch.firms import panels
from ebbwatch.firms.statements import SOURCES, Formation, formation_days, make_features, months_since, year_of
from ebbwatch.firms.table import MonthlyPrices, Statements
from ebbwatch.market.wholeness import Shortfall

# A year's statements are in once this share of the year before's are as fresh.
_NEARLY_ALL = 0.8


def frames_of(statements: Statements, prices: MonthlyPrices) -> Frames:
    return {"statements": panels.coded_like(statements.rows, prices.rows), "prices": prices.rows}


@dataclass(frozen=True)
class PanelHistory(History):
    formation: Formation

    @property
    def days(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.frames["prices"]["date"].unique()).sort_values()

    @property
    def decision_days(self) -> pd.DatetimeIndex:
        return formation_days(self.frames["prices"], self.formation)

    def recent(self) -> Self:
        """The prices of the last formation that has features, and the statements that it can reach."""
        statements, prices = self.frames["statements"], self.frames["prices"]
        day = self.features()["decided"].max()
        in_reach = months_since(statements["period_end"], day).between(0, self.formation.oldest_months)
        return replace(self, frames={"statements": statements[in_reach], "prices": prices[prices["month"] == day]})

    def features(self) -> pd.DataFrame:
        return make_features(self.frames["statements"], self.frames["prices"], self.formation).drop(columns=SOURCES)

    def shortfalls(self, day: pd.Timestamp) -> list[Shortfall]:
        """Most firms should have a statement as fresh as most had a year before."""
        if (before := self.decision_days[self.decision_days < day]).empty:
            return []
        ages_then, ages_now = self._ages(before[-1]), self._ages(day)
        usual = ages_then.median()
        then, now = int((ages_then <= usual).sum()), int((ages_now <= usual).sum())
        # Fewer firms may be trading than a year before, and that is no fault of the statements.
        expected = then * min(1, self._trading(day) / max(self._trading(before[-1]), 1))
        if now >= _NEARLY_ALL * expected:
            return []
        cause = f"The year's statements are not in: {now:,} firms have a new one, against {then:,} a year before."
        return [Shortfall(cause, "Bring the statements up to date.")]

    def _ages(self, day: pd.Timestamp) -> pd.Series:
        year = year_of(self.frames["statements"], self.frames["prices"], day, self.formation)
        return months_since(year["period_end"], day)

    def _trading(self, day: pd.Timestamp) -> int:
        prices = self.frames["prices"]
        return int(prices.loc[prices["month"] == day, "trading"].sum())
