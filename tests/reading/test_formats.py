import os
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import tables
from pandas.testing import assert_frame_equal

from ebbwatch.errors import DataError
from ebbwatch.reading import files
from ebbwatch.reading.series import read_series
from ebbwatch.reading.source import FileSettings
from ebbwatch.reading.table import read_table

# Writing the stores that these tests read is what pickles.
pytestmark = pytest.mark.filterwarnings(
    "ignore:serializing objects", "ignore::pandas.errors.PerformanceWarning", "ignore:.*load_merged_cells"
)
CHINESE = {"open": "开盘", "high": "最高", "low": "最低", "close": "收盘", "volume": "成交量", "turnover": "成交额"}


def panel(bars):
    rows = pd.concat([(bars * 2).assign(code="000001"), bars.assign(code="000300")]).reset_index()
    return rows.assign(name="指数").astype({"code": object, "name": object})


def by_ticker(bars):
    both = pd.concat({"^A": bars * 2, "000300": bars}, axis=1, names=["Ticker", "Price"])
    return both.swaplevel(axis=1).sort_index(axis=1)


TEXTS = {
    "newest first": lambda bars: bars[::-1].to_csv(),
    "unnamed dates": lambda bars: bars.to_csv(index_label=""),
    "decimal commas": lambda bars: bars.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y"),
    "thousands": lambda bars: bars.to_csv(float_format="${:,.2f}".format, date_format="%b %d, %Y"),
    "aligned": lambda bars: bars.reset_index().to_string(index=False, float_format="{:.2f}".format) + "\n",
    "notes": lambda bars: f"Index\nDate,2024-01-31\n\n{bars.to_csv()}\nTotal,1,2,3,4,5,6\nSource: us",
    "units": lambda bars: bars.to_csv().replace("\n", "\nday,pt,pt,pt,pt,lots,yuan\n", 1),
    "tabs in the header": lambda bars: bars.to_csv().replace(",", "\t", 6),
    "two files joined": lambda bars: bars[:20].to_csv() + "\n" + bars[20:].to_csv(),
    "trailing commas": lambda bars: bars.to_csv(lineterminator=",\r\n").replace(",\r\n", "\r\n", 1),
    "panel": lambda bars: panel(bars).to_csv(index=False),
    "tickers": lambda bars: by_ticker(bars).to_csv(),
    "grouped by ticker": lambda bars: by_ticker(bars).swaplevel(axis=1).to_csv(),
}
BINARIES = {
    "fixed": lambda bars, path: bars.to_hdf(path, key="a/b"),
    "fixed text": lambda bars, path: panel(bars).to_hdf(path, key="k"),
    "fixed blosc": lambda bars, path: bars.to_hdf(path, key="k", complib="blosc", complevel=5),
    "fixed zone": lambda bars, path: bars.tz_localize("Asia/Tokyo").to_hdf(path, key="k"),
    "fixed levels": lambda bars, path: panel(bars).set_index(["code", "date"]).to_hdf(path, key="k"),
    "fixed tickers": lambda bars, path: by_ticker(bars).to_hdf(path, key="k"),
    "fixed date index": lambda bars, path: bars.set_axis(bars.index.date).to_hdf(path, key="k"),
    "fixed date objects": lambda bars, path: panel(bars).assign(date=[*bars.index.date] * 2).to_hdf(path, key="k"),
    "table zone": lambda bars, path: bars.tz_localize("Asia/Tokyo").to_hdf(path, key="k", format="table"),
    "table offset": lambda bars, path: bars.tz_localize("-05:00").to_hdf(path, key="k", format="table"),
    "table text": lambda bars, path: panel(bars).to_hdf(path, key="k", format="table", complevel=5),
    "table levels": lambda bars, path: panel(bars).set_index(["code", "date"]).to_hdf(path, key="k", format="t"),
    "table category": lambda bars, path: panel(bars).astype({"code": "category"}).to_hdf(path, key="k", format="t"),
    "parquet": lambda bars, path: panel(bars).set_index(["code", "date"]).to_parquet(path),
    "parquet tickers": lambda bars, path: by_ticker(bars).to_parquet(path),
    "workbook": lambda bars, path: write_sheets(path, notes=pd.DataFrame(["read me"]), prices=panel(bars)),
}


def write_sheets(path, **sheets):
    with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as book:
        for name, sheet in sheets.items():
            sheet.to_excel(book, sheet_name=name, startrow=2)


@pytest.mark.parametrize("layout", TEXTS)
def test_text_as_people_save_it(layout, bars, read):
    assert_frame_equal(read(TEXTS[layout](bars), symbol="000300").frame, bars)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_encodings(encoding, bars, read):
    text = bars.rename(columns=CHINESE).to_csv(sep="\t", index_label="日期", date_format="%Y年%m月%d日")
    assert_frame_equal(read(text, encoding).frame, bars)


@pytest.mark.parametrize("layout", BINARIES)
def test_binary_formats(layout, bars, path, read):
    BINARIES[layout](bars, path)
    assert_frame_equal(read(symbol="000300").frame, bars)


def test_a_store_from_before_units_and_unicode(bars, path, read):
    bars.to_hdf(path, key="k")
    with tables.open_file(path, "a") as file:
        file.root.k.axis1.attrs.kind = np.bytes_(b"datetime64")
        file.root.k._v_attrs.pandas_type = np.bytes_(b"frame")
        del file.root.k._v_attrs.encoding
    assert_frame_equal(read().frame, bars)


def test_one_compound_dataset_for_each_symbol(bars, path, read):
    stamps = bars.index.strftime("%Y%m%d000000").astype("int64")
    records = bars.rename(columns={"turnover": "total_turnover"}).set_axis(stamps.rename("datetime")).to_records()
    with tables.open_file(path, "w") as file:
        for name in ("csi300", "csi500"):
            file.create_table("/", name, records)
    assert_frame_equal(read(key="/csi300").frame, read(symbol="csi500").frame)
    assert_frame_equal(read(key="csi300").frame, bars)
    for key in (None, "csi3"):
        with pytest.raises(DataError, match="one of: csi300, csi500"):
            read(key=key)


@pytest.mark.parametrize("store", ["fixed", "table"])
def test_nothing_in_a_store_is_executed(store, bars, path, read, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    bars.assign(note=Trap() if store == "fixed" else "text").to_hdf(path, key="k", format=store)
    with tables.open_file(path, "a", allow_pickle=False) as file:
        file.root.k._v_attrs.info = np.bytes_(pickle.dumps({"index": {"freq": Trap()}}, 0))
    assert_frame_equal(read().frame, bars)
    assert not (tmp_path / "sprung").exists()


def test_many_symbols_need_one_to_be_chosen(bars, read):
    with pytest.raises(DataError, match=r"Set symbol .*000001, 000300"):
        read(TEXTS["panel"](bars))
    with pytest.raises(DataError, match=r"no row has the symbol '000905'.*000001, 000300"):
        read(symbol="000905")


def test_a_table_keeps_codes_as_text_and_numbers_its_lines(path):
    path.write_text("Statements\nfirm,period_end,eps\n000001,2019-12-31,1.5\n000002,2019-12-31\n")
    table = read_table(path, FileSettings(path="x"))
    assert table["firm"].to_dict() == {3: "000001", 4: "000002"}


def test_a_table_without_headers_is_read_by_position(read):
    text = "2024-01-30,1.5,10\n2024-01-31,2.5,20\n"
    assert read(text, columns={"close": "column 2"}).frame["close"].tolist() == [1.5, 2.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("date,close\n", "no rows"),
        ("<!DOCTYPE html><p>Sign in</p>", "web page"),
        ("date,open\n2024-01-30,1\n", "no close column among: date, open"),
        ("date,close\n2024-01-30,\n2024-01-31,null\n", "no numbers"),
        ("date,close\n2024-01-30,1\n2024-01-32,2\n2024-02-01,3\n", "line 3 has '2024-01-32'"),
        ("date,close\n2024-01-30,999.5\n2024-01-31,1,002.5\n", "line 3 has 3 cells under 2"),
        ("date,close\n2024-01-30 10:00,1\n2024-01-30 11:00,2\n2024-01-30 12:00,3\n", "intraday"),
        ("date,close\n2024-01-05,1\n2024-01-12,2\n2024-01-19,3\n", "weekly"),
    ],
)
def test_bad_text_is_refused_with_its_cause(text, message, path, read):
    with pytest.raises(DataError, match=message) as refusal:
        read(text)
    assert str(refusal.value).startswith(str(path))


@pytest.mark.parametrize("header", ["date,close,volume", "date,volume,close"])
def test_a_cut_last_line_never_gives_a_wrong_close(header, bars, read):
    text = bars[:25].reset_index()[header.split(",")].to_csv(index=False, float_format="%.2f")
    for lost in range(1, 32, 2):
        try:
            closes = read(text[:-lost]).frame["close"]
        except DataError as refusal:
            assert lost > 1 and "cut short" in str(refusal)
        else:
            assert closes.equals(bars["close"][: len(closes)])


@pytest.mark.parametrize("layout", ["fixed", "parquet", "workbook"])
def test_a_truncated_binary_file_is_refused(layout, bars, path, read):
    BINARIES[layout](bars, path)
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(DataError, match="cut short"):
        read()


def test_a_store_that_another_process_is_writing_is_refused(bars, path, read):
    bars.to_hdf(path, key="k")
    hold = "import fcntl, sys; f = open(sys.argv[1]); fcntl.flock(f, fcntl.LOCK_EX); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold, path], stdin=-1, stdout=-1) as writer:
        writer.stdout.readline()
        with pytest.raises(DataError, match="locked"):
            read()
        writer.communicate(b"\n")


def test_what_is_not_an_ordinary_file_is_refused(path, read):
    with pytest.raises(DataError, match="no such file"):
        read()
    path.mkdir()
    with pytest.raises(DataError, match="folder"):
        read()


def test_the_size_limit_holds_on_disk_and_unpacked(path, read, monkeypatch):
    monkeypatch.setattr(files, "SIZE_LIMIT", 10_000)
    with pytest.raises(DataError, match="size limit"):
        read("0" * 10_001)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "0" * 10_001)
    with pytest.raises(DataError, match="size limit"):
        read()


def test_a_series_at_any_frequency(path):
    path.write_text("季度,GDP同比\n2020Q2,3.2%\n2020Q1,-6.8%\n2020Q3,--\n", encoding="utf-8")
    series = read_series(path, FileSettings(path="x"), None)
    assert series.to_dict() == pytest.approx({pd.Timestamp("2020-03-31"): -0.068, pd.Timestamp("2020-06-30"): 0.032})
    assert series.index.is_monotonic_increasing


def test_a_series_needs_one_column_and_one_value_a_day(path):
    path.write_text("date,pe,pb\n2020-01-02,11,1\n2020-01-02,12,1\n")
    assert read_series(path, FileSettings(path="x"), "PB").tolist() == [1]
    with pytest.raises(DataError, match="one of: pe, pb"):
        read_series(path, FileSettings(path="x"), None)
    with pytest.raises(DataError, match="different values for 2020-01-02"):
        read_series(path, FileSettings(path="x"), "pe")
