"""PostgreSQL, Redis and two Celery workers on loopback. `.ci/run` starts the two servers."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from uuid import uuid4

import pytest
import sqlalchemy as sa
import tomlkit

from ebbwatch.records import schema
from ebbwatch.records.connections import connect, rows, url_of
from ebbwatch.records.migrations import _copy_as_found
from tests.desk import Desk, make_bars
from tests.records.test_formats import FORMATS
from tests.servers.loopback import free_port, running, wait_for

DATABASE, BROKER = os.environ.get("EBBWATCH_TEST_DATABASE"), os.environ.get("EBBWATCH_TEST_BROKER")
pytestmark = pytest.mark.skipif(
    not (DATABASE and BROKER), reason="needs PostgreSQL and Redis at EBBWATCH_TEST_DATABASE and EBBWATCH_TEST_BROKER"
)
EBBWATCH = [sys.executable, "-m", "pipelines"]


def join_cluster(desk, broker=BROKER):
    name = f"ebbwatch_{uuid4().hex}"
    server = sa.create_engine(f"{DATABASE}/postgres".replace("://", "+psycopg2://"), isolation_level="AUTOCOMMIT")
    with server.connect() as connection:
        connection.exec_driver_sql(f"create database {name}")
    (desk.root / "cluster.toml").write_text(tomlkit.dumps({"database": f"{DATABASE}/{name}", "broker": broker}))


def worker(desk, log):
    return running([*EBBWATCH, "worker", "--processes", 1, "--project", desk.root], log)


def test_a_cluster_gives_the_same_results_stops_bad_data_and_opens_a_test_once(opened, tmp_path):
    alone = opened.copy(tmp_path / "alone")
    join_cluster(opened)
    for desk in (alone, opened):
        desk.bars(make_bars("2021-06-30", seed=1), "other.csv")
        desk.study("a", data={"path": "other.csv"})

    assert opened.results().test.summary() == alone.results().test.summary(), "the records move with the project"
    logs = [tmp_path / f"worker{number}.log" for number in (1, 2)]
    with ExitStack() as workers:
        for log in logs:
            workers.enter_context(worker(opened, log))

        opened.study("b", data={"path": "other.csv"}, alert={"threshold": 0.4})
        for study in "ab":
            assert opened.ok("run", study)["validation"]["brier"] == alone.ok("run", "a")["validation"]["brier"]
        both = [subprocess.Popen([*EBBWATCH, "run", study, "--open-test", "--project", opened.root]) for study in "ab"]
        endings = dict(zip("ab", (process.wait(600) for process in both), strict=True))
        assert sorted(endings.values()) == [0, 3]
        with opened.state().records.connection() as records:
            assert (records.dialect.name, len(rows(records, schema.results))) == ("postgresql", 2)

        winner = min(endings, key=endings.get)
        alone.project.study_file("a").write_text(opened.load(winner).text)
        expected = alone.ok("run", "a", "--open-test")["test"]
        assert opened.results(winner).test.summary() | {"opened_at": None} == expected | {"opened_at": None}
        here, there = alone.ok("refresh", "a")["forecasts"], opened.ok("refresh", winner)["forecasts"]
        assert [each["probability"] for each in there] == [each["probability"] for each in here]

        opened.bars(
            make_bars(seed=2).assign(close=lambda bars: bars["close"].mask(bars.index == "2012-02-02", 0)), "bad.csv"
        )
        opened.study("bad", data={"path": "bad.csv"})
        reply = opened.say("run", "bad")
        assert (reply.status, opened.stored("bad")) == (1, set())
        assert "2012-02-02" in reply.err
    assert all("succeeded" in log.read_text() for log in logs)

    log = opened.results(winner).forecasts
    (opened.root / "cluster.toml").unlink()
    reply = opened.say("run", "a", "--open-test")
    assert (reply.status, "put its cluster.toml back" in reply.err) == (1, True)
    shutil.copy(*re.search(r"copy (.+\.db) to (.+\.db)", reply.err).groups())
    assert opened.results(winner).forecasts == log


def test_a_cluster_of_format_1_is_migrated_with_the_file_that_it_left_behind(tmp_path):
    desk = Desk(shutil.copytree(FORMATS / "1_sealed", tmp_path / "project"))
    desk.bars(make_bars("2021-03-31"))
    log = desk.results("tested").forecasts
    join_cluster(desk)
    with connect(url_of(desk.project.records_file)) as file, connect(desk.state("tested").records.server) as server:
        _copy_as_found(file, server)
        server.commit()

    assert desk.results("tested").forecasts == log
    assert desk.refresh("tested").issued == 1
    with desk.state("tested").records.connection() as records:
        assert (records.dialect.name, len(rows(records, schema.forecasts))) == ("postgresql", 7)
        assert not any("hunter2" in row.text for row in rows(records, schema.openings))
    assert not [path for path in (desk.root / "records").rglob("*.db") if b"hunter2" in path.read_bytes()]


@pytest.fixture
def secure_broker(tmp_path, monkeypatch):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate, *subject]
    subprocess.run(make, check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    tls = ["--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    with running(["redis-server", "--bind", "127.0.0.1", "--port", 0, "--save", "", *tls], tmp_path / "redis.log"):
        yield f"rediss://127.0.0.1:{port}/0"


def test_over_tls_a_lost_worker_fails_the_run_with_that_cause(desk, tmp_path, secure_broker, monkeypatch):
    from pipelines import cluster

    monkeypatch.setattr(cluster, "ROUND_SECONDS", 2)
    monkeypatch.setattr(cluster, "ROUNDS", 3)
    join_cluster(desk, secure_broker)
    assert "No worker answers" in desk.say("check", "s").err

    desk.code(
        "import os, signal\n"
        "def fatal(bars):\n"
        "    for process in (os.getppid(), os.getpid()):\n"
        "        os.kill(process, signal.SIGKILL)\n"
    )
    desk.study("fatal", features={"use": ["mine:fatal"]})
    logs = [tmp_path / f"worker{number}.log" for number in (1, 2)]
    with worker(desk, logs[0]), worker(desk, logs[1]):
        wait_for(lambda: all("ready." in log.read_text() for log in logs))
        reply = desk.say("check", "fatal")
        assert (reply.status, "has gone" in reply.err, "Traceback" in reply.err) == (1, True, False)
        assert desk.ok("check", "s")["passed"]
