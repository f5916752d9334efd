import errno
import logging
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ebbwatch.errors import DataError
from ebbwatch.reading import download as downloading
from ebbwatch.reading import files, retries, urls
from ebbwatch.reading.download import download
from ebbwatch.reading.source import DataSettings

OK = b"HTTP/1.1 200 OK\r\n"
RAW = {
    "drop": b"",
    "cut": OK + b"Content-Length: 99999\r\n\r\n" + b"9" * 9000,
    "cut chunk": OK + b"Transfer-Encoding: chunked\r\n\r\nff\r\ndate",
    "loop": b"HTTP/1.1 302 Found\r\nLocation: /secret\r\nConnection: close\r\nContent-Length: 0\r\n\r\n",
    "bad header": b"HTTP/1.1 404 Not Found\r\nno colon\r\n\r\n",
    "wait a minute": b"HTTP/1.1 429 Busy\r\nRetry-After: 60\r\n\r\n",
    "wait an hour": b"HTTP/1.1 429 Busy\r\nRetry-After: 3600\r\n\r\n",
    "drip headers": OK + b"X-Slow: ",
    "drip body": OK + b"Content-Length: 99999\r\n\r\n",
}


def at(port, scheme="http"):
    return DataSettings(path="x", url=f"{scheme}://me:secret@127.0.0.1:{port}/secret/d?token=secret%2Bkey")


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(retries, "sleep", taken.append)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return taken


@pytest.fixture
def serve():
    """Answer requests on loopback in turn: with text, a status, one of `RAW`, or "silence"."""
    answers, done = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
            if answer == "silence":
                done.wait()
            elif isinstance(answer, int):
                self.send_error(answer)
            elif answer in RAW:
                self.wfile.write(RAW[answer])
                with suppress(OSError):
                    while answer.startswith("drip") and not done.wait(0.01):
                        self.wfile.write(b"9")
            else:
                self.send_response(200)
                self.send_header("Content-Length", len(answer))
                self.end_headers()
                self.wfile.write(answer.encode())

        def log_message(self, *arguments):
            pass

    def serve(*given):
        answers[:] = given
        return at(server.server_port)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield serve
        done.set()
        server.shutdown()


@pytest.fixture
def refused(bars, path, caplog):
    """The message of a download that must fail, leave the file alone, and tell no secret anywhere."""
    path.write_text(good := bars[:-8].to_csv())
    caplog.set_level(logging.DEBUG)

    def refused(settings):
        with pytest.raises(DataError) as refusal:
            download(settings, path)
        assert "secret" not in str(refusal.value).removeprefix(str(path)) + caplog.text
        assert (refusal.value.__cause__, refusal.value.__context__) == (None, None)
        assert (path.read_text(), list(path.parent.iterdir())) == (good, [path])
        return str(refusal.value)

    return refused


def without_prices(bars, row):
    bars = bars.copy()
    bars.iloc[row, :4] = float("nan")
    return bars


def test_new_bars_replace_the_file_after_retries_and_the_same_do_not(serve, bars, path, pauses):
    assert download(serve(bars[:-5].to_csv()), path)
    assert download(serve(503, "drop", "cut", bars.to_csv()), path)
    written = path.stat().st_mtime_ns
    assert not download(serve(bars.to_csv()), path)
    assert (path.read_text(), path.stat().st_mtime_ns, pauses) == (bars.to_csv(), written, [2, 6, 18])


def test_a_retry_keeps_nothing_of_a_longer_answer_that_was_cut(serve, bars, path, monkeypatch):
    monkeypatch.setitem(RAW, "cut", OK + b"Content-Length: 999999\r\n\r\n" + b"9" * 200_000)
    download(serve("cut", bars.to_csv()), path)
    assert path.read_text() == bars.to_csv()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (503, "it answered with status 503"),
        (429, "it answered with status 429"),
        ("drop", "it dropped the connection"),
        ("cut", "its answer was cut short"),
        ("cut chunk", "its answer was cut short"),
        ("silence", "it did not answer in time"),
    ],
)
def test_a_cause_that_can_pass_is_retried_and_named(answer, cause, serve, refused, pauses, monkeypatch):
    if answer == "silence":
        monkeypatch.setattr(urls, "_SILENCE_SECONDS", 0.05)
    assert f"127.0.0.1: {cause} (tried 4 times). Try again later." in refused(serve(answer))
    assert pauses == [2, 6, 18]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda bars: 404, "status 404"),
        (lambda bars: 401, "status 401"),
        (lambda bars: "bad header", "status 404"),
        (lambda bars: "loop", "redirects without end"),
        (lambda bars: "wait an hour", "status 429"),
        (lambda bars: "", "empty"),
        (lambda bars: "<html>Sign in</html>", "web page"),
        (lambda bars: "error,token secret+key has expired\n1,2\n", "token *** has expired"),
        (lambda bars: "0" * 20_000, "size limit"),
        (lambda bars: bars[:-10].to_csv(), "shorter"),
        (lambda bars: bars[7:].to_csv(), "shorter"),
        (lambda bars: bars.drop(columns="volume").to_csv(), "no volume"),
        (lambda bars: without_prices(bars, 5).to_csv(), "no usable close for 2023-03-08"),
    ],
)
def test_any_other_cause_is_named_at_once(answer, cause, serve, bars, refused, pauses, monkeypatch):
    monkeypatch.setattr(files, "SIZE_LIMIT", 10_000)
    assert cause in refused(serve(answer(bars)))
    assert pauses == []


def test_a_closed_port_is_named(refused):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "it refused the connection" in refused(at(unused.getsockname()[1]))


@pytest.mark.parametrize("url", ["http://secret:pass/word@127.0.0.1/d", "http://me:secret@[127.0.0.1/d"])
def test_a_malformed_url_is_not_repeated(url, refused, pauses):
    assert "data.url: the address is not valid" in refused(DataSettings(path="x", url=url))
    assert pauses == []


def test_the_pause_that_a_server_asks_for_is_kept(serve, bars, path, pauses):
    assert download(serve("wait a minute", bars.to_csv()), path)
    assert pauses == [60]


@pytest.mark.parametrize("answer", ["drip headers", "drip body", "silence"])
def test_the_deadline_holds(answer, serve, refused, monkeypatch):
    monkeypatch.setattr(downloading, "_URL_SECONDS", 0.3)
    started = time.monotonic()
    assert "no whole answer within" in refused(serve(answer))
    assert time.monotonic() - started < 5


def test_a_full_disk_is_not_blamed_on_the_server(serve, bars, path, pauses, monkeypatch):
    def fill(size):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(urls, "require_size", fill)
    with pytest.raises(DataError, match=r"cannot be written \(No space left"):
        download(serve(bars.to_csv()), path)
    assert pauses == []


@pytest.mark.parametrize("kept", [None, -1], ids=["gets its prices", "vanishes"])
def test_a_last_bar_without_prices_is_no_loss_later(kept, serve, bars, path, read):
    download(serve(without_prices(bars, -1).to_csv()), path)
    assert read().frame.index[-1] == bars.index[-2]
    assert download(serve(bars[:kept].to_csv()), path)
    assert read().frame.index.equals(bars.index[:kept])


def test_a_last_bar_that_loses_its_prices_overnight_is_kept_and_fails_nothing(serve, bars, path):
    download(serve(bars.to_csv()), path)
    assert not download(serve(without_prices(bars, -1).to_csv()), path)
    assert path.read_text() == bars.to_csv()
