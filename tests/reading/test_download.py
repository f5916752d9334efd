import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from pandas.testing import assert_frame_equal

from ebbwatch.errors import DataError, StudyError
from ebbwatch.reading import download as downloading
from ebbwatch.reading import files, providers
from ebbwatch.reading.download import download
from ebbwatch.reading.source import DataSettings


@pytest.fixture
def serve(monkeypatch):
    """Answer requests on loopback in turn: with text, a status, "cut" in mid-body, or "silence"."""
    answers, done = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
            if answer == "silence":
                done.wait()
            elif isinstance(answer, int):
                self.send_error(answer)
            else:
                self.send_response(200)
                self.send_header("Content-Length", len(answer) + (answer == "cut"))
                self.end_headers()
                self.wfile.write(answer.encode())

        def log_message(self, *arguments):
            pass

    def serve(*given):
        answers[:] = given
        return DataSettings(path="x", url=f"http://me:secret@127.0.0.1:{server.server_port}/d?token=secret")

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloading, "_RETRY", downloading._RETRY.new(backoff_factor=0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield serve
        done.set()
        server.shutdown()


def test_new_bars_replace_the_file_after_retries_and_the_same_do_not(serve, bars, path):
    assert download(serve(bars[:-5].to_csv()), path)
    assert download(serve(503, 502, bars.to_csv()), path)
    written = path.stat().st_mtime_ns
    assert not download(serve(bars.to_csv()), path)
    assert (path.read_text(), path.stat().st_mtime_ns) == (bars.to_csv(), written)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda bars: 404, "status 404"),
        (lambda bars: 503, "status 503"),
        (lambda bars: "cut", "no whole answer"),
        (lambda bars: "silence", "no whole answer"),
        (lambda bars: "", "empty"),
        (lambda bars: "<html>Sign in</html>", "web page"),
        (lambda bars: "0" * 20_000, "size limit"),
        (lambda bars: bars[:-10].to_csv(), "shorter"),
        (lambda bars: bars[7:].to_csv(), "shorter"),
        (lambda bars: bars.drop(columns="volume").to_csv(), "no volume"),
    ],
)
def test_a_bad_download_leaves_the_file_and_tells_no_secret(answer, cause, serve, bars, path, monkeypatch):
    monkeypatch.setattr(files, "SIZE_LIMIT", 10_000)
    if answer(bars) == "silence":
        monkeypatch.setattr(downloading, "_TIMEOUT_SECONDS", 0.05)
    path.write_text(good := bars[:-8].to_csv())
    with pytest.raises(DataError, match=cause) as refusal:
        download(serve(answer(bars)), path)
    assert "secret" not in str(refusal.value)
    assert (path.read_text(), list(path.parent.iterdir())) == (good, [path])


def test_akshare_parses_eastmoneys_answer_into_our_bars(bars, path, read):
    pytest.importorskip("akshare")
    lines = bars[["open", "close", "high", "low", "volume", "turnover", "open"]].to_csv(header=False).split()
    with patch("requests.get") as get:
        get.return_value.json.return_value = {"data": {"klines": lines}}
        download(DataSettings(path="x", provider="akshare", symbol="sh000300"), path)
    assert get.call_args.kwargs["params"]["secid"] == "1.000300"
    assert_frame_equal(read(symbol="sh000300").frame, bars)


def test_yfinance_is_asked_for_unadjusted_bars(bars, path, read):
    pytest.importorskip("yfinance")
    from yfinance.scrapers.history import PriceHistory

    bars = bars.drop(columns="turnover")
    history = bars.rename(columns=str.title).tz_localize("Asia/Tokyo").rename_axis("Date")
    with (
        patch("yfinance.Ticker") as ticker,
        patch.object(PriceHistory, "history", autospec=True, return_value=history) as ask,
    ):
        ticker.return_value = object.__new__(PriceHistory)
        download(DataSettings(path="x", provider="yfinance", symbol="^N225"), path)
    assert ticker.call_args.args == ("^N225",) and ask.call_args.kwargs["auto_adjust"] is False
    assert_frame_equal(read().frame, bars)


def test_a_provider_that_is_absent_empty_or_hung_is_reported(bars, path, monkeypatch):
    settings, released = DataSettings(path="x", provider="akshare", symbol="300"), threading.Event()
    monkeypatch.setattr(providers, "_DEADLINE_SECONDS", 0.5)
    for module, error, cause in [
        (None, StudyError, r"ebbwatch\[akshare\]"),
        (SimpleNamespace(stock_zh_index_daily_em=lambda symbol: bars[:0]), DataError, "sh000300"),
        (SimpleNamespace(stock_zh_index_daily_em=lambda symbol: released.wait()), DataError, "Timeout"),
    ]:
        monkeypatch.setitem(sys.modules, "akshare", module)
        with pytest.raises(error, match=cause):
            download(settings, path)
    released.set()
    assert not path.exists()
