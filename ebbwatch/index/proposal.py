"""Choose the sample, features, level and boundaries that suit a file's bars.

The years just before the test set the level, and no label of the test is ever computed.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.index.labels import make_labels
from ebbwatch.index.recommended import Recommendation, recipe_for
from ebbwatch.index.settings import Label
from ebbwatch.market import months
from ebbwatch.market.indicators import indicator
from ebbwatch.market.quality import Inspection, blocking_faults
from ebbwatch.reading.bars import BarFile
from ebbwatch.reading.faults import one_a_day, say
from ebbwatch.reading.source import DataSettings
from ebbwatch.splits import Split

_TEST_SHARE, _LONGEST_TEST_MONTHS = 0.4, 120
_VALIDATION_SHARE, _ENOUGH_VALIDATION_MONTHS = 0.25, 12
# A label looks one month ahead, so each boundary purges one month.
_PURGED_MONTHS = 1
_EVENT_RATE, _LEVEL_STEP, _RECENT_MONTHS = 0.2, 0.005, 120
# A column is worth a later start if it leaves this many months, or this share of those with usable closes.
_AMPLE_MONTHS, _NEARLY_ALL = 180, 0.9


@dataclass(frozen=True)
class Onset:
    """The first of the months in which a column has no blocking fault, and the fault before it, if any."""

    month: pd.Period
    fault: str | None


@dataclass(frozen=True)
class Proposal:
    """A study that runs on the bars. `left_out` has the columns whose usable months are too few.

    `event_rate` is that of the `recent_months` before the test.
    """

    start: Onset
    end: pd.Period
    left_out: dict[str, Onset]
    recipe: Recommendation
    label: Label
    event_rate: float
    recent_months: int
    validation_start: pd.Period
    test_start: pd.Period
    test_months: int


def propose(bars: BarFile, settings: DataSettings, kind: str) -> Proposal:
    """Propose a study of the label `kind`, over every complete month in which its columns are usable."""
    days = bars.frame.index
    complete_months = months.complete_months(days, days[-1], settings.calendar)
    last_month = complete_months[-1]
    inspection = Inspection(bars, settings, frozenset(), end=last_month.end_time)

    onsets = _onsets(inspection, complete_months)
    left_out = _columns_that_start_too_late(onsets, complete_months)
    recipe = recipe_for(kind, frozenset(onsets.keys() - left_out.keys()))
    start = _latest_onset(recipe, onsets)

    sample = bars.frame.loc[start.month.start_time : last_month.end_time].dropna(subset="close")
    sample = sample[~sample.index.duplicated()]
    closes = sample["close"]
    decision_days = _days_with_every_feature(recipe, sample)

    # The last decision's outcome lies beyond the file.
    labelled_months = len(decision_days) - 1
    test_months = _test_months(labelled_months)
    first_test = labelled_months - test_months
    days_before_test = decision_days[:first_test]
    recent_days = days_before_test[-_RECENT_MONTHS - 1 :]
    label = _choose_label(closes, recent_days, kind)
    first_validation = _first_validation_month(closes, days_before_test, label)
    label = _met_in_training(closes, decision_days[:first_validation], label)
    return Proposal(
        start=start,
        end=last_month,
        left_out=left_out,
        recipe=recipe,
        label=label,
        event_rate=_event_rate(closes, recent_days, label),
        recent_months=len(recent_days) - 1,
        validation_start=decision_days[first_validation].to_period("M"),
        test_start=decision_days[first_test].to_period("M"),
        test_months=test_months,
    )


def _onsets(inspection: Inspection, complete_months: pd.PeriodIndex) -> dict[str, Onset]:
    """From which month each column of the bars is usable."""
    onsets = {}
    for column in inspection.bars.frame:
        if column == "close":
            faults = _early_faults_of_the_close(inspection, complete_months)
        else:
            faults = blocking_faults(inspection, frozenset({column}))
        onsets[column] = _onset_after(faults, complete_months[0])
    return onsets


def _early_faults_of_the_close(inspection: Inspection, complete_months: pd.PeriodIndex) -> pd.Series:
    """The faulty closes and the months with no bars, if all lie in the first third of the daily history; else none.

    A later start can leave out a faulty early history, and any years before the bars became daily. Any other
    faulty close is for the checks to show.
    """
    months_with_bars = inspection.bars.frame.index.to_period("M")
    shut = months.closures(inspection.bars.frame.index, inspection.settings.calendar, inspection.settings.accept)
    empty_months = complete_months.difference(months_with_bars).difference(shut).to_timestamp().to_series()
    gaps = say(empty_months, empty_months.notna(), "no bars in this month")
    faults = one_a_day([blocking_faults(inspection, frozenset({"close"})), gaps])

    days = inspection.bars.frame.index
    all_are_early = (faults.index < days[len(days) // 3]).all()
    return faults if all_are_early else faults[faults.index < _daily_from(days)]


def _daily_from(days: pd.DatetimeIndex) -> pd.Timestamp:
    """The start of the first month that has a bar on most of its weekdays."""
    bars_a_month = days.to_period("M").value_counts().sort_index()
    return (bars_a_month > 12).idxmax().start_time


def _onset_after(faults: pd.Series, first_month: pd.Period) -> Onset:
    """`faults` holds a description for each faulty day, in order."""
    if faults.empty or faults.index[-1] < first_month.start_time:
        return Onset(first_month, fault=None)
    last_day, description = faults.index[-1], faults.iloc[-1]
    return Onset(last_day.to_period("M") + 1, fault=f"{last_day.date()}: {description}")


def _columns_that_start_too_late(onsets: dict[str, Onset], complete_months: pd.PeriodIndex) -> dict[str, Onset]:
    usable_months = {column: (complete_months >= onset.month).sum() for column, onset in onsets.items()}
    enough = min(_AMPLE_MONTHS, _NEARLY_ALL * usable_months["close"])
    return {column: onset for column, onset in onsets.items() if usable_months[column] < enough}


def _latest_onset(recipe: Recommendation, onsets: dict[str, Onset]) -> Onset:
    """The sample starts once the close, and every column that a feature reads, is usable."""
    columns = {"close"}
    for feature in recipe.features:
        columns.update(indicator(feature).needs)
    return max((onsets[column] for column in sorted(columns)), key=lambda onset: onset.month)


def _days_with_every_feature(recipe: Recommendation, sample: pd.DataFrame) -> pd.DatetimeIndex:
    """The last bar of each month in which no feature is missing."""
    features = [indicator(feature).compute(sample) for feature in recipe.features]
    return pd.concat(features, axis=1).dropna().index


def _test_months(labelled_months: int) -> int:
    """The test's length. A short history shortens the test first, and validation only after that."""
    fewest = Split.fewest_days
    purged = 2 * _PURGED_MONTHS
    needed = fewest["train"] + fewest["validation"] + fewest["test"] + purged
    if labelled_months < needed:
        raise DataError(
            f"the history is too short: {max(labelled_months, 0)} complete months have features and a label, and a "
            f"study needs {needed}. Give a longer file."
        )
    wanted = min(round(_TEST_SHARE * labelled_months), _LONGEST_TEST_MONTHS)
    available = labelled_months - fewest["train"] - _ENOUGH_VALIDATION_MONTHS - purged
    return min(wanted, max(available, fewest["test"]))


def _first_validation_month(closes: pd.Series, days_before_test: pd.DatetimeIndex, label: Label) -> int:
    """Where validation starts, as a position among the decision days before the test.

    Validation grows a year at a time until it has both classes, without which no threshold can be chosen.
    """
    earliest = Split.fewest_days["train"] + _PURGED_MONTHS
    usual_length = max(round(_VALIDATION_SHARE * len(days_before_test)), _ENOUGH_VALIDATION_MONTHS + _PURGED_MONTHS)
    first = len(days_before_test) - usual_length
    while first > earliest:
        outcomes = make_labels(closes, days_before_test[first:], label)["y"]
        if outcomes.nunique() == 2:
            return first
        first -= 12
    return earliest


def _choose_label(closes: pd.Series, days: pd.DatetimeIndex, kind: str) -> Label:
    """A return's level is zero. Any other is the one whose rate of events on `days` is nearest `_EVENT_RATE`."""
    if kind == "return":
        return _label(kind, 0.0)
    levels = np.arange(_LEVEL_STEP, 1, _LEVEL_STEP)

    def rate_at(level: float) -> float:
        return _event_rate(closes, days, _label(kind, level))

    # Events grow rarer as the level rises, so the nearest is the first level that is rare enough, or the one below.
    first_rare = bisect_left(levels, True, lo=1, hi=len(levels) - 1, key=lambda level: rate_at(level) <= _EVENT_RATE)
    neighbours = levels[first_rare - 1], levels[first_rare]
    nearest = min(neighbours, key=lambda level: abs(rate_at(level) - _EVENT_RATE))
    return _label(kind, nearest)


def _met_in_training(closes: pd.Series, training_days: pd.DatetimeIndex, label: Label) -> Label:
    """The label, unless the training years were so unlike recent ones that they hold only one of its outcomes."""
    has_both = 0 < _event_rate(closes, training_days, label) < 1
    return label if has_both else _choose_label(closes, training_days, label.kind)


def _label(kind: str, level: float) -> Label:
    return Label.model_validate({"kind": kind, "level": round(level, 3)})


def _event_rate(closes: pd.Series, decision_days: pd.DatetimeIndex, label: Label) -> float:
    return float(make_labels(closes, decision_days, label)["y"].mean())
