"""From the markets' files to one frame of daily bars. A market whose data would make a result wrong is set aside."""

from dataclasses import dataclass
from datetime import date
from functools import partial

import pandas as pd

from ebbwatch import clock
from ebbwatch.errors import DataError, StudyError
from ebbwatch.market import bars as one_market
from ebbwatch.market import months, quality
from ebbwatch.market.bars import SeriesFiles
from ebbwatch.market.features import FeatureSet
from ebbwatch.reading.bars import BarFile
from ebbwatch.reading.data_file import DataFile
from ebbwatch.reading.faults import RULES, Rule, say
from ebbwatch.reading.source import BAR_COLUMNS
from ebbwatch.reading.table import sharing_tables
from ebbwatch.risk.settings import MarketSettings
from ebbwatch.stages import Span, Stage


@dataclass(frozen=True)
class Survey:
    """A file's bars, and by rule the faulty days that are not accepted."""

    file: BarFile
    faults: dict[Rule, pd.Series]


class MarketFile(DataFile[MarketSettings, BarFile]):
    """A market's file. If it is missing, that is one market's trouble."""

    _surveyed: Survey | None = None

    @property
    def identity(self) -> object:
        try:
            return super().identity
        except OSError:
            return [None, self.settings]

    def survey(self, feature_set: FeatureSet) -> Survey:
        """A refresh asks twice, for the sample and for the whole file."""
        self._surveyed = self._surveyed or _survey(self.contents, self.settings, feature_set)
        return self._surveyed

    def span_within(self, sample: Span) -> Span:
        starts: list[date] = [start for start in (sample.start, self.settings.start) if start]
        return Span(max(starts, default=None), sample.end)


MarketFiles = dict[str, MarketFile]


def rules_for(settings: MarketSettings) -> tuple[Rule, ...]:
    """Every rule that a market's bars are held to."""
    future = Rule(
        "no_future_bars",
        "No bar is dated after today.",
        "Correct or delete those rows; or, if they are right, this machine's clock.",
        "error",
        partial(_future_bars, settings),
    )
    consecutive = Rule(
        "months_consecutive",
        "Each month from the first to the last has bars, unless the exchange was shut.",
        "Add the month's bars, or set the market's start after it. If the exchange was shut, name a day of that "
        "month in data.accept.",
        "error",
        partial(_empty_months, settings),
    )
    return (future, *RULES, *quality.calendar_rules(settings.calendar), consecutive)


def _future_bars(settings: MarketSettings, bars: pd.DataFrame, column: str) -> pd.Series:
    return say(bars[column], bars.index > clock.latest_possible_day(settings.calendar), "close {:g}")


def _empty_months(settings: MarketSettings, bars: pd.DataFrame, column: str) -> pd.Series:
    present = bars.index.to_period("M")
    empty = pd.period_range(present[0], present[-1]).difference(present)
    if len(empty):
        empty = empty.difference(months.closures(bars.index, settings.calendar, settings.accept))
    return pd.Series("no bars in this month", empty.to_timestamp(), dtype="str")


def in_market_terms(text: str, market: str = "NAME") -> str:
    """The reader and the checks name the keys of an index study's [data] table."""
    for key in ("accept", "calendar", "columns"):
        text = text.replace(f"data.{key}", f"markets.{market}.{key}")
    return text.replace("start the sample later", f"set markets.{market}.start later")


def _survey(file: BarFile, settings: MarketSettings, feature_set: FeatureSet) -> Survey:
    """Only the columns that the study uses are looked at."""
    used = feature_set.columns_used(file.frame.columns)
    if absent := sorted(used - set(file.frame.columns)):
        raise DataError(f"There is no {absent[0]} column. Name it in data.columns, or use features that do without.")
    inspection = quality.Inspection(file, settings, used)
    return Survey(file, {rule: quality.faults(inspection, rule, used) for rule in rules_for(settings)})


@dataclass(frozen=True)
class Markets:
    """The sound markets' `bars` by date and their `month_ends`, each with a column `market`.

    `blocked` says why each of the others was set aside, and `unreadable` names those that have no bars to check.
    `faults` has every market's: `market`, `date`, `rule` and `fault`.
    """

    bars: pd.DataFrame
    month_ends: pd.DataFrame
    series_dates: pd.DataFrame
    faults: pd.DataFrame
    blocked: dict[str, str]
    unreadable: list[str]

    def each(self) -> dict[str, tuple[pd.DataFrame, pd.DatetimeIndex]]:
        return apart(self.bars, self.month_ends)


def apart(bars: pd.DataFrame, month_ends: pd.DataFrame) -> dict[str, tuple[pd.DataFrame, pd.DatetimeIndex]]:
    """Each market's bars, with only the columns that it has, and its month ends."""
    ends = {market: pd.DatetimeIndex(own) for market, own in month_ends.groupby("market")["date"]}
    return {
        market: (own.drop(columns=["market", *(name for name in BAR_COLUMNS if _lacks(own, name))]), ends[market])
        for market, own in bars.groupby("market")
    }


def _lacks(bars: pd.DataFrame, column: str) -> bool:
    return column in bars and not bars[column].count()


@dataclass(frozen=True)
class _Intake:
    """What became of one market: its `faults`, unless it could not be read, and its bars or why it is `blocked`."""

    faults: dict[Rule, pd.Series] | None
    blocked: str | None = None
    daily: one_market.DailyBars | None = None
    month_ends: pd.DatetimeIndex | None = None


@Stage
def daily_bars(markets: MarketFiles, series: SeriesFiles, span: Span, feature_set: FeatureSet) -> Markets:
    """Every market's daily bars in the sample, with other series joined as of the day they became public."""
    for other in series.values():
        _ = other.contents  # A series that cannot be read is no one market's fault.
    with sharing_tables():
        taken = {name: _take_in(name, markets[name], series, span, feature_set) for name in sorted(markets)}
    sound = {name: own.daily for name, own in taken.items() if own.daily}
    faults = [
        (name, day, rule.name, fault)
        for name, own in taken.items()
        for rule, days in (own.faults or {}).items()
        for day, fault in days.items()
    ]
    return Markets(
        bars=_stacked([daily.bars.assign(market=name) for name, daily in sound.items()]),
        month_ends=_stacked([pd.DataFrame({"market": name, "date": taken[name].month_ends}) for name in sound]),
        series_dates=_stacked([daily.series_dates for daily in sound.values()][:1]),
        faults=pd.DataFrame(faults, columns=["market", "date", "rule", "fault"]),
        blocked={name: in_market_terms(own.blocked, name) for name, own in taken.items() if own.blocked},
        unreadable=[name for name, own in taken.items() if own.faults is None],
    )


def _take_in(name: str, file: MarketFile, series: SeriesFiles, sample: Span, feature_set: FeatureSet) -> _Intake:
    span = file.span_within(sample)
    try:
        faults = {rule: _within(days, span) for rule, days in file.survey(feature_set).faults.items()}
        if blocking := [rule for rule, days in faults.items() if rule.severity == "error" and len(days)]:
            return _Intake(faults, " ".join(f"{rule.summary(faults[rule])} {rule.remedy}" for rule in blocking))
        daily = one_market.daily_bars.compute(file, series, span, feature_set)
        return _Intake(faults, None, daily, _month_ends(daily, file.settings))
    except DataError as error:
        return _Intake(None, str(error))
    except StudyError as error:
        raise StudyError(in_market_terms(str(error), name)) from None


def _stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames) if frames else pd.DataFrame({"market": []})


def _within(faults: pd.Series, span: Span) -> pd.Series:
    return faults[(faults.index >= span.first) & (faults.index <= span.last)] if len(faults) else faults


def _month_ends(daily: one_market.DailyBars, settings: MarketSettings) -> pd.DatetimeIndex:
    days = daily.bars.index
    if days.empty:
        raise DataError("It has no bar in the sample. Move the sample or the market's start, or remove the market.")
    complete, month = months.complete_months(days, pd.Timestamp(daily.reaches), settings.calendar), days.to_period("M")
    return days[~month.duplicated(keep="last") & month.isin(complete)]
