import os
import re
import zipfile
from datetime import date

import pandas as pd
import pytest
import time_machine

from ebbwatch import calendars as sessions
from ebbwatch.errors import DataError, StudyError
from ebbwatch.reading.bars import describe, read_bar_file
from ebbwatch.reading.source import DataSettings

pytestmark = pytest.mark.filterwarnings("ignore:.*load_merged_cells")
NOT_DAILY_BARS = {"investing_en_monthly_hs300.csv": "monthly", "pandas_fixed_wide_prices.h5": "wide"}


def saved(path, when):
    os.utime(path, (pd.Timestamp(when).timestamp(),) * 2)


def test_holidays_and_copies_are_set_aside_but_faults_stay(read):
    rows = ["01-02,10,5", "01-03,null,0", "01-04,11,5", "01-04,11,5", "01-05,,7", "01-08,12,5", "01-08,13,5"]
    bars = read("date,close,volume\n" + "".join(f"2024-{row}\n" for row in rows))
    assert bars.frame.index.day.tolist() == [2, 4, 5, 8, 8]
    assert bars.set_aside["reason"].tolist() == ["a date with no values", "a copy of another row"]
    accepted = read(accept={date(2024, 1, 5): "lost", date(2024, 1, 8): "corrected"})
    assert accepted.frame["close"].tolist() == [10, 11, 13]


@pytest.mark.parametrize("order", [1, -1])
def test_bars_without_prices_are_set_aside_at_the_end_and_stay_a_fault_before_it(order, bars, read):
    bars.iloc[[-9, -2, -1], :4] = float("nan")
    found = read(bars[::order].to_csv())
    assert found.set_aside["reason"].to_dict() == dict.fromkeys(
        bars.index[-2:], "a bar at the end of the file that has no prices yet"
    )
    assert found.frame.index[found.frame["close"].isna()].tolist() == [bars.index[-9]]
    assert describe(found)["last"] == "2023-05-29"


@pytest.mark.parametrize("last", ["11,,5", ",#REF!,5", "0,0,5"])
def test_a_last_bar_with_some_price_or_a_garbled_one_stays_a_fault(last, read):
    found = read(f"date,open,close,volume\n2024-01-02,9,10,5\n2024-01-03,10,11,5\n2024-01-04,{last}\n")
    assert (len(found.frame), len(found.set_aside)) == (3, 0)


def test_a_file_with_volume_and_never_a_price_is_refused(read):
    with pytest.raises(DataError, match="has no numbers"):
        read("date,close,volume\n2024-01-02,,5\n2024-01-03,,6\n")


def test_a_garbled_close_is_not_taken_for_a_holiday(read):
    bars = read("date,close\n2024-01-02,10\n2024-01-03,#REF!\n2024-01-04,11\n")
    assert bars.frame["close"].isna().tolist() == [False, True, False]
    assert "line 3 has '#REF!'" in bars.warnings[0]


def test_a_rate_called_turnover_is_not_read(bars, read):
    assert "turnover" not in read(bars.assign(turnover=0.02).to_csv()).frame


@pytest.mark.parametrize(
    ("when", "calendar", "share", "kept"),
    [
        ("2023-05-31 14:59+08:00", "XSHG", 1, False),
        ("2023-05-31 15:01+08:00", "XSHG", 0.3, True),
        ("2023-05-31 15:01+08:00", "XNYS", 1, False),
        ("1980-01-01 00:00+00:00", "XSHG", 1, True),
        ("2023-05-31 10:00+08:00", None, 1, False),
        ("2023-05-31 15:00+00:00", None, 0.3, False),
        ("2023-05-31 15:00+00:00", None, 1, True),
        ("2023-06-01 09:00+00:00", None, 0.3, True),
    ],
)
def test_the_last_bar_goes_only_on_evidence(when, calendar, share, kept, bars, path, read):
    bars.iloc[-1, -2:] *= share
    bars.to_csv(path)
    saved(path, when)
    found = read(calendar=calendar)
    assert found.frame.index[-1].day == (31 if kept else 30)
    assert calendar or "2023-05-31" in found.warnings[0]


def test_without_a_calendar_the_days_tell_the_exchange(make_bars, path, read):
    make_bars(sessions.sessions("XSHG", pd.Timestamp("2022-01-01"), pd.Timestamp("2023-05-31"))).to_csv(path)
    for when, last in [("14:30", 30), ("15:30", 31)]:
        saved(path, f"2023-05-31 {when}+08:00")
        assert read().frame.index[-1].day == last


def test_an_early_close_counts(make_bars, path, read):
    make_bars(pd.bdate_range("2023-11-01", "2023-11-24")).to_csv(path)
    saved(path, "2023-11-24 13:30-05:00")
    assert read(calendar="XNYS").frame.index[-1].day == 24


def test_the_clock_is_a_witness(bars, read):
    with time_machine.travel(pd.Timestamp("2023-05-31 03:00Z").timestamp()):
        assert read(bars.to_csv(), calendar="XSHG").frame.index[-1].day == 30


@pytest.mark.parametrize("in_properties", [True, False])
def test_a_copied_workbook_remembers_when_it_was_saved(in_properties, bars, path, read, tmp_path):
    bars.to_excel(tmp_path / "new.xlsx")
    with zipfile.ZipFile(tmp_path / "new.xlsx") as new, zipfile.ZipFile(path, "w") as old:
        for name in new.namelist():
            content = re.sub(rb">[-\d]{10}T[:\d]{8}Z<", b">2023-05-31T02:47:00Z<", new.read(name))
            if in_properties or name != "docProps/core.xml":
                old.writestr(name if in_properties else zipfile.ZipInfo(name, (2023, 5, 31, 10, 47, 0)), content)
    assert "saved at 10:47" in read(calendar="XSHG").set_aside.loc["2023-05-31", "reason"]


@pytest.mark.parametrize(
    ("month", "calendar", "day"),
    [("2023-09", "XSHG", 28), ("2023-09", None, 29), ("2024-03", "XNYS", 28), ("2090-09", "XSHG", 29)],
)
def test_last_session(month, calendar, day):
    assert sessions.last_session(pd.Period(month), calendar).day == day


def test_sessions_stop_where_the_calendar_does():
    end = sessions.calendar_end("XSHG")
    assert sessions.sessions("XSHG", end - pd.Timedelta(days=9), end + pd.Timedelta(days=90))[-1] <= end
    assert sessions.calendar_end("NYSE") is None
    with pytest.raises(StudyError, match="Did you mean 'XSHG'"):
        sessions.time_zone("XSHGG")


@pytest.fixture(scope="module")
def exports(shared):
    keys = {"hikyuu_compound_sh_day.h5": "/data/SH000001"}
    paths = [path for path in (shared / "exports").iterdir() if path.name not in NOT_DAILY_BARS]
    return {path.name: read_bar_file(path, DataSettings(path="x", key=keys.get(path.name))) for path in paths}


def test_real_exports_read_to_their_published_figures(shared, exports):
    rows = [line.split(" | ") for line in (shared / "README.md").read_text(encoding="utf-8").splitlines()]
    published = {row[0].strip("| "): row[2:5] for row in rows if len(row) == 6}
    for name, bars in exports.items():
        found, (count, first, last) = describe(bars), published[name]
        assert found["rows"] == int(count), name
        for end, (day, close) in {"first": first.split(), "last": last.split()}.items():
            assert (found[end], found[f"{end}_close"]) == (day, pytest.approx(float(close))), name


def test_every_vendor_gives_the_same_monthly_returns(shared, exports):
    reference = pd.read_csv(shared / "hs300/hs300_daily.csv", index_col="date", parse_dates=True)["close"]
    for name in filter(re.compile("300").search, exports):
        closes = exports[name].frame["close"]
        gap = closes.resample("ME").last().pct_change() - reference.resample("ME").last().pct_change()
        assert gap.dropna()[:-1].abs().max() < 1e-4, name


def test_known_defects_are_flagged(shared, exports):
    sse50 = read_bar_file(shared / "indices/sse50.csv", DataSettings(path="x"))
    assert "2006-06-22 (volume jumps" in describe(sse50)["warnings"][0]
    assert "headers match" in " ".join(describe(exports["yfinance_tz_shifted_header_sso.csv"])["warnings"])
    assert exports["wind_hs300.xlsx"].frame.index[-1] == pd.Timestamp("2024-12-16")
    for name, cause in NOT_DAILY_BARS.items():
        with pytest.raises(DataError, match=cause):
            read_bar_file(shared / "exports" / name, DataSettings(path="x"))
