"""Exchanges are worked out once in a project. These tests go round the process's own memory of them."""

import exchange_calendars
import pytest

from ebbwatch import exchanges
from ebbwatch.exchanges import exchange, keep_exchanges


def test_reading_a_study_uses_the_exchanges_that_are_stored_and_stores_none(desk, monkeypatch):
    keep_exchanges(desk.project.cache)
    exchange.__wrapped__("XSHG")
    desk.state()
    exchange.__wrapped__("XSES")
    assert [path.name[:4] for path in desk.project.cache.glob("calendars/*")] == ["XSHG"]

    keep_exchanges(desk.root / "another project")
    monkeypatch.setattr(exchanges, "_work_out", lambda name: pytest.fail(f"{name} was worked out again"))
    desk.state()
    stored, own = exchange.__wrapped__("XSHG"), exchange_calendars.get_calendar("XSHG", "2024-01-01", "2024-12-31")
    assert (stored.zone, stored.closes["2024"].tolist()) == ("Asia/Shanghai", own.closes.tolist())


def test_init_stores_the_exchanges_that_it_works_out(desk):
    desk.state()
    desk.ok("init", "new", "--data", "bars.csv", "--label", "return", "--calendar", "XSHG")
    exchange.__wrapped__("XSHG")
    assert list(desk.project.cache.glob("calendars/XSHG-*"))


@pytest.mark.parametrize("calendar", ["XNYS", "XSHG"])
def test_a_calendar_is_the_same_when_kept_on_disk_and_is_mended_if_damaged(tmp_path, monkeypatch, calendar):
    keep_exchanges(tmp_path)
    afresh = exchange.__wrapped__
    made = afresh(calendar)
    (file,) = tmp_path.glob("calendars/*")
    file.write_bytes(file.read_bytes()[:999])
    mended = afresh(calendar)
    monkeypatch.setattr(exchanges, "_work_out", None)
    expected = exchange_calendars.get_calendar(calendar).closes["2020":"2024"]
    for known in (made, mended, afresh(calendar)):
        assert known.closes["2020":"2024"].tolist() == expected.tolist()
        assert known.ends == (calendar == "XSHG")
