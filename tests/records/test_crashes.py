"""Real processes that are killed, doubled or short of disk while they write the records."""

import itertools
import multiprocessing
import os
import shutil
import sqlite3
import time
from contextlib import closing
from unittest import mock

import pytest
import sqlalchemy as sa

from ebbwatch.errors import DataError, GateRefusal
from ebbwatch.live import opening
from ebbwatch.live.forecasts import refresh
from ebbwatch.records.gate import Gate
from tests.desk import Desk, make_bars
from tests.records.test_formats import FORMATS

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="needs a fork server and resource limits"),
]
KILLED = 9


def start(target, *arguments):
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["ebbwatch.live.forecasts", "ebbwatch.models.classical", "tests.desk", "pytest"])
    process = processes.Process(target=target, args=arguments)
    process.start()
    return process


def finish(process):
    process.join(120)
    return process.exitcode


def die_at(step, root, work):
    """Do the work, but stop dead just before that write or commit."""
    steps = itertools.count()

    def count(connection, cursor=None, statement="INSERT", *_):
        if statement.startswith("INSERT") and next(steps) == step:
            os._exit(KILLED)

    sa.event.listen(sa.Engine, "before_cursor_execute", count)
    sa.event.listen(sa.Engine, "commit", count)
    work(root)


def open_test(root, pause=0):
    state, score = Desk(root).state(), opening.score_test

    def marked(*arguments):
        with (root / "scored").open("a") as marks:
            marks.write("x")
        time.sleep(pause)
        return score(*arguments)

    with mock.patch.object(opening, "score_test", marked):
        return opening.open_test(state.gate, state.store)


def refresh_log(root):
    state = Desk(root).state()
    return refresh(state.gate, state.store, state.test, state.output("latest_rows"))


def test_two_openings_at_once_score_once(sealed):
    both = [start(open_test, sealed.root, 1) for _ in range(2)]
    assert [finish(process) for process in both] == [0, 0]
    assert (sealed.root / "scored").read_text() == "x"


def test_after_a_kill_at_any_step_the_recipe_finishes_and_no_other_gets_a_clean_test(sealed, tmp_path):
    sealed.study("rival", alert={"threshold": 0.3})
    expected = open_test(sealed.copy(tmp_path / "whole").root).scores
    for step in itertools.count():
        desk = sealed.copy(tmp_path / str(step))
        ending = finish(start(die_at, step, desk.root, open_test))
        rival = Gate(desk.state().records, desk.load("rival"), desk.state().gate.fingerprints)
        if (desk.root / "scored").exists():
            assert rival.obstacle(desk.state().splits)
        assert open_test(desk.root).scores == expected
        with pytest.raises(GateRefusal):
            rival.open(desk.state().splits, None, "hash", None)
        if ending != KILLED:
            break
    assert (ending, step >= 5) == (0, True)


def test_a_killed_or_doubled_refresh_leaves_each_month_once(sealed, tmp_path):
    sealed.bars(make_bars("2021-02-26"))
    sealed.ok("refresh", "s")
    open_test(sealed.root)
    for step in itertools.count():
        desk = sealed.copy(tmp_path / str(step))
        ending = finish(start(die_at, step, desk.root, refresh_log))
        assert [finish(each) for each in [start(refresh_log, desk.root) for _ in range(2)]] == [0, 0]
        log = [(each["month"], each["outcome"] is None) for each in desk.results().forecasts]
        assert log == [("2021-01", False), ("2021-02", False), ("2021-03", True)]
        if ending != KILLED:
            break
    assert (ending, step >= 5) == (0, True)


def open_on_a_full_disk(root):
    import resource

    size = Desk(root).project.records_file.stat().st_size
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    with pytest.raises(DataError, match="disk is full"):
        open_test(root)


def test_a_full_disk_loses_no_record(sealed):
    before = sealed.state().gate.entries()
    assert finish(start(open_on_a_full_disk, sealed.root)) == 0
    assert sealed.state().gate.entries() == before
    assert open_test(sealed.root).reuse is None


def test_records_from_a_later_release_or_damaged_ones_are_refused_and_left_alone(sealed):
    with closing(sqlite3.connect(sealed.project.records_file)) as records, records:
        records.execute("update schema set version = 99")
    assert "Upgrade ebbwatch" in sealed.say("status").err
    sealed.project.records_file.write_bytes(b"not a database" * 100)
    reply = sealed.say("run", "s", "--open-test")
    assert (reply.status, sealed.project.records_file.read_bytes()) == (1, b"not a database" * 100)
    assert "restore a backup" in reply.err


def migrate(root):
    with Desk(root).state().records.transaction():
        pass


def die_in_migration(step, root):
    """Stop dead just before that statement on a file, counting only those that change one."""
    steps = itertools.count()

    def count(connection, cursor=None, statement="COMMIT", *_):
        changes = connection.engine.url.database and not statement.lstrip().startswith(("SELECT", "PRAGMA"))
        if changes and next(steps) == step:
            os._exit(KILLED)

    sa.event.listen(sa.Engine, "before_cursor_execute", count)
    sa.event.listen(sa.Engine, "commit", count)
    migrate(root)


def answers(desk):
    return [
        (each.test.summary(), each.forecasts, each.ledger) for each in map(desk.results, ("s", "challenger", "firms"))
    ]


def format_of(desk):
    with closing(sqlite3.connect(desk.project.records_file)) as records:
        return records.execute("select version from schema").fetchone()[0]


def test_a_kill_at_any_point_of_the_migration_loses_nothing(tmp_path):
    expected, formats = answers(Desk(FORMATS / "1")), []
    for step in itertools.count(0, 7):
        desk = Desk(shutil.copytree(FORMATS / "1", tmp_path / str(step)))
        ending = finish(start(die_in_migration, step, desk.root))
        formats.append(format_of(desk))
        migrate(desk.root)
        assert (format_of(desk), answers(desk)) == (2, expected)
        if ending != KILLED:
            break
    assert (ending, formats.count(1) > 5, formats.count(2) > 1) == (0, True, True)


def migrate_on_a_full_disk(root, room):
    import resource

    size = int(Desk(root).project.records_file.stat().st_size * room)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    with pytest.raises(DataError, match="disk is full"):
        migrate(root)


@pytest.mark.parametrize("room", [0.5, 1.1], ids=["for the backup", "for the new tables"])
def test_nor_does_a_full_disk(tmp_path, room):
    desk = Desk(shutil.copytree(FORMATS / "1", tmp_path / "project"))
    assert finish(start(migrate_on_a_full_disk, desk.root, room)) == 0
    assert (format_of(desk), answers(desk)) == (1, answers(Desk(FORMATS / "1")))
