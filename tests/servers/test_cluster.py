"""PostgreSQL, Redis and two Celery workers on loopback. `.ci/run` starts the two servers."""

import os
import subprocess
import sys
from contextlib import ExitStack
from uuid import uuid4

import pytest
import sqlalchemy as sa
import tomlkit

from ebbwatch.records import schema
from ebbwatch.records.connections import rows
from tests.desk import make_bars
from tests.servers.loopback import running

DATABASE, BROKER = os.environ.get("EBBWATCH_TEST_DATABASE"), os.environ.get("EBBWATCH_TEST_BROKER")
pytestmark = pytest.mark.skipif(
    not (DATABASE and BROKER), reason="needs PostgreSQL and Redis at EBBWATCH_TEST_DATABASE and EBBWATCH_TEST_BROKER"
)
EBBWATCH = [sys.executable, "-m", "pipelines"]


def test_a_cluster_gives_the_same_results_stops_bad_data_and_opens_a_test_once(opened, tmp_path):
    alone = opened.copy(tmp_path / "alone")
    name = f"ebbwatch_{uuid4().hex}"
    server = sa.create_engine(f"{DATABASE}/postgres".replace("://", "+psycopg2://"), isolation_level="AUTOCOMMIT")
    with server.connect() as connection:
        connection.exec_driver_sql(f"create database {name}")
    (opened.root / "cluster.toml").write_text(tomlkit.dumps({"database": f"{DATABASE}/{name}", "broker": BROKER}))
    for desk in (alone, opened):
        desk.bars(make_bars("2021-06-30", seed=1), "other.csv")
        desk.study("a", data={"path": "other.csv"})

    assert opened.results().test.summary() == alone.results().test.summary(), "the records move with the project"
    logs = [tmp_path / f"worker{number}.log" for number in (1, 2)]
    with ExitStack() as workers:
        for log in logs:
            workers.enter_context(running([*EBBWATCH, "worker", "--processes", 1, "--project", opened.root], log))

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
