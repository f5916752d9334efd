from datetime import date

import numpy as np
import pandas as pd
import pytest

from data_checks.bars import SUITES, evidence
from ebbwatch.calendars import sessions
from ebbwatch.market.quality import Inspection
from ebbwatch.reading.bars import BarFile
from ebbwatch.reading.source import DataSettings

(SUITE,) = SUITES
SEVERITY = {check.name: check.severity for check in SUITE.checks}
DAY = pd.Timestamp("2023-06-15")
PRICES = ["open", "high", "low", "close"]


@pytest.fixture
def bars(make_bars):
    return make_bars(sessions("XSHG", pd.Timestamp("2023-03-01"), pd.Timestamp("2023-09-30")))


def inspection(frame, used=("close", "volume"), start=None, end=None, **settings):
    settings = DataSettings(path="x", calendar="XSHG", **settings)
    return Inspection(BarFile(frame, {}, frame[:0], []), settings, frozenset(used), start, end)


def failures(*arguments, **options):
    details = evidence(inspection(*arguments, **options))
    return {name: days for name in SEVERITY if (days := list(details[f"{name}_detail"].dropna().index))}


def blocks(found):
    return [name for name in found if SEVERITY[name] == "error"]


def scaled(bars, rows, columns, factor):
    bars.loc[rows, columns] *= factor
    return bars


def frozen(bars, first):
    bars.loc[first:DAY, PRICES] = bars.loc[first, PRICES].to_numpy()
    return bars


FAULTS = [
    ("days_in_order", DAY, lambda bars: pd.concat([bars.drop(DAY), bars.loc[[DAY]]])),
    ("days_unique", DAY, lambda bars: pd.concat([bars, bars.loc[[DAY]] + 1]).sort_index()),
    ("bars_daily", DAY, lambda bars: bars[(bars.index > DAY) | (bars.index.day_of_week == 3)]),
    *[("prices_positive", DAY, lambda bars, k=k: scaled(bars, DAY, "close", k)) for k in (0, -1, np.nan, np.inf)],
    ("headers_match_prices", DAY, lambda bars: bars.rename(columns={"close": "high", "high": "low", "low": "close"})),
    ("no_spikes", DAY, lambda bars: scaled(bars, DAY, PRICES, 1.3)),
    ("no_spikes", DAY, lambda bars: scaled(bars, slice(DAY, None), PRICES, 0.1)),
    ("closes_move", DAY, lambda bars: frozen(bars, "2023-06-01")),
    ("activity_usable", DAY, lambda bars: scaled(bars, DAY, "volume", -1)),
    ("activity_usable", "2023-06-30", lambda bars: scaled(bars, slice("2023-06-01", "2023-06-20"), "volume", 0)),
    ("activity_keeps_unit", DAY, lambda bars: scaled(bars, slice(DAY, None), "volume", 10)),
    ("activity_keeps_unit", DAY, lambda bars: scaled(bars, slice(DAY, None), ["volume", "turnover"], 0.01)),
    ("months_have_sessions", "2023-06-30", lambda bars: bars.drop(bars["2023-06-26":"2023-06-30"].index)),
    ("columns_present", "2023-03-01", lambda bars: bars.drop(columns="volume")),
    ("close_in_range", DAY, lambda bars: scaled(bars, DAY, "close", 1.025)),
    ("moves_ordinary", DAY, lambda bars: scaled(bars, slice(DAY, None), PRICES, 0.7)),
    ("no_stale_repeats", DAY, lambda bars: frozen(bars, "2023-06-14")),
    ("activity_positive", DAY, lambda bars: scaled(bars, DAY, "volume", 0)),
    ("sessions_match_calendar", "2023-06-30", lambda bars: bars.drop("2023-06-30")),
    (
        "sessions_match_calendar",
        "2023-06-22",
        lambda bars: bars.rename({bars[:"2023-06-21"].index[-1]: pd.Timestamp("2023-06-22")}),
    ),
    ("unused_columns_sound", DAY, lambda bars: scaled(bars, slice(DAY, None), "turnover", 100)),
]


@pytest.mark.parametrize(("check", "day", "spoil"), FAULTS)
def test_each_fault_is_named_by_its_day_and_a_warning_blocks_nothing(check, day, spoil, bars):
    found = failures(spoil(bars))
    assert pd.Timestamp(day) in found[check]
    assert bool(blocks(found)) == (SEVERITY[check] == "error")


def test_every_check_has_a_fault_that_trips_it():
    assert {check for check, _, _ in FAULTS} == set(SEVERITY)


def test_a_surge_in_volume_and_turnover_alike_is_no_change_of_unit(bars):
    assert not failures(scaled(bars, slice(DAY, None), ["volume", "turnover"], 10))


def test_only_what_the_study_uses_and_has_not_accepted_can_block(bars):
    bars = scaled(bars, slice(DAY, None), "volume", 100)
    assert blocks(failures(bars))
    assert not blocks(failures(bars, used=["close", "turnover"]))
    assert not failures(bars, start=pd.Timestamp("2023-07-01"))
    assert not failures(bars, end=pd.Timestamp("2023-05-31"))
    assert not failures(bars, accept={date(2023, 6, 15): "lots became shares"})


def test_the_suite_passes_sound_bars_and_names_a_null_close(bars):
    assert all(finding.passed for finding in SUITE.run(inspection(bars)).findings)
    findings = SUITE.run(inspection(scaled(bars, DAY, "close", np.nan))).findings
    (failed,) = [finding for finding in findings if not finding.passed]
    assert failed.blocks and "2023-06-15 (close is missing)" in failed.message


def test_empty_and_null_bars_fail_every_check(bars):
    for frame in (bars[:0], bars * np.nan):
        assert not any(finding.passed for finding in SUITE.run(inspection(frame)).findings)
