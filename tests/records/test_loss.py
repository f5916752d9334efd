"""Records that are lost or damaged are an error, and the error's remedy works."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.desk import make_bars

PAGE = 4096


def dump(path):
    with closing(sqlite3.connect(path)) as records:
        return sorted(line for line in records.iterdump() if line.startswith("INSERT"))


def copies(desk):
    return sorted((desk.root / "records/backups").iterdir())


@pytest.mark.slow
def test_the_last_three_states_are_kept_and_the_newest_is_the_records(opened):
    for end in ("2021-01-29", "2021-02-26"):
        opened.bars(make_bars(end))
        opened.ok("refresh", "s")
        assert len(copies(opened)) == 3
        assert dump(copies(opened)[-1]) == dump(opened.project.records_file)
    kept = {path: path.read_bytes() for path in copies(opened)}
    opened.ok("refresh", "s")
    assert {path: path.read_bytes() for path in copies(opened)} == kept, "nothing changed, so no copy is pushed out"


@pytest.mark.parametrize("serial", ["emptied", None, "text", 10**6])
def test_a_damaged_copy_is_replaced(opened, serial):
    for path in copies(opened):
        if serial == "emptied":
            path.write_bytes(b"")
        else:
            with closing(sqlite3.connect(path)) as copy, copy:
                copy.execute("UPDATE schema SET serial = ?", [serial])
    opened.ok("refresh", "s")
    assert dump(copies(opened)[-1]) == dump(opened.project.records_file)


LOSSES = {
    "emptied": lambda desk: desk.project.records_file.write_bytes(b""),
    "deleted": lambda desk: desk.project.records_file.unlink(),
    "overwritten": lambda desk: desk.project.records_file.write_bytes(b"not a database" * 100),
    "put back to an earlier state": lambda desk: shutil.copy(copies(desk)[0], desk.project.records_file),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_no_other_recipe_opens_clean_on_lost_records_and_the_named_copy_restores_them(opened, loss):
    before = opened.ok("status", "s")
    LOSSES[loss](opened)
    shutil.rmtree(opened.project.cache / "locks"), (opened.project.cache / "had-records").unlink()
    opened.study("another", alert={"threshold": 0.1})
    replies = [opened.say("run", "another", "--open-test"), opened.say("status", "s")]
    assert [reply.status for reply in replies] == [1, 1]

    shutil.copy(*re.search(r"copy (.+\.db) to (.+\.db)", replies[0].err).groups())
    assert opened.ok("status", "s") == before
    assert opened.say("run", "another", "--open-test").status == 3


def test_so_it_is_when_the_whole_folder_has_gone(opened):
    shutil.rmtree(opened.root / "records")
    reply = opened.say("run", "s", "--open-test")
    assert (reply.status, "are missing" in reply.err, "your own backup" in reply.err) == (1, True, True)


@pytest.mark.slow
def test_a_zeroed_page_is_refused_plainly_or_changes_nothing(opened):
    opened.ok("refresh", "s")
    expected, whole = opened.ok("status", "s"), opened.project.records_file.read_bytes()
    refused = 0
    for start in range(0, len(whole), PAGE):
        opened.project.records_file.write_bytes(whole[:start] + bytes(PAGE) + whole[start + PAGE :])
        reply = opened.say("status", "s", "--json")
        refused += reply.status
        assert "records-0" in reply.err if reply.status else reply.json == expected
    assert refused > 10
