"""Choose the sample, features, level and boundaries that suit a file's bars.

Only training months set the level, and no label of the test is ever computed.
"""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import count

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

_TEST_SHARE, _LONGEST_TEST = 0.4, 120
_VALIDATION_SHARE, _ENOUGH_VALIDATION = 0.25, 12
_EVENT_RATE, _LEVEL_STEP = 0.2, 0.005
# A column is worth a later start if it leaves this many months, or nearly all of them.
_AMPLE_MONTHS, _NEARLY_ALL = 180, 0.9


@dataclass(frozen=True)
class Onset:
    """The first of the months in which a column has no blocking fault, and the fault before it, if any."""

    month: pd.Period
    fault: str | None


@dataclass(frozen=True)
class Proposal:
    """A study that runs on the bars. `left_out` has the columns whose sound months are too few."""

    start: Onset
    end: pd.Period
    left_out: dict[str, Onset]
    recipe: Recommendation
    label: Label
    event_rate: float
    validation_start: pd.Period
    test_start: pd.Period
    test_months: int


def propose(bars: BarFile, settings: DataSettings, kind: str) -> Proposal:
    """Propose a study of the label `kind`, over every complete month in which its columns are usable."""
    days = bars.frame.index
    span = months.complete_months(days, days[-1], settings.calendar)
    onsets = _onsets(Inspection(bars, settings, frozenset(), end=span[-1].end_time), span)
    enough = min(_AMPLE_MONTHS, _NEARLY_ALL * (span >= onsets["close"].month).sum())
    left_out = {column: onset for column, onset in onsets.items() if (span >= onset.month).sum() < enough}
    recipe = recipe_for(kind, frozenset(onsets.keys() - left_out))
    indicators = [indicator(name) for name in recipe.features]
    needed = sorted({"close"}.union(*(each.needs for each in indicators)))
    start = max((onsets[column] for column in needed), key=lambda onset: onset.month)

    sample = bars.frame.loc[start.month.start_time : span[-1].end_time].dropna(subset="close")
    sample = sample[~sample.index.duplicated()]
    month_ends = pd.concat([each.compute(sample) for each in indicators], axis=1).dropna().index
    test_months = _test_months(len(month_ends) - 1)
    development = month_ends[: -test_months - 1]
    validation, label, rate = _divide(sample["close"], development, kind)
    validation_start, test_start = month_ends[[validation, len(development)]].to_period("M")
    return Proposal(start, span[-1], left_out, recipe, label, rate, validation_start, test_start, test_months)


def _onsets(inspection: Inspection, span: pd.PeriodIndex) -> dict[str, Onset]:
    frame = inspection.bars.frame
    faults = {column: blocking_faults(inspection, frozenset({column})) for column in frame}
    absent = span.difference(frame.index.to_period("M")).to_timestamp().to_series()
    closes = one_a_day([faults["close"], say(absent, absent.notna(), "no bars in this month")])
    # A later start can leave out a faulty early history. Any other faulty close is for the checks to show.
    faults["close"] = closes if closes.index.max() < span[len(span) // 3].start_time else closes.iloc[:0]
    return {
        column: Onset(found.index[-1].to_period("M") + 1, f"{found.index[-1].date()}: {found.iloc[-1]}")
        if len(found) and found.index[-1] >= span[0].start_time
        else Onset(span[0], None)
        for column, found in faults.items()
    }


def _test_months(labelled: int) -> int:
    """Each boundary purges one month. A short history shortens the test before it starves the fit."""
    fewest = Split.fewest_days
    spare = labelled - fewest["train"] - fewest["validation"] - 2
    if spare < fewest["test"]:
        raise DataError(
            f"the history is too short: {max(labelled, 0)} complete months have features and a label, and a "
            f"study needs {sum(fewest.values()) + 2}. Give a longer file."
        )
    roomy = max(spare - _ENOUGH_VALIDATION + fewest["validation"], fewest["test"])
    return min(round(_TEST_SHARE * labelled), _LONGEST_TEST, roomy)


def _divide(closes: pd.Series, month_ends: pd.DatetimeIndex, kind: str) -> tuple[int, Label, float]:
    """Return where validation starts among the months before the test, the label, and its training rate.

    Validation grows a year at a time until it has both classes, without which no threshold can be chosen.
    """
    earliest = Split.fewest_days["train"] + 1
    length = max(round(_VALIDATION_SHARE * len(month_ends)), _ENOUGH_VALIDATION + 1)
    for wanted in count(len(month_ends) - length, -12):
        first = max(wanted, earliest)
        label, rate = _label(closes, month_ends[:first], kind)
        if first == earliest or make_labels(closes, month_ends[first:], label)["y"].nunique() == 2:
            break
    return first, label, rate


def _label(closes: pd.Series, training: pd.DatetimeIndex, kind: str) -> tuple[Label, float]:
    def at(level: float) -> tuple[Label, float]:
        label = Label.model_validate({"kind": kind, "level": round(level, 3)})
        return label, float(make_labels(closes, training, label)["y"].mean())

    if kind == "return":
        return at(0.0)
    levels = np.arange(_LEVEL_STEP, 1, _LEVEL_STEP)
    rare = bisect_left(levels, True, 1, len(levels) - 1, key=lambda level: at(level)[1] <= _EVENT_RATE)
    return min(map(at, levels[rare - 1 : rare + 1]), key=lambda found: abs(found[1] - _EVENT_RATE))
