"""The real AkShare and yfinance, with their requests answered here."""

import json
import os
import sys
import threading
from http.client import RemoteDisconnected
from urllib.parse import urlsplit

import pandas as pd
import pytest
import requests
from pandas.testing import assert_frame_equal

from ebbwatch.errors import DataError, StudyError
from ebbwatch.reading import download as downloading
from ebbwatch.reading import retries
from ebbwatch.reading.bars import read_bar_file
from ebbwatch.reading.download import download
from ebbwatch.reading.source import DataSettings

CSI_300 = DataSettings(path="x", provider="akshare", symbol="sh000300", calendar="XSHG")
NIKKEI = DataSettings(path="x", provider="yfinance", symbol="^N225")
EASTMONEY, CSINDEX = "push2his.eastmoney.com", "www.csindex.com.cn"
DROPPED = requests.ConnectionError("Connection aborted.")
DROPPED.__context__ = RemoteDisconnected()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(retries, "sleep", taken.append)
    return taken


def reply(body, status=200):
    response = requests.Response()
    response.status_code, response._content = status, (body if isinstance(body, str) else json.dumps(body)).encode()
    return response


def next_of(answers):
    answer = answers.pop(0) if len(answers) > 1 else answers[0]
    if isinstance(answer, Exception):
        raise answer
    return answer() if callable(answer) else answer


@pytest.fixture
def china(monkeypatch):
    """Each host's answers, in turn. Under "asked" are the last parameters that each was sent."""
    pytest.importorskip("akshare")
    hosts = {"asked": {}}

    def get(url, params):
        hosts["asked"][urlsplit(url).hostname] = params
        return next_of(hosts[urlsplit(url).hostname])

    monkeypatch.setattr(requests, "get", get)
    return hosts


def eastmoney(bars):
    lines = bars[["open", "close", "high", "low", "volume", "turnover", "open"]].to_csv(header=False).split()
    return reply({"data": {"klines": lines}})


def csindex(bars, volume_unit=1e4, turnover_unit=1e8):
    """Sixteen fields a day, which AkShare names by their place."""
    rows = [
        [
            f"{day:%Y%m%d}",
            *"cnnnn",
            *bar[["open", "high", "low", "close"]],
            *(0, 0),
            *(round(bar["volume"] / volume_unit, 2), round(bar["turnover"] / turnover_unit, 2)),
            *(300, 12),
        ]
        for day, bar in bars.iterrows()
    ]
    return reply({"data": [dict(enumerate(row)) for row in rows]})


@pytest.fixture
def saved(china, bars, path):
    """The text of a file from Eastmoney that lacks the last three bars. Eastmoney has failed since."""
    china[EASTMONEY] = [eastmoney(bars[:-3]), DROPPED]
    download(CSI_300, path)
    return path.read_text()


def test_eastmoney_is_asked_again_when_it_drops_the_connection(china, bars, path, read, pauses):
    china[EASTMONEY] = [DROPPED, reply("<html>Bad gateway</html>", 502), eastmoney(bars)]
    assert download(CSI_300, path)
    assert (china["asked"][EASTMONEY]["secid"], pauses) == ("1.000300", [2, 6])
    assert_frame_equal(read(symbol="sh000300").frame, bars)


@pytest.mark.parametrize("answer", [{"data": None}, {"data": {"klines": []}}])
def test_a_symbol_that_eastmoney_lacks_is_not_asked_for_again(answer, china, path, pauses):
    china[EASTMONEY] = [reply(answer)]
    with pytest.raises(DataError, match="Eastmoney: it has no bars for 'sh000300'"):
        download(CSI_300, path)
    assert pauses == []


def test_the_first_download_is_eastmoneys_alone(china, path):
    china[EASTMONEY] = [DROPPED]
    with pytest.raises(DataError, match=r"Eastmoney: it dropped the connection \(tried 4 times\)"):
        download(CSI_300, path)
    assert (list(china["asked"]), path.exists()) == ([EASTMONEY], False)


@pytest.mark.parametrize("volume_unit", [1e4, 0.01], ids=["ten thousand lots", "shares"])
def test_the_second_source_adds_days_in_the_files_units(volume_unit, china, saved, bars, path, read, caplog):
    china[CSINDEX] = [csindex(bars.assign(close=bars["close"] + 0.004), volume_unit)]
    assert download(CSI_300, path)
    assert path.read_text().startswith(saved)
    assert_frame_equal(read().frame, bars, rtol=1e-4)
    assert china["asked"][CSINDEX]["indexCode"] == "000300"
    assert "Eastmoney: it dropped the connection" in caplog.text


def test_the_second_source_serves_day_after_day_until_eastmoney_is_back(china, saved, bars, path, read):
    china[CSINDEX] = [csindex(bars[:end]) for end in (-3, -2, -2, -1)]
    assert [download(CSI_300, path) for _ in range(4)] == [False, True, False, True]
    china[EASTMONEY] = [eastmoney(bars)]
    assert download(CSI_300, path)
    assert_frame_equal(read().frame, bars, check_exact=True)


def test_the_second_source_replaces_a_bar_saved_before_the_close(china, bars, path, read):
    morning = bars[:-1].copy()
    morning.iloc[-1] *= 0.98
    china[EASTMONEY], china[CSINDEX] = [eastmoney(morning), DROPPED], [csindex(bars)]
    download(CSI_300, path)
    os.utime(path, (pd.Timestamp("2023-05-30 10:00+08:00").timestamp(),) * 2)
    assert download(CSI_300, path)
    assert_frame_equal(read().frame, bars, rtol=1e-4)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda bars: csindex(bars.assign(close=bars["close"] * 1.01)), "differ in the close of 2023-05-26"),
        (lambda bars: csindex(bars.assign(volume=bars["volume"] * 3)), "differ in the volume"),
        (lambda bars: csindex(bars.assign(turnover=0)), "differ in the turnover"),
        (lambda bars: csindex(bars[-2:]), "differ in the open"),
        (lambda bars: csindex(bars.assign(open=bars["open"][:-1])), "lacks some values for 2023-05-31"),
        (lambda bars: csindex(bars[:0]), "no bars for '000300'"),
        (lambda bars: reply("<html>", 403), "its answer is not data"),
    ],
)
def test_a_second_source_that_does_not_fit_leaves_the_file(answer, cause, china, saved, bars, path):
    china[CSINDEX] = [answer(bars)]
    with pytest.raises(DataError, match=f"Eastmoney: it dropped the connection.*China Securities Index.*{cause}"):
        download(CSI_300, path)
    assert path.read_text() == saved


def test_the_second_source_leaves_another_vendors_file(china, bars, path):
    bars[:-3].to_csv(path)
    china[EASTMONEY] = [DROPPED]
    with pytest.raises(DataError, match="only add to a file that came from Eastmoney"):
        download(CSI_300, path)
    assert path.read_text() == bars[:-3].to_csv()


def test_a_hung_eastmoney_leaves_time_for_the_second_source(china, saved, bars, path, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(downloading, "_PROVIDER_SECONDS", 2)
    china[EASTMONEY], china[CSINDEX] = [released.wait], [csindex(bars)]
    assert download(CSI_300, path)
    released.set()


@pytest.mark.filterwarnings("ignore:.*load_merged_cells")
def test_real_bars_of_the_second_source_continue_eastmoneys(shared, china, path, read):
    theirs, ours = (
        read_bar_file(shared / "exports" / name, DataSettings(path="x")).frame
        for name in ("csindex_000300perf.xlsx", "akshare_eastmoney_zh_hs300.csv")
    )
    china[EASTMONEY], china[CSINDEX] = [eastmoney(ours[:-200]), DROPPED], [csindex(theirs[-300:], 1, 1)]
    assert download(CSI_300, path) and download(CSI_300, path)
    assert_frame_equal(read().frame, ours, rtol=1e-5)


@pytest.fixture
def yahoo(monkeypatch, tmp_path):
    """Yahoo's answers, in turn. yfinance asks for the time zone, unless it knows it, and then for the bars."""
    yfinance, answers, zones = pytest.importorskip("yfinance"), [], {}
    monkeypatch.setattr(yfinance.data.YfData, "get", lambda *arguments, **options: next_of(answers))
    known = type("Zones", (), {"lookup": zones.get, "store": zones.__setitem__})
    monkeypatch.setattr(yfinance.cache, "get_tz_cache", known)
    monkeypatch.setattr(yfinance.base, "_tz_info_fetch_ctr", 0)
    yield answers
    assert yfinance.config.debug.hide_exceptions


def chart(bars, adjustment=0.9):
    meta = {"exchangeTimezoneName": "Asia/Tokyo", "instrumentType": "INDEX", "currency": "JPY", "validRanges": []}
    quote = bars.drop(columns="turnover").astype(object).where(bars.notna(), None).to_dict("list")
    adjusted = [close and close * adjustment for close in quote["close"]]
    indicators = {"quote": [quote], "adjclose": [{"adjclose": adjusted}]}
    result = {"meta": meta, "timestamp": [int(day.timestamp()) for day in bars.index], "indicators": indicators}
    return reply({"chart": {"result": [result], "error": None}})


def chart_error(description, status):
    return reply({"chart": {"result": None, "error": {"description": description}}}, status)


def test_yahoo_gives_unadjusted_bars_once_it_is_back(yahoo, bars, path, read, pauses):
    yahoo += [reply("<html>Will be right back</html>", 503), chart(bars)]
    assert download(NIKKEI, path)
    assert pauses == [2]
    assert_frame_equal(read().frame, bars.drop(columns="turnover"))


def test_yahoo_being_down_is_not_taken_for_a_wrong_symbol(yahoo, bars, path):
    from curl_cffi.requests import exceptions
    from yfinance.exceptions import YFRateLimitError

    def cause(*answers):
        yahoo[:] = answers
        with pytest.raises(DataError, match=r"\(tried 4 times\). Try again later") as refusal:
            download(NIKKEI, path)
        return str(refusal.value)

    assert "Yahoo: its name was not found" in cause(exceptions.DNSError("curl: (6)"))
    assert "Yahoo: it did not answer in time" in cause(exceptions.Timeout("curl: (28)"))
    assert "Yahoo: its answer is not data" in cause(reply("<html>Bad gateway</html>", 502))
    assert "Yahoo: it is limiting requests" in cause(YFRateLimitError())
    assert "Yahoo: it says that it is down" in cause(chart(bars), reply("Will be right back", 503))
    assert "Yahoo: it answered 'Internal error'" in cause(chart_error("Internal error", 500))


def test_yahoos_status_is_told_though_yfinance_goes_on_to_doubt_the_symbol(yahoo, path):
    yahoo += [chart_error("Internal error", 500)]
    with pytest.raises(DataError, match=r"Yahoo: it answered with status 500.*Try again later"):
        download(NIKKEI, path)


def test_a_symbol_that_yahoo_lacks_is_not_asked_for_again(yahoo, path, pauses):
    yahoo += [chart_error("No data found, symbol may be delisted", 404), reply({"quoteResponse": {"result": []}})]
    with pytest.raises(DataError, match=r"no bars for '\^N225'; its symbols look like '\^GSPC'"):
        download(NIKKEI, path)
    assert pauses == []


def test_yahoos_file_is_written_only_for_a_change_in_the_bars(yahoo, bars, path, read):
    before_the_open = bars.copy()
    before_the_open.iloc[-1, :4] = float("nan")
    written = []
    for answer in chart(bars[:-1]), chart(bars[:-1], 0.9000001), chart(before_the_open), chart(bars):
        yahoo[:] = [answer]
        written.append(download(NIKKEI, path))
    assert (written, len(read().frame)) == ([True, False, False, True], len(bars))


def test_a_provider_that_is_not_installed_is_named(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "akshare", None)
    with pytest.raises(StudyError, match=r"ebbwatch\[akshare\]"):
        download(CSI_300, path)
