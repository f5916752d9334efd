import os
import time
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ebbwatch.errors import DataError
from ebbwatch.reading.days import parse_days
from ebbwatch.reading.headers import find_header
from ebbwatch.reading.numbers import parse_numbers


def days(*cells, **options):
    return [str(day.date()) for day in parse_days(pd.Series(cells, name="date"), **options)]


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-01-31", "2024/1/31", "2024.01.31", "20240131", "2024年1月31日", " '2024-01-31 ", "45322"],
        *["Jan 31, 2024", "31-Jan-24", "Wednesday, January 31st, 2024", "2024-01-31,三", "２０２４-01-31"],
        *["31/01/2024", "1/31/2024 4:00:00 PM", "31.01.24", "2024-01-31T15:00:00", "2024-01-31 00:00:00-05:00"],
        *[20240131, 20240131.0, 202401311500, 20240131000000, 1706659200, 1706659200000, date(2024, 1, 31)],
    ],
)
def test_spellings_of_one_day(cell):
    assert days(cell) == ["2024-01-31"]


@pytest.mark.parametrize(
    ("cell", "last_day"),
    [
        *[(cell, "2020-03-31") for cell in ("2020Q1", "Q1 2020", "2020年第1季度", "2020-03", "202003", 202003)],
        *[(cell, "2020-02-29") for cell in ("2020年02月份", "Feb 2020", "2020M02", pd.Period("2020-02"))],
        (2020, "2020-12-31"),
    ],
)
def test_a_period_is_dated_by_its_last_day(cell, last_day):
    assert days(cell) == [last_day]


def test_one_date_settles_the_order_for_its_column():
    assert days("01/02/2024", "13/02/2024") == ["2024-02-01", "2024-02-13"]
    assert days("01/02/2024", "01/13/2024") == ["2024-01-02", "2024-01-13"]


def test_an_order_that_nothing_settles_is_refused_until_it_is_set():
    with pytest.raises(DataError, match=r"'01/02/2024'.*day_first"):
        days("01/02/2024", "02/02/2024")
    assert days("01/02/2024", day_first=True) == ["2024-02-01"]


def test_a_two_digit_year_is_never_in_the_future():
    assert days("31-Dec-65") == ["1965-12-31"]


@pytest.mark.parametrize("host", ["America/Los_Angeles", "Pacific/Auckland"])
def test_a_stamp_is_dated_at_the_exchange_whatever_the_host(host, monkeypatch, request):
    request.addfinalizer(time.tzset)
    with monkeypatch.context() as patch:
        patch.setitem(os.environ, "TZ", host)
        time.tzset()
        assert days("2024-01-30 16:00:00+00:00", zone="Asia/Shanghai") == ["2024-01-31"]
        assert days("2024-02-01T01:00:00Z", zone="America/New_York") == ["2024-01-31"]
        assert days("2024-01-31 00:00:00+00:00", zone="America/New_York") == ["2024-01-31"]


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "Europe/London", "America/New_York"])
def test_midnights_in_utc_find_their_days_without_a_calendar(zone):
    week_days = pd.bdate_range("2024-03-01", "2024-04-30")
    stamps = week_days.tz_localize(zone).tz_convert("UTC")
    assert days(*stamps) == days(*stamps.astype(str)) == list(week_days.astype(str))


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *[("3,242.09", 3242.09), ("3.242,09", 3242.09), ("3\u202f242,09", 3242.09), ("3'242.09", 3242.09)],
        *[("$12.5", 12.5), ("(12.5)", -12.5), ("−12.5", -12.5), ("12.5-", -12.5), ("1.5e+11", 1.5e11)],
        *[("60.13K", 60130), ("2.35M", 2.35e6), ("11.1B", 1.11e10), ("3.5万", 35000), ("1.2万亿", 1.2e12)],
        *[("2.5%", 0.025), ("1,23,456", 123456), ("1.234.567", 1234567), ("0,125", 0.125), ("3.912", 3.912)],
        *[(blank, np.nan) for blank in ("", "--", "null", "None", "#N/A", ".")],
    ],
)
def test_spellings_of_numbers(cell, number):
    assert parse_numbers(pd.Series([cell])).item() == pytest.approx(number, nan_ok=True)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_numbers_survive_formatting_in_any_locale(cents, marks):
    cells = [f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents]
    assert parse_numbers(pd.Series(cells)).tolist() == [each / 100 for each in cents]


def test_a_comma_that_could_be_either_mark_is_refused_until_it_is_set():
    cells = pd.Series(["3,242", "3,250"], name="close")
    with pytest.raises(DataError, match=r"'3,242'.*decimal"):
        parse_numbers(cells)
    assert parse_numbers(cells, ",").tolist() == [3.242, 3.25]
    assert parse_numbers(cells, ".").tolist() == [3242, 3250]


def test_text_among_numbers_is_named():
    with pytest.raises(DataError, match="row 1 has 'about 3' under 'pe'"):
        parse_numbers(pd.Series(["1.5", "about 3"], name="pe"))


@pytest.mark.parametrize(
    ("headers", "name", "chosen"),
    [
        (["前收盘价", "收盘价(元)"], "close", "收盘价(元)"),
        (["pre_close", "Close (prev)", "昨收"], "close", None),
        (["Adj Close", "Close*"], "close", "Close*"),
        (["<DATE>", "<TIME>"], "date", "<DATE>"),
        (["交易时间", "证券代码"], "date", "交易时间"),
        (["S_DQ_PRECLOSE", "S_DQ_CLOSE"], "close", "S_DQ_CLOSE"),
        (["turnover", "amount"], "turnover", "amount"),
        (["换手率Turnover", "Turnover (%)", "turn", "turnover_rate"], "turnover", None),
        (["Period End"], "period_end", "Period End"),
    ],
)
def test_vendors_headers(headers, name, chosen):
    assert find_header(headers, name, {}) == chosen


def test_two_columns_that_could_be_meant_are_named():
    headers = ["收盘价(前复权)", "收盘价(不复权)"]
    with pytest.raises(DataError, match=r"前复权.*不复权"):
        find_header(headers, "close", {})
    assert find_header(headers, "close", {"close": headers[1]}) == headers[1]
