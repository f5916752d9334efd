import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from ebbwatch.index import monitoring

day = pd.Timestamp


@pytest.mark.parametrize(
    ("last_bar", "today", "stale"),
    [
        ("2027-01-29", "2027-02-25", False),
        ("2026-12-31", "2027-02-01", True),
        ("2027-01-25", "2027-02-25", True),
        ("2023-09-28", "2023-10-08", False),  # the October holiday, with no calendar to explain it
    ],
)
def test_data_are_stale_once_last_month_should_be_complete(last_bar, today, stale):
    assert bool(monitoring.staleness(day(last_bar), None, day(today))) is stale


def test_a_calendar_gives_three_months_notice():
    end = monitoring.calendar_end("XSHG")
    assert monitoring.calendar_running_out("XSHG", end - pd.Timedelta(days=120)) is None
    assert f"{end:%Y-%m-%d}" in monitoring.calendar_running_out("XSHG", end - pd.Timedelta(days=60))
    assert monitoring.calendar_running_out("XNYS", day("2050-01-01")) is None


def test_revisions_are_named_with_their_sizes_unless_accepted():
    then = pd.Series(100.0, pd.date_range("2020-01-01", periods=5))
    now = (then * [1, 1.02, 1, 1.000001, 1]).drop(day("2020-01-03"))
    said = monitoring.revisions(then, now, [])
    assert said.endswith("2 of the closes: 2020-01-03 is gone; 2020-01-02 from 100.00 to 102.00, +2.00%")
    assert monitoring.revisions(then, now, [day("2020-01-02").date(), day("2020-01-03").date()]) is None


def test_a_feature_beyond_the_training_rows_is_named():
    training = pd.DataFrame({"a": [0.0, 1.0], "b": [0.0, 1.0]})
    assert monitoring.beyond_training(pd.Series({"a": 1.0, "b": 0.0}), training) is None
    assert monitoring.beyond_training(pd.Series({"a": 0.5, "b": 2.0}), training).endswith("b is 2, trained on 0 to 1")


def stationary(draws, months, persistence):
    return pd.DataFrame(lfilter([1], [1, -persistence], draws.standard_normal((months + 200, 4)), axis=0)[200:])


@pytest.mark.parametrize("months", [72, 240])
@pytest.mark.parametrize("persistence", [0, 0.6, 0.9, 0.97])
def test_drift_raises_a_false_alarm_in_under_5_percent(months, persistence):
    draws = np.random.default_rng(0)
    assert np.mean([bool(monitoring.drift(stationary(draws, months, persistence))) for _ in range(500)]) < 0.05


def test_drift_finds_a_year_that_has_moved_three_deviations():
    draws, found = np.random.default_rng(0), []
    for _ in range(100):
        features = stationary(draws, 240, 0.6)
        features.loc[228:, 2] += 3 * features[2].std()
        found.append("2 has been unusually high" in (monitoring.drift(features) or ""))
    assert np.mean(found) > 0.6


def test_a_live_record_falls_behind_only_after_a_year():
    live = pd.DataFrame({"y": [0, 1] * 6, "probability": [0.9, 0.1] * 6, "base_rate": 0.5})
    assert "0.810, behind the base rate's 0.250" in monitoring.falling_behind(live)
    assert monitoring.falling_behind(live[:11]) is None
    assert monitoring.falling_behind(live.assign(probability=live["y"])) is None
