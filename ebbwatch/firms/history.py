"""A firm study's statements and prices, as the ground of its rankings."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from ebbwatch import clock
from ebbwatch.evaluation.history import Frames, History
from ebbwatch.firms import panels, wholeness
from ebbwatch.firms.statement_file import Statements
from ebbwatch.firms.statements import SOURCES, Formation, formation_days, make_features, usable, years_of
from ebbwatch.firms.table import MonthlyPrices
from ebbwatch.market.wholeness import Shortfall
from ebbwatch.reading.files import some


def frames_of(statements: Statements, prices: MonthlyPrices) -> Frames:
    return {
        "statements": panels.coded_like(statements.rows, prices.rows),
        "prices": prices.rows,
        "notes": pd.DataFrame({"note": [*statements.notes, *prices.notes]}, dtype="str"),
    }


@dataclass(frozen=True)
class PanelHistory(History):
    formation: Formation
    calendar: str | None

    @property
    def statements(self) -> pd.DataFrame:
        return self.frames["statements"]

    @property
    def prices(self) -> pd.DataFrame:
        return self.frames["prices"]

    @property
    def days(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.prices["date"].unique()).sort_values()

    @property
    def decision_days(self) -> pd.DatetimeIndex:
        return formation_days(self.prices, self.formation)

    def recent(self) -> Self:
        """The prices of the last formation that has features, and the statements that it can reach."""
        day = self.features()["decided"].max()
        in_reach = panels.months_since(self.statements["period_end"], day).between(0, self.formation.oldest_months)
        prices = self.prices[self.prices["month"] == day]
        return replace(self, frames={"statements": self.statements[in_reach], "prices": prices})

    def features(self) -> pd.DataFrame:
        years = years_of(self.statements, self.prices, self.formation)
        return make_features(years, self.formation.features).drop(columns=SOURCES)

    def shortfalls(self, day: pd.Timestamp) -> list[Shortfall]:
        lacking = wholeness.prices_missing(self.prices, day, self.calendar)
        lacking += wholeness.statements_missing(self.statements, self.prices, day, self.formation)
        return lacking or wholeness.features_missing(self.statements, self.prices, day, self.formation)

    def staleness(self) -> str | None:
        year_ends = self.decision_days[-1] + pd.offsets.MonthEnd(12)
        if clock.today(self.calendar) <= year_ends:
            return None
        return (
            f"The data are stale: the last ranking's year ended on {year_ends:%Y-%m-%d}, and the prices' last "
            f"whole month is {self.days[-1]:%Y-%m}"
        )

    def adjustments(self) -> list[str]:
        notes = self.frames["notes"]["note"].tolist()
        if years := [f"{day:%Y}" for day in self.decision_days if self._has_filings_after_the_close(day)]:
            notes.append(
                f"In {some(years, 5)}, statements that may have come out between the month's last session and "
                "its end are not counted as known."
            )
        return notes

    def _has_filings_after_the_close(self, day: pd.Timestamp) -> bool:
        """An undated one whose lag ends on a closing weekend, or one of that weekend if prices bear its date."""
        prices, lag = self.prices[self.prices["month"] == day], self.formation.timing.lag_months
        by_month_end = usable(self.statements, day, day, lag)
        seemingly_known = by_month_end[~(by_month_end["published"] > prices["date"].max())]
        return len(usable(seemingly_known, day, prices["market_day"].max(), lag)) < len(seemingly_known)
