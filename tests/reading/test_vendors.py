"""Made-up values in the shapes of real vendors' files."""

import bz2
import gzip
import lzma
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from pydantic import ValidationError

from ebbwatch.errors import DataError
from ebbwatch.reading import files
from ebbwatch.reading.bars import describe, read_bar_file
from ebbwatch.reading.days import parse_days
from ebbwatch.reading.series import read_series
from ebbwatch.reading.source import DataSettings, FileSettings
from ebbwatch.reading.table import read_table

CASES = Path(__file__).parent / "cases"
OHLC = ["open", "high", "low", "close"]


def case(name, **settings):
    return read_bar_file(CASES / name, DataSettings(path=name, **settings))


def expected(name="small"):
    frame = pd.read_csv(CASES / f"{name}.expected.csv", index_col="date", parse_dates=True).astype(float)
    return frame.set_axis(frame.index.as_unit("ns"))


@pytest.mark.parametrize(
    ("name", "encoding", "columns"),
    [
        ("taiwan_big5.csv", "big5", OHLC),
        ("taiwan_utf8.csv", None, OHLC),
        ("japan_sjis.csv", "shift_jis", OHLC),
        ("korea_cp949.csv", "cp949", [*OHLC, "volume"]),
        ("fred.csv", None, ["close"]),
        ("resset.csv", None, ["close"]),
        *[(f"bars.{packed}", None, [*OHLC, "volume"]) for packed in ("csv.gz", "zip", "feather")],
    ],
)
def test_a_vendors_file_gives_its_bars(name, encoding, columns):
    pd.testing.assert_frame_equal(case(name, encoding=encoding).frame, expected()[columns])


@pytest.mark.parametrize("encoding", [None, "utf-8", "ascii"])
@pytest.mark.parametrize("name", ["taiwan_big5.csv", "japan_sjis.csv", "korea_cp949.csv"])
def test_text_in_another_encoding_is_refused_with_the_setting(name, encoding):
    with pytest.raises(DataError, match="set encoding"):
        case(name, encoding=encoding)


def test_an_unknown_encoding_is_refused():
    with pytest.raises(ValidationError, match="unknown encoding 'big6'"):
        FileSettings(path="x", encoding="big6")


def test_valid_utf8_is_read_as_written():
    assert read_table(CASES / "utf8_accents.csv", FileSettings(path="x"))["firm"].iloc[0] == "Suë Févô-Goçvätä"


def test_tonghuashun_has_volume_and_turnover_and_so_a_doubt_about_its_last_bar():
    bars = case("tonghuashun.xls")
    assert (bars.columns["volume"], bars.columns["turnover"]) == ("总手", "金额")
    assert "2023-06-30, may be unfinished" in bars.warnings[0]
    assert (len(bars.notes), len(case("tonghuashun.xls", accept={"2023-06-30": "a half day"}).notes)) == (0, 1)


def test_a_file_with_no_header_is_refused_with_its_columns_and_the_setting():
    with pytest.raises(DataError, match=r"'column 6' \(20200.00\).*columns = \{ close"):
        case("metatrader4.csv")
    assert case("metatrader4.csv", columns={"close": "column 6"}).frame["close"].iloc[1] == 20254.35


def test_a_week_from_sunday_to_thursday_keeps_its_days():
    pd.testing.assert_frame_equal(case("sun_thu_unix.csv").frame, expected("sun_thu_unix"))


def test_stamps_in_utc_are_told_apart_by_their_hour(read):
    days = expected("sun_thu_unix").index

    def stamped(hours, **settings):
        seconds = (days + pd.Timedelta(hours=hours)).as_unit("s").asi8
        return read(pd.DataFrame({"time": seconds, "close": 1.0}).to_csv(index=False), **settings).frame.index

    assert stamped(-3).equals(days)  # midnight in Riyadh
    with pytest.raises(DataError, match="Set calendar"):
        stamped(12)
    assert stamped(12, calendar="XSAU").equals(days)


def test_a_stray_cell_on_another_sheet_is_never_reached():
    assert len(case("stray_cell.xlsx", key="Sheet").frame) == 61
    with pytest.raises(DataError, match=r"reaches Z1048576.*set key"):
        case("stray_cell.xlsx")


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_a_packed_file_is_read_unless_it_is_cut_or_too_large(pack, read, path, monkeypatch):
    packed = pack((CASES / "small.expected.csv").read_bytes())
    path.write_bytes(packed)
    assert read().frame.equals(expected())
    path.write_bytes(packed[:-30])
    with pytest.raises(DataError, match="cut short"):
        read()
    path.write_bytes(packed)
    monkeypatch.setattr(files, "SIZE_LIMIT", len(packed) + 1)
    with pytest.raises(DataError, match="too large"):
        read()


def test_the_key_names_one_of_an_archives_files(read, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(CASES / "small.expected.csv", "bars.csv")
        archive.writestr("notes.txt", "About the data")
    with pytest.raises(DataError, match=r"Set key .* bars.csv, notes.txt"):
        read()
    assert read(key="bars.csv").frame.equals(expected())


YAHOO_ROWS = (
    "Apr 10, 2024\t5,167.88\t5,178.43\t5,138.70\t5,160.64\t5,160.64\t3,845,930,000\n"
    "Apr 9, 2024\t1.59 Dividend\n"
    "Apr 9, 2024\t4:1 Stock split\n"
    "Apr 9, 2024\t5,217.03\t5,224.81\t5,160.78\t5,209.91\t5,209.91\t3,400,680,000\n"
    "Apr 8, 2024\t5,211.37\t5,219.57\t5,197.35\t5,202.39\t5,202.39\t3,278,180,000\n"
)


@pytest.mark.parametrize(
    "closes",
    [
        "Close*\tAdj Close**\t",
        "Close \nAdj Close \n",
        "Close Close price adjusted for splits.\tAdj Close Adjusted close price adjusted for splits and dividends.\t",
    ],
)
def test_a_table_copied_from_yahoos_pages(closes, read):
    bars = read(f"Date\tOpen\tHigh\tLow\t{closes}Volume\n{YAHOO_ROWS}")
    assert bars.frame.loc["2024-04-09"].tolist() == [5217.03, 5224.81, 5160.78, 5209.91, 3_400_680_000]
    assert (len(bars.frame), bars.warnings) == (3, [])


def test_the_moscow_exchanges_history(read):
    rows = "".join(
        f"SNDX;IMOEX;2024-04-0{day};Индекс МосБиржи;341{day}.5;3400;3500;3300;9{day}00;{day}\n" for day in (8, 9)
    )
    header = "BOARDID;SECID;TRADEDATE;SHORTNAME;CLOSE;OPEN;HIGH;LOW;VALUE;CAPITALIZATION"
    bars = read(f"history\n\n{header}\n{rows}\nhistory.cursor\n\nINDEX;TOTAL;PAGESIZE\n0;2;100\n", "cp1251")
    assert bars.frame.loc["2024-04-09"].tolist() == [3400, 3500, 3300, 3419.5, 9900]
    assert describe(bars)["not_read"] == ["CAPITALIZATION"]


@pytest.mark.parametrize(
    ("days", "first"),
    [
        (("99/12/31", "100/01/03"), "2010-12-31"),
        (("1130408", "1130409"), "2024-04-08"),
        (("民國113年4月8日", "民國113年4月9日"), "2024-04-08"),
        (("2024년 04월 08일", "2024년 04월 09일"), "2024-04-08"),
        (("2024/4/8(月)", "2024/4/9(火)"), "2024-04-08"),
    ],
)
def test_east_asian_dates(days, first, read):
    assert read(f"date,close\n{days[0]},1.5\n{days[1]},2.5\n").frame.index[0] == pd.Timestamp(first)


@pytest.mark.parametrize("spacing", ["B", "MS", "QE"])
@pytest.mark.parametrize("form", ["%y.%m.%d", "%d/%m/%y", "%m/%d/%y"])
def test_two_digit_years_are_found_at_either_end(form, spacing):
    days = pd.Series(pd.date_range("2015", "2018", freq=spacing, unit="ns"))
    assert parse_days(days.dt.strftime(form)).equals(days)


def test_days_first_that_were_sorted_as_text_are_not_taken_for_years():
    cells = pd.Series(pd.bdate_range("2015", "2018").strftime("%d/%m/%y")).sort_values()
    assert parse_days(cells).dt.strftime("%d/%m/%y").equals(cells)


def test_taiwans_years_of_two_digits_need_one_of_three_beside_them():
    early = [f"99/12/{day}" for day in range(1, 32)]
    assert parse_days(pd.Series([*early, "100/01/03"]))[0] == pd.Timestamp("2010-12-01")
    assert parse_days(pd.Series(early)).isna().all()


@pytest.mark.parametrize(
    ("form", "numbers", "spacing"),
    [
        ("{}-{}", range(1, 5), "QE"),
        ("{}.{}", range(1, 5), "QE"),
        ("{}{:02}", range(1, 5), "QE"),
        ("{}-{}", range(1, 3), "6ME"),
        ("{}-{}", range(1, 13), "ME"),
        ("{}年1-{}月", range(1, 13), "ME"),
    ],
)
def test_numbered_parts_of_a_year_are_dated_by_their_ends(form, numbers, spacing):
    cells = pd.Series([form.format(year, number) for year in (2019, 2020) for number in numbers])
    assert parse_days(cells).tolist() == pd.date_range(end="2020-12-31", periods=len(cells), freq=spacing).tolist()


def test_a_stamp_on_the_twelve_hour_clock_keeps_its_day():
    days = parse_days(pd.Series(["2024-04-08 12:00 AM UTC", "2024-04-08 9:00 PM UTC"]), zone="Pacific/Auckland")
    assert days.dt.day.tolist() == [8, 9]


def test_the_moscow_exchanges_candles_have_turnover(read):
    rows = "".join(f"3410;9{day}00;2024-04-0{day} 00:00:00;2024-04-0{day} 23:59:59\n" for day in (8, 9))
    assert read(f"candles\n\nclose;value;begin;end\n{rows}").frame["turnover"].tolist() == [9800, 9900]


def test_traditional_chinese_scales(read):
    assert read("日期,收市,成交量\n2024/4/8,1.5,9500萬\n2024/4/9,1.5,1.2億\n").frame["volume"].tolist() == [
        9.5e7,
        1.2e8,
    ]


def test_a_lone_column_is_the_close_only_in_freds_layout(read):
    for header in ("date,PE", "observation_date,VOLUME"):
        with pytest.raises(DataError, match="no close column"):
            read(f"{header}\n2024-04-08,1\n2024-04-09,2\n")


def test_remarks_and_an_empty_column_leave_a_lone_column_of_values_alone(read, path):
    assert read("Observation Date,sp,Remarks,\n2024-04-08,1,ok,\n2024-04-09,2,,\n").frame["close"].tolist() == [1, 2]
    assert read_series(path, FileSettings(path="x")).tolist() == [1, 2]


DAYS = pd.date_range("2024-04-08", periods=3, unit="ns")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("index", "store"),
    [
        (DAYS.to_period("D"), "fixed"),
        (DAYS.to_period("D"), "table"),
        (pd.Index(list(DAYS), dtype=object), "fixed"),
        (pd.Index(list(DAYS.tz_localize("Asia/Shanghai").as_unit("s")), dtype=object), "fixed"),
        (DAYS, "fixed"),
        (DAYS, "table"),
    ],
)
def test_hdf5_with_periods_or_objects_for_dates_and_text_in_gbk(index, store, read, path):
    pd.DataFrame({"收盘": [1.0, 2, 3], "名称": "沪深"}, index).to_hdf(path, key="k", format=store, encoding="gbk")
    assert read(symbol="沪深").frame["close"].to_dict() == dict(zip(DAYS, [1, 2, 3], strict=True))


@pytest.mark.parametrize(("periods", "first"), [("M", "2020-01-31"), ("Q", "2020-03-31"), ("Y-JUN", "2020-06-30")])
def test_a_series_of_periods_in_hdf5_is_dated_by_their_ends(periods, first, path):
    pd.Series([1.0, 2], pd.period_range("2020-01", periods=2, freq=periods), name="gdp").to_hdf(path, key="k")
    assert read_series(path, FileSettings(path="x")).index[0] == pd.Timestamp(first)
