"""Each check on bars, tripped by a fault in the file."""

import numpy as np
import pandas as pd
import pytest

from data_checks.index import SUITES
from ebbwatch.calendars import sessions
from ebbwatch.market.quality import Inspection, blocking_faults
from tests.desk import on
from tests.reading.conftest import walk

SEVERITY = {check.name: check.severity for suite in SUITES["daily_bars"] for check in suite.checks}
DAY = pd.Timestamp("2023-06-15")
PRICES = ["open", "high", "low", "close"]


@pytest.fixture
def bars():
    return walk(sessions("XSHG", pd.Timestamp("2023-03-01"), pd.Timestamp("2023-09-30")))


@pytest.fixture
def failures(desk):
    def failures(bars, use=("volume_growth", "average_range_5d"), sample=None, **data):
        desk.bars(bars)
        desk.study(
            data={"calendar": "XSHG", **data}, features={"use": use}, sample={"end": "2030-01-01"} | (sample or {})
        )
        with on("2023-10-20"):
            return desk.failures("daily_bars")

    return failures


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
    ("days_in_order", DAY, lambda bars: pd.concat([bars.loc[[DAY]], bars.drop(DAY)[::-1]])),
    ("no_future_bars", "2023-11-09", lambda bars: bars.rename({bars.index[-1]: pd.Timestamp("2023-11-09")})),
    ("file_reads_cleanly", DAY, lambda bars: pd.concat([bars, bars.loc[[DAY]]]).sort_index()),
    ("prices_positive", DAY, lambda bars: scaled(bars, DAY, "low", 1.1)),
    ("days_unique", DAY, lambda bars: pd.concat([bars, bars.loc[[DAY]] + 1]).sort_index()),
    (
        "bars_daily",
        DAY,
        lambda bars: bars[(bars.index > DAY) | (bars.index < "2023-05-01") | (bars.index.day_of_week == 3)],
    ),
    *[("prices_positive", DAY, lambda bars, k=k: scaled(bars, DAY, "close", k)) for k in (0, -1, np.nan, np.inf)],
    (
        "headers_match_prices",
        "2023-09-28",
        lambda bars: bars.rename(columns={"close": "high", "high": "low", "low": "close"}),
    ),
    ("no_spikes", DAY, lambda bars: scaled(bars, DAY, PRICES, 1.3)),
    ("no_spikes", DAY, lambda bars: scaled(bars, slice(DAY, None), PRICES, 0.1)),
    ("closes_move", DAY, lambda bars: frozen(bars, "2023-06-01")),
    ("activity_usable", DAY, lambda bars: scaled(bars, DAY, "volume", -1)),
    ("activity_usable", "2023-06-30", lambda bars: scaled(bars, slice("2023-06-01", "2023-06-20"), "volume", 0)),
    ("activity_keeps_unit", DAY, lambda bars: scaled(bars, slice(DAY, None), "volume", 10)),
    ("activity_keeps_unit", DAY, lambda bars: scaled(bars, slice(DAY, None), ["volume", "turnover"], 0.01)),
    ("months_have_sessions", "2023-06-30", lambda bars: bars.drop(bars["2023-06-26":"2023-06-30"].index)),
    ("columns_present", "no volume column", lambda bars: bars.drop(columns="volume")),
    ("close_in_range", DAY, lambda bars: scaled(bars, DAY, "close", 1.025)),
    ("ranges_present", DAY, lambda bars: scaled(bars, DAY, ["open", "high", "low"], 0)),
    ("no_spikes", DAY, lambda bars: scaled(bars, DAY, "close", 0.85)),
    ("activity_keeps_unit", DAY, lambda bars: scaled(bars, DAY, "volume", 100)),
    ("activity_keeps_unit", DAY, lambda bars: scaled(bars, DAY, "volume", 0.01)),
    ("activity_keeps_unit", DAY, lambda bars: scaled(bars, DAY, ["volume", "turnover"], 100)),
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


@pytest.mark.parametrize(("check", "place", "spoil"), FAULTS)
def test_each_fault_is_named_by_its_day_and_a_warning_blocks_nothing(check, place, spoil, bars, failures, desk):
    found = failures(spoil(bars))
    assert str(place).removesuffix(" 00:00:00") in found[check]
    assert bool(blocks(found)) == (SEVERITY[check] == "error")

    # `init` finds what would block by the library's own rules. They must agree with Great Expectations.
    data, used = desk.load().inputs()["data"], frozenset({"close", "high", "low", "volume"})
    if check not in ("columns_present", "no_future_bars"):
        assert bool(blocks(found)) != blocking_faults(Inspection(data.contents, data.settings, used), used).empty


def test_every_check_has_a_fault_that_trips_it():
    assert {check for check, _, _ in FAULTS} == set(SEVERITY) - {
        "series_public",
        "series_close_first",
        "tested_timing_safe",
    }


def test_sound_bars_pass_in_either_order_and_a_null_close_is_named(bars, failures):
    assert failures(bars) == failures(bars[::-1]) == {}
    assert "2023-06-15 (close is missing)" in failures(scaled(bars, DAY, "close", np.nan))["prices_positive"]


def test_a_surge_in_volume_and_turnover_alike_is_no_change_of_unit(bars, failures):
    assert not failures(scaled(bars, slice(DAY, None), ["volume", "turnover"], 10))


def test_only_what_the_study_uses_and_has_not_accepted_can_block(bars, failures):
    bars = scaled(bars, slice(DAY, None), "volume", 100)
    assert blocks(failures(bars))
    assert not blocks(failures(bars, use=["turnover_growth"]))
    assert not failures(bars, sample={"start": "2023-07-01"})
    assert not failures(bars, sample={"end": "2023-05-31"})
    assert not failures(bars, accept={"2023-06-15": "lots became shares"})


def test_a_sample_without_bars_fails_every_check_on_them(bars, failures):
    found = failures(bars, sample={"end": "2020-12-31"})
    assert set(found) == set(SEVERITY) - {"file_reads_cleanly", "series_close_first", "tested_timing_safe"}
