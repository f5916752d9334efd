"""When another series' values may be seen."""

import numpy as np
import pandas as pd
import pytest

from ebbwatch.calendars import sessions
from ebbwatch.errors import StudyError
from ebbwatch.market.periods import period_ends
from ebbwatch.market.series import Publication, as_of
from ebbwatch.market.wholeness import series_behind
from ebbwatch.records import schema
from tests.desk import make_bars, on
from tests.reading.conftest import walk

day = pd.Timestamp


@pytest.mark.parametrize(
    ("first", "spacing", "end"),
    [
        ("2020-03-01", "MS", "2020-03-31"),
        ("2020-03-02", "BMS", "2020-03-31"),
        ("2020-03-15", pd.DateOffset(months=1), "2020-03-31"),
        ("2020-02-29", "ME", "2020-02-29"),
        ("2020-02-28", "BME", "2020-02-28"),
        ("2020-01-01", "QS", "2020-03-31"),
        ("2020-03-01", "QS-DEC", "2020-03-31"),
        ("2020-02-15", pd.DateOffset(months=3), "2020-03-31"),
        ("2020-02-01", "QS-FEB", "2020-04-30"),
        ("2020-01-01", "2QS", "2020-06-30"),
        ("2020-01-01", "4MS", "2020-04-30"),
        ("2020-01-01", "2YS", "2021-12-31"),
        ("2020-01-01", "SMS-16", "2020-01-15"),
        ("2020-01-16", "SMS-16", "2020-01-31"),
        ("2020-01-01", "YS", "2020-12-31"),
        ("2020-04-01", "YS-APR", "2021-03-31"),
        ("2020-03-02", "W-MON", "2020-03-07"),
        ("2020-03-01", "W-SUN", "2020-03-07"),
        ("2020-03-06", "W-FRI", "2020-03-06"),
        ("2020-03-02", "B", "2020-03-02"),
        ("2020-03-02", "45D", "2020-03-02"),
    ],
)
def test_a_figure_counts_from_its_periods_end_however_it_is_dated(first, spacing, end):
    dates = pd.date_range(first, periods=12, freq=spacing)
    assert period_ends(dates)[0] == day(end)
    assert period_ends(dates[:8]).equals(period_ends(dates)[:8])


def test_a_series_that_changes_its_frequency_leaks_on_neither_side():
    quarters, months = pd.date_range("2018", periods=8, freq="QS"), pd.date_range("2020", periods=12, freq="MS")
    later = pd.date_range("2021", periods=8, freq="QS")
    dates = quarters.append([months, later])
    true_ends = (quarters + pd.offsets.QuarterEnd()).append(
        [months + pd.offsets.MonthEnd(), later + pd.offsets.QuarterEnd()]
    )
    seen = as_of(pd.date_range("2018", "2023"), pd.Series(range(28), dates), Publication(lag_days=0)).dropna()
    assert (true_ends[seen.astype(int)] <= seen.index).all()
    assert seen.is_monotonic_increasing


@pytest.mark.parametrize(("spacing", "end"), [("MS", pd.offsets.MonthEnd()), ("QS", pd.offsets.QuarterEnd())])
def test_a_series_with_many_values_missing_counts_none_before_its_periods_end(spacing, end):
    dates = pd.date_range("1980", "2020", freq=spacing)
    dates = dates[np.random.default_rng(0).random(len(dates)) < 0.4]
    assert (period_ends(dates) >= dates + end).all()


def test_period_says_what_the_spacing_cannot():
    dates = pd.date_range("2020-03-01", periods=6, freq="MS")
    assert period_ends(dates, "day").equals(dates)
    assert period_ends(dates[1:2], "quarter")[0] == day("2020-06-30")


def monthly_on_the_first(desk, **series):
    months = pd.date_range("2009-01", "2021-03", freq="MS", name="observation_date")
    pd.Series(months.strftime("%Y%m").astype(int), months, name="MADEUP").to_csv(desk.root / "macro.csv")
    desk.study(series={"macro": {"path": "macro.csv", "lag_days": 12} | series}, features={"use": ["macro"]})


def seen_in_march(desk, name="s"):
    return desk.load(name).build_table().rows.set_index("decided").loc["2020-03-31", "macro"]


def test_a_decision_does_not_see_its_own_months_figure(desk):
    monthly_on_the_first(desk)
    assert (seen_in_march(desk), desk.failures("daily_bars")) == (202002, {})
    monthly_on_the_first(desk, timing="as_dated")
    with pytest.raises(StudyError, match="only a study that was tested so"):
        desk.load()


def test_a_monthly_figure_is_behind_only_once_the_next_is_due():
    ends, publication = pd.date_range("2020-01", "2023-03-31", freq="ME"), Publication(lag_days=0)
    assert not series_behind("m", ends, publication, day("2023-04-28"), None)
    assert series_behind("m", ends, publication, day("2023-05-31"), None)[0].remedy


def two_markets(desk, own, other, **series):
    for name, calendar in (("bars.csv", own), ("other.csv", other)):
        desk.bars(walk(sessions(calendar, day("2017"), day("2020-12-31"))), name)
    desk.study(series={"other": {"path": "other.csv", "lag_days": 0} | series})
    return desk.failures("daily_bars")


def test_a_market_that_closes_later_needs_a_lag(desk):
    assert "series.other has lag_days = 0" in two_markets(desk, "XSHG", "XNYS")["series_close_first"]
    assert "series_close_first" not in two_markets(desk, "XSHG", "XNYS", lag_days=1)
    assert "series_close_first" not in two_markets(desk, "XNYS", "XSHG")
    assert "series_close_first" not in two_markets(desk, "XSHG", "XSHG")
    assert "series_close_first" in two_markets(desk, "XSHG", "XSHG", calendar="XHKG")


def test_month_end_closes_of_a_later_market_and_days_of_an_unknown_one_need_a_lag_too():
    ours, theirs = (sessions(calendar, day("2010"), day("2020-12-31")) for calendar in ("XSHG", "XNYS"))
    for dates in (theirs[~theirs.to_period("M").duplicated(keep="last")], pd.date_range("2010", "2020")):
        assert Publication(lag_days=0).after_our_close(dates, ours, "XSHG").mean() > 0.9


@pytest.mark.parametrize("spacing", ["MS", "ME", "BME", "W-MON"])
def test_a_periods_close_needs_a_lag_unless_its_exchange_is_named_and_closes_first(spacing):
    ours, dates = sessions("XSHG", day("2019"), day("2020-12-31")), pd.date_range("2019", "2021", freq=spacing)
    for calendar, later in ((None, True), ("XNYS", True), ("XSHG", False)):
        assert {*Publication(lag_days=0, calendar=calendar).after_our_close(dates, ours, "XSHG")} == {later}


def test_month_ends_that_are_all_our_sessions_do_not_show_the_exchange():
    ours = pd.bdate_range("2019", "2021")
    assert Publication(lag_days=0).after_our_close(pd.date_range("2019", "2021", freq="BME"), ours, None).all()


def test_on_our_half_day_an_earlier_market_closes_later():
    ours, theirs = (sessions(calendar, day("2017"), day("2020-12-31")) for calendar in ("XHKG", "XSHG"))
    seen = as_of(ours, pd.Series(theirs.day, theirs), Publication(lag_days=0), "XHKG")
    assert seen["2020-12-30":].tolist() == [30, 30]


def test_a_built_in_feature_applies_to_a_series(desk):
    other = make_bars(seed=1)
    desk.bars(other, "other.csv")
    series = {"other": {"path": "other.csv", "lag_days": 0}}
    desk.study(series=series, features={"use": ["monthly_return", "momentum_3m(other)"]})
    expected = other["close"].resample("ME").last().pct_change(3).dropna()
    np.testing.assert_allclose(desk.load().build_table().rows["momentum_3m(other)"], expected)
    assert (desk.load().feature_set.series_used(), desk.failures("features")) == (["other"], {})
    for wrong, cause in (("momentum_3m(othre)", "Did you mean 'other'"), ("volume_growth(other)", "closes alone")):
        desk.study(series=series, features={"use": [wrong]})
        with pytest.raises(StudyError, match=cause):
            desk.load()


def opened_by_an_earlier_release(desk):
    """Open the test with the lag counted from each date, and store the recipe without the keys that came later."""
    with pytest.MonkeyPatch.context() as patch, on("2020-12-31", hour=23):
        patch.setattr("ebbwatch.workspace.kinds.was_tested", lambda *_: True)
        result = desk.ok("run", "s", "--open-test")
    with desk.state().records.transaction() as records:
        settings = records.scalar(schema.recipes.select().with_only_columns(schema.recipes.c.settings))
        for key in ("timing", "period", "calendar"):
            del settings["series"]["macro"][key]
        records.execute(schema.recipes.update().values(settings=settings))
    return result


@pytest.mark.slow
def test_a_tested_study_keeps_its_timing_and_is_told_that_it_leaks(desk):
    monthly_on_the_first(desk)
    tested = opened_by_an_earlier_release(desk)
    desk.bars(make_bars("2021-02-26"))
    with on("2021-03-02"):
        refreshed = desk.ok("refresh", "s")
    assert (seen_in_march(desk), refreshed["issued"]) == (202003, 3)
    assert desk.ok("status", "s")["test"] == tested["test"]
    assert any("that leaks" in warning and "2010-01-29" in warning for warning in refreshed["warnings"])

    text = desk.project.study_file("s").read_text()
    desk.project.study_file("copy").write_text(text)
    desk.project.study_file("new").write_text(text.replace("lag_days = 12", "lag_days = 13"))
    assert (seen_in_march(desk, "copy"), seen_in_march(desk, "new")) == (202003, 202002)


def test_a_lag_that_was_lengthened_to_cover_the_period_is_no_leak(desk, monkeypatch):
    monthly_on_the_first(desk, lag_days=43)
    monkeypatch.setattr("ebbwatch.workspace.kinds.was_tested", lambda *_: True)
    assert (seen_in_march(desk), desk.failures("daily_bars")) == (202002, {})


@pytest.mark.parametrize("timing", ["safe", "as_dated"])
@pytest.mark.parametrize("rhythm", ["ME", "MS", "BME", "QE", "W-FRI"])
def test_a_punctual_series_is_never_behind_and_one_without_its_last_value_always_is(rhythm, timing):
    for lag in (0, 1, 15, 31, 32):
        publication = Publication(lag_days=lag, timing=timing)
        ends = publication.counted_from(pd.date_range("2015", "2022", freq=rhythm))
        for decided in pd.date_range("2020", "2021", freq="BME"):
            public = ends[ends <= decided - pd.Timedelta(days=lag)]
            assert not series_behind("x", public, publication, decided, None)
            assert series_behind("x", public[:-1], publication, decided, None)
