"""One market's bars and other series, as the ground of its forecasts."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from ebbwatch import clock
from ebbwatch.calendars import last_session
from ebbwatch.evaluation.history import Frames, History
from ebbwatch.evaluation.recipe import Sample
from ebbwatch.market import monitoring, months, wholeness
from ebbwatch.market.bars import DailyBars, MonthlyBars
from ebbwatch.market.features import FeatureSet, make_features
from ebbwatch.market.series import OtherSeries
from ebbwatch.market.wholeness import Shortfall
from ebbwatch.reading.source import DataSettings
from ebbwatch.reading.unfinished import doubt_last_bar


def frames_of(daily_bars: DailyBars, monthly_bars: MonthlyBars) -> Frames:
    return {
        "bars": daily_bars.bars.reset_index(),
        "month_ends": monthly_bars.bars.index.to_frame(index=False),
        "series_dates": daily_bars.series_dates,
    }


@dataclass(frozen=True)
class BarHistory(History):
    """`file` is where the bars came from."""

    data: DataSettings
    sample: Sample
    series: dict[str, OtherSeries]
    feature_set: FeatureSet
    file: Path

    @cached_property
    def bars(self) -> pd.DataFrame:
        return self.frames["bars"].set_index("date")

    @property
    def days(self) -> pd.DatetimeIndex:
        return self.bars.index

    @property
    def closes(self) -> pd.Series:
        return self.bars["close"]

    @property
    def decision_days(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.frames["month_ends"]["date"])

    @property
    def closes_since_decision(self) -> pd.Series:
        """From the last complete month's close, included, to the latest bar."""
        return self.closes.loc[self.decision_days[-1] :]

    def recent(self) -> Self:
        """Every bar, since a feature may look back any distance. A user's own may also read any column."""
        read = [*sorted(self.feature_set.columns_used(self.bars.columns)), *self.feature_set.series_used()]
        bars = self.bars if self.feature_set.own else self.bars[read]
        return replace(self, frames={"bars": bars.reset_index(), "month_ends": self.frames["month_ends"]})

    def features(self) -> pd.DataFrame:
        month_ends = self.decision_days
        bars = self.bars.loc[month_ends[0].replace(day=1) : month_ends[-1]]
        with self.feature_set.imported() as functions:
            return make_features(functions, bars, month_ends)

    def cut_like(self, other: Self) -> Self | None:
        starts = {column: other.bars[column].first_valid_index() for column in self.bars if column in other.bars}
        kept = {
            column: self.bars[column].where(self.days >= (day or pd.Timestamp.max)) for column, day in starts.items()
        }
        bars = self.bars.assign(**kept).dropna(subset="close")
        if bars.equals(self.bars):
            return None
        month_ends = self.decision_days[self.decision_days >= other.decision_days[0]]
        return replace(self, frames={"bars": bars.reset_index(), "month_ends": month_ends.to_frame(index=False)})

    def shortfalls(self, day: pd.Timestamp) -> list[Shortfall]:
        found = self._lacking_in_bars(day, since=pd.Timestamp(self.sample.end).replace(day=1))
        dates = self.frames["series_dates"]
        for name in self.feature_set.series_used():
            own = pd.DatetimeIndex(dates.loc[dates["series"] == name, "date"])
            found += wholeness.series_behind(name, own, self.series[name], day, self.data.calendar)
        return found

    def unsettled(self, day: pd.Timestamp) -> str | None:
        if wholeness.waited_long_enough(day, self.data.calendar):
            return None
        # A thin bar that later ones follow is finished.
        lacking = self._lacking_in_bars(day, since=day.replace(day=1), unfinished=day == self.days[-1])
        return " ".join(each.cause for each in lacking) or None

    def _lacking_in_bars(self, day: pd.Timestamp, since: pd.Timestamp, *, unfinished: bool = True) -> list[Shortfall]:
        data = self.data
        found = wholeness.missing_sessions(self.days, since, day, data.calendar, data.accept)
        if unfinished and day.date() not in data.accept:
            doubt = doubt_last_bar(self.file, self.bars, data.calendar) if day == self.days[-1] else None
            found += wholeness.unfinished_bar(self.bars, day, data.calendar, doubt)
        return found

    def awaited(self) -> tuple[str, str] | None:
        calendar, last_bar = self.data.calendar, self.days[-1]
        unfinished = months.last_complete_month(last_bar, calendar, self.days) + 1
        if unfinished >= clock.today(calendar).to_period("M") or self.staleness():
            return None
        due = f"{last_session(unfinished, calendar, self.days):%Y-%m-%d}"
        return str(unfinished + 1), f"The bars stop on {last_bar:%Y-%m-%d}, before the month's last session on {due}."

    def staleness(self) -> str | None:
        calendar = self.data.calendar
        return monitoring.staleness(self.days[-1], calendar, clock.today(calendar), self.days)

    def stale_from(self) -> pd.Timestamp:
        return monitoring.stale_from(self.days[-1], self.data.calendar, self.days)
