"""Markets with other weeks, months without a session, and crashes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ebbwatch.calendars import first_close, last_session, sessions
from ebbwatch.market.months import complete_months
from ebbwatch.market.wholeness import missing_sessions
from ebbwatch.reading.faults import RULES
from tests.desk import make_bars, on
from tests.reading.conftest import walk

day = pd.Timestamp
EVERY_DAY = pd.date_range("2020-01-01", "2024-03-29")
SUNDAY_TO_THURSDAY = EVERY_DAY[~EVERY_DAY.day_of_week.isin([4, 5])]


@pytest.mark.parametrize(
    ("days", "march_ends", "may_ends"),
    [(EVERY_DAY, 31, 31), (SUNDAY_TO_THURSDAY, 31, 30), (EVERY_DAY[EVERY_DAY.day_of_week < 5], 29, 31)],
)
def test_a_month_ends_by_the_markets_own_week(days, march_ends, may_ends, desk):
    assert [last_session(pd.Period(month), None, days).day for month in ("2024-03", "2024-05")] == [
        march_ends,
        may_ends,
    ]
    assert str(complete_months(days, days[-1], None)[-1]) == ("2024-03" if march_ends == 29 else "2024-02")
    desk.bars(walk(days))
    desk.study(sample={"end": "2023-12-31"})
    assert desk.failures("daily_bars") == desk.failures("monthly_bars") == {}


def test_a_month_begins_by_the_markets_own_week():
    assert [first_close(pd.Period("2024-09"), None, days).day for days in (SUNDAY_TO_THURSDAY, None)] == [1, 2]


@pytest.mark.parametrize("days", [EVERY_DAY, SUNDAY_TO_THURSDAY])
def test_a_forecast_waits_for_a_last_session_on_a_sunday_and_for_none_outside_the_week(days):
    with on("2024-01-02"):
        lost = days.drop(day("2023-12-31"))
        (waiting,) = missing_sessions(lost, day("2023-12-01"), lost[lost < "2024"][-1], None, ())
        assert "2023-12-31" in waiting.cause
        assert waiting.remedy
        assert not missing_sessions(days, day("2023-06-01"), days[days < "2023-07"][-1], None, ())


def test_a_market_may_change_its_week_but_a_lone_saturday_is_named(desk):
    before, after = SUNDAY_TO_THURSDAY[SUNDAY_TO_THURSDAY < "2022"], pd.bdate_range("2022", "2023-12-31")
    desk.bars(walk(before.append(after).union([day("2023-06-17")])))
    desk.study(sample={"end": "2023-12-31"})
    assert "Found: 2023-06-17 (an extra bar on a Saturday)." in desk.failures("daily_bars")["sessions_match_calendar"]


def test_a_month_that_has_lost_its_end_is_named_without_a_calendar(desk):
    bars = make_bars()
    desk.bars(bars.drop(bars["2014-03-19":"2014-03-31"].index))
    assert "2014-03 ends on 2014-03-18" in desk.failures("daily_bars")["months_have_sessions"]
    desk.bars(bars.drop(bars["2014-03-25":"2014-03-31"].index))
    assert list(found := desk.failures("daily_bars")) == ["sessions_match_calendar"]
    assert "2014-03 ends on 2014-03-24" in found["sessions_match_calendar"]


@pytest.mark.parametrize("data", [{"calendar": "ASEX"}, {"accept": {"2015-07-01": "the exchange was shut"}}])
def test_a_month_in_which_the_exchange_was_shut_has_no_row_and_no_label(data, desk):
    desk.bars(walk(sessions("ASEX", day("2010"), day("2020-12-31"))))
    assert "2015-07" in desk.failures("monthly_bars")["months_consecutive"]
    desk.study(data=data)
    assert desk.failures("monthly_bars") == desk.failures("labels") == desk.failures("splits") == {}
    known = desk.load().build_table().rows.set_index("decided").loc["2015-05":"2015-08", "known"]
    assert known.dt.month.fillna(0).tolist() == [6, 0, 9]


def test_shenzhen_keeps_shanghais_sessions():
    assert sessions("XSHE", day("2023"), day("2024")).equals(sessions("XSHG", day("2023"), day("2024")))


def spikes(bars):
    (rule,) = (rule for rule in RULES if rule.name == "no_spikes")
    return rule.faults(bars, ["close"]).index.tolist()


def test_a_crash_is_no_spike_where_its_range_or_the_days_around_bear_it_out():
    bars, crash = walk(pd.bdate_range("2023", periods=80)), 40
    bars.iloc[crash, :4] *= 0.8
    assert spikes(bars) == spikes(bars[["close"]]) == [bars.index[crash]]

    traded_through = bars.copy()
    traded_through.loc[bars.index[crash], ["open", "high"]] = bars["close"].iloc[crash - 1]
    panic = bars[["close"]].copy()
    for start in (crash - 2, crash + 3):
        panic.iloc[start:] *= 0.9
    assert spikes(traded_through) == spikes(panic) == []


def test_bad_prints_close_together_do_not_bear_each_other_out():
    bars = walk(pd.bdate_range("2023", periods=80))[["close"]]
    bars.iloc[[40, 43]] *= 0.75
    assert spikes(bars) == bars.index[[40, 43]].tolist()


def test_a_few_days_alone_cannot_show_a_crash_to_be_a_spike():
    path = Path(__file__).parents[1] / "reading/cases/crash_and_rebound.csv"
    assert spikes(pd.read_csv(path, index_col="date", parse_dates=True)) == []


def test_an_adjusted_close_is_no_stray():
    bars = walk(pd.bdate_range("2023", periods=80))
    assert spikes(bars.assign(close=bars["close"] * np.where(np.arange(80) < 40, 0.5, 0.52))) == []


def test_a_bad_print_that_hides_a_real_move_is_found_by_its_range():
    bars = walk(pd.bdate_range("2023", periods=80))
    bars.iloc[40:, :4] *= 1.25
    bars.loc[bars.index[40], "close"] *= 0.8
    assert spikes(bars) == [bars.index[40]]
