"""A risk study's markets, as the ground of its forecasts. Each is judged whole or lacking by itself."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from ebbwatch.evaluation.bar_history import BarHistory
from ebbwatch.evaluation.history import Frames, History
from ebbwatch.market.features import FeatureSet
from ebbwatch.market.wholeness import Shortfall
from ebbwatch.reading.files import some
from ebbwatch.risk import table
from ebbwatch.risk.columns import RESERVED
from ebbwatch.risk.markets import Markets, apart, in_market_terms
from ebbwatch.risk.settings import RiskSettings

_MONTHS_KEPT = 60


def frames_of(daily_bars: Markets) -> Frames:
    return {
        "bars": daily_bars.bars.reset_index(),
        "month_ends": daily_bars.month_ends.reset_index(drop=True),
        "series_dates": daily_bars.series_dates,
        "blocked": pd.DataFrame(daily_bars.blocked.items(), columns=["market", "reason"]),
    }


@dataclass(frozen=True)
class _OneMarket(BarHistory):
    name: str

    def shortfalls(self, day: pd.Timestamp) -> list[Shortfall]:
        found = super().shortfalls(day)
        return [replace(each, remedy=each.remedy and in_market_terms(each.remedy, self.name)) for each in found]


@dataclass(frozen=True)
class MarketsHistory(History):
    """`files` are where the markets' bars came from."""

    settings: RiskSettings
    feature_set: FeatureSet
    files: dict[str, Path]

    @cached_property
    def _each(self) -> dict[str, tuple[pd.DataFrame, pd.DatetimeIndex]]:
        return apart(self.frames["bars"].set_index("date"), self.frames["month_ends"])

    @cached_property
    def markets(self) -> dict[str, History]:
        settings, histories = self.settings, dict[str, History]()
        for name, (bars, month_ends) in self._each.items():
            frames = self.frames | {"bars": bars.reset_index(), "month_ends": month_ends.to_frame(index=False)}
            own = settings.markets[name]
            histories[name] = _OneMarket(
                frames, own, settings.sample, settings.series, self.feature_set, self.files[name], name
            )
        return histories

    @property
    def set_aside(self) -> dict[str, str]:
        return dict(self.frames["blocked"].itertuples(index=False))

    @cached_property
    def days(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.frames["bars"]["date"].unique()).sort_values()

    @property
    def decision_days(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.frames["month_ends"]["date"].unique()).sort_values()

    @property
    def starts(self) -> dict[str, pd.Timestamp]:
        if "starts" in self.frames:
            return dict(self.frames["starts"].itertuples(index=False))
        return {market: month_ends[0] for market, (_, month_ends) in self._each.items()}

    def recent(self) -> Self:
        """One market's bars show a change in the code as well as all would. Of the others, features are kept."""
        market = max(self._each, key=lambda name: (len(self._each[name][0].columns), len(self._each[name][0])))
        bars, month_ends = self._each[market]
        if not self.feature_set.own:
            bars = bars[[*sorted(self.feature_set.columns_used(bars.columns)), *self.feature_set.series_used()]]
        frames = {
            "bars": bars.assign(market=market).reset_index(),
            "month_ends": pd.DataFrame({"market": market, "date": month_ends}),
            "starts": pd.DataFrame(self.starts.items(), columns=["market", "date"]),
            "features": self._latest_features(),
        }
        return replace(self, frames=frames)

    def _latest_features(self) -> pd.DataFrame:
        return self.features().drop(columns=[*RESERVED]).dropna().groupby("entity").tail(_MONTHS_KEPT)

    def past_features(self) -> pd.DataFrame:
        return self.frames["features"]

    def features(self) -> pd.DataFrame:
        """With no calendar: a release that corrects one has not changed the model."""
        with self.feature_set.imported(daily=True) as functions:
            rows = [
                table.at_month_ends(table.daily_values(functions, market, table.complete(bars, ends)), ends, None)
                for market, (bars, ends) in self._each.items()
            ]
        return pd.concat(rows, ignore_index=True)

    def shortfalls(self, day: pd.Timestamp) -> list[Shortfall]:
        return [each for own in self.markets.values() if day in own.decision_days for each in own.shortfalls(day)]

    def staleness(self) -> str | None:
        stale = [f"{name} ({own.days[-1]:%Y-%m-%d})" for name, own in self.markets.items() if own.staleness()]
        return f"The data are stale, with the last bar of {some(stale, 5)}" if stale else None
