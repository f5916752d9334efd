import socket
import threading
from contextlib import contextmanager
from http.server import HTTPServer
from socketserver import TCPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from requests.adapters import HTTPAdapter

from ebbwatch.live.notifications import delivery
from tests.notifications.stand_ins import OWN, ChatHandler, MailHandler, Traffic


@contextmanager
def serving(server, traffic):
    with server:
        server.traffic = traffic
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


@pytest.fixture(autouse=True)
def traffic(monkeypatch):
    """Every HTTP request goes to the stand-in, under its own Host. No other address can be looked up."""
    traffic, send, look_up = Traffic(), HTTPAdapter.send, socket.getaddrinfo

    def to_the_stand_in(adapter, request, **options):
        request.headers["Host"] = urlsplit(request.url).hostname
        request.url = f"http://127.0.0.1:{traffic.port}{request.path_url}"
        return send(adapter, request, **options | {"proxies": {}})

    def only_the_stand_ins(host, port, *more, **options):
        if (host, port) not in [("127.0.0.1", traffic.port), ("127.0.0.1", traffic.smtp_port)] or traffic.is_down:
            raise socket.gaierror(f"{host} is out of the tests' reach")
        return look_up(host, port, *more, **options)

    monkeypatch.setattr(HTTPAdapter, "send", to_the_stand_in)
    monkeypatch.setattr(socket, "getaddrinfo", only_the_stand_ins)
    monkeypatch.setattr(socket, "getfqdn", lambda *_: "localhost")
    monkeypatch.setattr(delivery, "time", SimpleNamespace(sleep=traffic.waits.append))
    with (
        serving(HTTPServer(("127.0.0.1", 0), ChatHandler), traffic) as traffic.port,
        serving(TCPServer(("127.0.0.1", 0), MailHandler), traffic) as traffic.smtp_port,
    ):
        yield traffic


@pytest.fixture
def hook(traffic, monkeypatch):
    """The traffic, with the webhook set."""
    monkeypatch.setenv("EBBWATCH_WEBHOOK_URL", OWN.address)
    return traffic
