"""The checks on daily bars, in the columns that a study uses and on the days that it has not accepted.

`ebbwatch.reading.faults` finds the same faults without Great Expectations, for `inspect` and `init`. Here its rules
give the words, and the verdict only for patterns over several days, which no expectation can state.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from data_checks import gxe
from data_checks.suite import Check, Expectations, Suite, filled, finite, none_found, ordered
from ebbwatch import clock
from ebbwatch.market import quality
from ebbwatch.market.bars import Data
from ebbwatch.market.features import FeatureSet
from ebbwatch.reading.faults import ROUNDING, RULES, Rule, day_range, has_no_range
from ebbwatch.reading.source import ACTIVITY, BAR_COLUMNS, PRICES
from ebbwatch.stages import Span

# A doubt about an older day than this, counted from the file's last bar, is a note on history.
RECENT = pd.Timedelta(days=35)


def _used(data: Data, feature_set: FeatureSet) -> frozenset[str]:
    return feature_set.columns_used(data.contents.frame.columns)


def _present(data: Data, feature_set: FeatureSet, among: tuple[str, ...]) -> list[str]:
    return [column for column in among if column in _used(data, feature_set) and column in data.contents.frame]


def _inspection(data: Data, feature_set: FeatureSet, span: Span) -> quality.Inspection:
    return quality.Inspection(data.contents, data.settings, _used(data, feature_set), span.first, span.last)


def _faults(inspection: quality.Inspection, rule: Rule) -> pd.Series:
    return quality.faults(inspection, rule, inspection.used if rule.severity == "error" else frozenset(BAR_COLUMNS))


def _is_history(days: pd.DatetimeIndex, data: Data) -> np.ndarray:
    return days < data.contents.frame.index[-1] - RECENT


def _bars(data: Data, feature_set: FeatureSet, span: Span) -> pd.DataFrame:
    """The bars in the order of the file, and beside them a column for each rule that says what it finds wrong."""
    inspection, bars = _inspection(data, feature_set, span), data.contents.frame
    high, low = day_range(bars)
    bounds = {"ceiling": np.maximum(high, low) * ROUNDING, "floor": np.minimum(high, low) / ROUNDING}
    # Before a market's first recorded trade, a blank is no idle day.
    traded = {
        f"{name}_traded": own.fillna(0).where(own.fillna(0).ne(0).cummax())
        for name, own in bars.items()
        if name in ACTIVITY
    }
    # On a bar with no range, the close stands for the prices that it lacks.
    stand_in = bars["close"].where(has_no_range(bars))
    prices = {name: own.where(own.notna(), stand_in.to_numpy()) for name, own in bars.items() if name in PRICES}
    rows = bars.assign(date=bars.index.as_unit("ns"), **bounds, **traded, **prices).iloc[data.contents.filed]
    accepted = rows.index.isin(pd.to_datetime(list(data.settings.accept)))
    rows = rows[rows["date"].between(span.first, span.last) & ~accepted]
    found = {rule.name: _faults(inspection, rule) for rule in RULES} | {"unused": quality.unused_faults(inspection)}
    return rows.assign(
        previous=rows["date"].shift(),
        history=_is_history(rows.index, data),
        **{name: own.reindex(rows.index) for name, own in found.items()},
    )


def _columns_present(data: Data, feature_set: FeatureSet) -> Expectations:
    return [gxe.ExpectColumnValuesToBeOfType(column=name, type_="float64") for name in sorted(_used(data, feature_set))]


def _no_future_bars(data: Data) -> Expectations:
    today = clock.latest_possible_day(data.settings.calendar)
    return [gxe.ExpectColumnValuesToBeBetween(column="date", max_value=today.to_pydatetime())]


def _prices_positive(data: Data, feature_set: FeatureSet) -> Expectations:
    prices = _present(data, feature_set, PRICES)
    has_range = "high" in prices and "low" in data.contents.frame
    each = [expectation for price in prices for expectation in (*filled(price), *finite(price, above=0))]
    return each + (ordered("low", "high", or_equal=True) if has_range else [])


def _activity_usable(data: Data, feature_set: FeatureSet) -> Expectations:
    columns = _present(data, feature_set, ACTIVITY)
    return [
        *(gxe.ExpectColumnValuesToBeBetween(column=name, min_value=0) for name in columns),
        *none_found("activity_usable"),
    ]


def _activity_positive(data: Data) -> Expectations:
    columns = [f"{name}_traded" for name in ACTIVITY if name in data.contents.frame]
    return [gxe.ExpectColumnValuesToNotBeInSet(column=column, value_set=[0]) for column in columns]


_NATIVE: dict[str, Callable[..., Expectations]] = {
    "days_unique": lambda: [gxe.ExpectColumnValuesToBeUnique(column="date")],
    "prices_positive": _prices_positive,
    "activity_usable": _activity_usable,
    "close_in_range": lambda: ordered("floor", "close", or_equal=True) + ordered("close", "ceiling", or_equal=True),
    "activity_positive": _activity_positive,
}


# An idle day matters only in a column that the study uses, and then `activity_usable` watches for many of them.
_NOTES: dict[str, str | bool] = {"activity_positive": True}


def check_of(rule: Rule) -> Check:
    expect = _NATIVE.get(rule.name, lambda: none_found(rule.name))
    note = _NOTES.get(rule.name, "history")
    return Check(rule.name, rule.holds, expect, rule.remedy, rule.severity, lambda rows: rows[rule.name], note)


BARS = Suite(
    "daily_bars",
    _bars,
    [
        Check(
            "columns_present",
            "The file has every column that the study uses, as numbers.",
            _columns_present,
            "Name the column in data.columns, or use features that do not need it.",
        ),
        Check(
            "no_future_bars",
            "No bar is dated after today.",
            _no_future_bars,
            "Correct or delete those rows; or, if they are right, this machine's clock.",
        ),
        Check(
            "days_in_order",
            "The file's rows are in order of date.",
            lambda: [gxe.ExpectColumnValuesToBeIncreasing(column="date")],
            "They were sorted. See that no date is mistyped.",
            "warning",
            "next to {previous:%Y-%m-%d}",
            note="history",
        ),
        *map(check_of, RULES),
        Check(
            "unused_columns_sound",
            "The columns that the study does not use are sound too.",
            lambda: none_found("unused"),
            "This changes no result, but would stop a feature that needs the column.",
            "warning",
            "{unused}",
            note=True,
        ),
    ],
)


def _sessions(data: Data, feature_set: FeatureSet, span: Span) -> pd.DataFrame:
    """A row for each day that has a bar or should have one."""
    inspection = _inspection(data, feature_set, span)
    found = {rule.name: _faults(inspection, rule) for rule in quality.calendar_rules(data.settings.calendar)}
    days = inspection.within(data.contents.frame["close"]).dropna().index
    days = days.append([own.index for own in found.values()]).unique().sort_values()
    return pd.DataFrame(found, days).assign(history=_is_history(days, data))


SESSIONS = Suite("sessions", _sessions, [check_of(rule) for rule in quality.calendar_rules(None)])


def _doubts(data: Data) -> pd.DataFrame:
    """A row for each of the reader's warnings, or a blank one."""
    doubts = pd.Series(data.contents.warnings or [""]).replace("", None)
    return pd.DataFrame({"doubt": doubts, "note": doubts.isin(data.contents.notes)})


READING = Suite(
    "reading",
    _doubts,
    [
        Check(
            "file_reads_cleanly",
            "No row or header of the file was in doubt.",
            lambda: none_found("doubt"),
            severity="warning",
            detail="{doubt}",
            note="note",
        )
    ],
    whole_study=True,
)
