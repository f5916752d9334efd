"""From a market's files to its daily and its monthly bars."""

import warnings
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.market import months
from ebbwatch.market.features import FeatureSet
from ebbwatch.market.quality import Inspection, blocking_faults
from ebbwatch.market.series import OtherSeries, as_of
from ebbwatch.reading.bars import BarFile, read_bar_file
from ebbwatch.reading.data_file import DataFile
from ebbwatch.reading.files import some
from ebbwatch.reading.source import DataSettings, data_settings
from ebbwatch.stages import Span, Stage

Data = DataFile[DataSettings, BarFile]
SeriesFiles = dict[str, DataFile[OtherSeries, pd.Series]]


def read_bars(path: Path | str, **settings: Any) -> pd.DataFrame:
    """One symbol's daily bars by date, oldest first, from a file of any format that a study takes.

    `settings` are the keys of a study's [data] table. The reader's doubts, and faulty closes that would stop a
    study, are given as warnings. Nothing is downloaded.
    """
    data = data_settings(str(path), **settings)
    file = read_bar_file(Path(path).expanduser(), data)
    if len(twice := file.frame.index[file.frame.index.duplicated()]):
        raise DataError(f"{path}: {some(twice.astype(str), 5)} has two different bars. Delete one, or accept the day.")
    faults = blocking_faults(Inspection(file, data, frozenset({"close"})), frozenset({"close"}))
    named = [f"{day.date()} ({fault})" for day, fault in faults[::-1].items()]
    for doubt in [*file.warnings, *([f"A study would stop on {some(named, 5)}."] if named else [])]:
        warnings.warn(f"{path}: {doubt}", stacklevel=2)
    return file.frame.dropna(subset="close")


@dataclass(frozen=True)
class DailyBars:
    """The bars of `span` by date, with a column for each other series.

    The file `reaches` a later day than they do if it goes on after the span. `series_dates` has a row for each
    `series` and `date` on which a value's period ends. `closures` are the months in which the exchange was shut.
    """

    bars: pd.DataFrame
    span: Span
    reaches: date
    series_dates: pd.DataFrame
    closures: tuple[str, ...] = ()


@Stage
def daily_bars(data: Data, series: SeriesFiles, span: Span, feature_set: FeatureSet) -> DailyBars:
    """The sample's daily bars, with other series joined as of the day they became public."""
    # Only the checks read `feature_set`: they hold the columns that it uses to a stricter standard.
    whole = data.contents.frame
    bars = whole[whole.index.to_series().between(span.first, span.last)].dropna(subset="close")
    # All the file's days show which market this is, so the sample and the later months are joined alike.
    days, calendar = whole.index.unique(), data.settings.calendar
    joined = {
        name: as_of(days, file.contents, file.settings, calendar).reindex(bars.index) for name, file in series.items()
    }
    reaches = min(whole.index[-1], span.last).date()
    ends = {name: file.settings.counted_from(file.contents.index).unique() for name, file in series.items()}
    dated = [(name, day) for name, own in ends.items() for day in own.sort_values() if day <= span.last]
    closures = tuple(months.closures(days, calendar, data.settings.accept).astype(str))
    return DailyBars(bars.assign(**joined), span, reaches, pd.DataFrame(dated, columns=["series", "date"]), closures)


@dataclass(frozen=True)
class MonthlyBars:
    """A bar for each complete month, dated on its last session."""

    bars: pd.DataFrame


@Stage
def monthly_bars(daily_bars: DailyBars, calendar: str | None) -> MonthlyBars:
    """One bar for each complete month: its last close, and its sums of volume and turnover."""
    complete = months.complete_months(daily_bars.bars.index, pd.Timestamp(daily_bars.reaches), calendar)
    return MonthlyBars(months.resample(daily_bars.bars, complete))
