from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from data_checks import monitoring as checks
from data_checks.index import SUITES
from ebbwatch.calendars import calendar_end
from ebbwatch.evaluation.history import Watched
from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.market import monitoring
from tests.checks.planting import names_of
from tests.desk import make_bars, on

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


def warnings(suite, **values):
    return {finding.name: finding.message for finding in suite.run(values).findings if not finding.passed}


def test_a_calendar_gives_three_months_notice():
    def notice(calendar, today):
        with on(today):
            return warnings(checks.CALENDAR, settings=SimpleNamespace(calendar=calendar)).get("calendar_lasts")

    end = calendar_end("XSHG")
    assert notice("XSHG", end - pd.Timedelta(days=120)) is notice("XNYS", "2050-01-01") is notice(None, end) is None
    assert f"{end:%Y-%m-%d}" in notice("XSHG", end - pd.Timedelta(days=60))


def revised(then, now, accept=()):
    settings, history = SimpleNamespace(data=SimpleNamespace(accept=accept)), SimpleNamespace(closes=now)
    found = warnings(
        checks.REVISIONS, settings=settings, history=history, watched=Watched(None, None, None, {WHOLE: then})
    )
    return found.get("history_unrevised")


def test_revisions_are_named_with_their_sizes_unless_accepted():
    then = pd.Series(100.0, pd.date_range("2020-01-01", periods=5))
    now = (then * [1, 1.02, 1, 1.000001, 1]).drop(day("2020-01-03"))
    assert "Found: 2020-01-03 (it is gone), 2020-01-02 (from 100.00 to 102.00, +2.00%)." in revised(then, now)
    assert revised(then, now, [day("2020-01-02").date(), day("2020-01-03").date()]) is None


def test_dividend_adjustments_are_no_revision_but_hide_none():
    then = make_bars()["close"] / 100
    now = (then * np.select([then.index < "2019-06-14", then.index < "2020-06-15"], [0.96, 0.98], 1)).round(2)
    assert revised(then.round(2), now) is None
    assert "Found: 2012-03-05 (" in revised(then.round(2), now.mask(now.index == "2012-03-05", now * 1.01))
    assert "2015-0" in revised(then, then.mask(then.index.to_series().between("2015-01", "2015-07"), then * 1.02))


def features(rows, learned):
    return warnings(checks.FEATURES, watched=Watched(pd.DataFrame(rows), pd.DataFrame(learned), None, None))


def test_a_feature_beyond_the_training_rows_is_named():
    training = {"a": [0.0, 1.0], "b": [0.0, 1.0]}
    assert features({"a": [1.0], "b": [0.0]}, training) == {}
    assert "Found: b (2, trained on 0 to 1)." in features({"a": [0.5], "b": [2.0]}, training)["features_in_range"]


def drifts(table):
    measured = monitoring.drift(table)
    return measured["shift"].abs() > measured["limit"]


def stationary(draws, months, persistence):
    return pd.DataFrame(lfilter([1], [1, -persistence], draws.standard_normal((months + 200, 4)), axis=0)[200:])


@pytest.mark.parametrize("months", [72, 240])
@pytest.mark.parametrize("persistence", [0, 0.6, 0.9, 0.97])
def test_drift_raises_a_false_alarm_in_under_5_percent(months, persistence):
    draws = np.random.default_rng(0)
    assert np.mean([drifts(stationary(draws, months, persistence)).any() for _ in range(500)]) < 0.05


def test_drift_finds_a_year_that_has_moved_three_deviations():
    draws, found = np.random.default_rng(0), []
    for _ in range(100):
        table = stationary(draws, 240, 0.6).add_prefix("x")
        table.loc[228:, "x2"] += 3 * table["x2"].std()
        found += [table] if drifts(table)["x2"] else []
    assert len(found) > 60
    assert "x2 (unusually high)" in features(found[0], found[0])["no_drift"]


def test_a_live_record_falls_behind_only_after_a_year():
    def behind(live):
        return warnings(checks.LIVE_RECORD, watched=Watched(None, None, live, None)).get("live_record_holds")

    live = pd.DataFrame({"y": [0, 1] * 6, "probability": [0.9, 0.1] * 6, "base_rate": 0.5})
    assert "0.810, behind the base rate's 0.250" in behind(live)
    assert behind(live[:11]) is behind(live.assign(probability=live["y"])) is behind(pd.DataFrame()) is None


def test_stale_data_fail_their_check(desk):
    history = desk.load().history(desk.load().build_latest().history)
    for today, stale in (("2021-01-31", False), ("2021-02-01", True)):
        with on(today):
            assert ("data_fresh" in warnings(checks.FRESHNESS, history=history)) is stale


def test_each_check_of_monitoring_is_tripped_above():
    tripped = {
        "calendar_lasts",
        "history_unrevised",
        "features_in_range",
        "no_drift",
        "live_record_holds",
        "data_fresh",
    }
    assert names_of(SUITES["monitoring"]) == tripped
