"""What calls for a message, and what it says."""

import shutil

import dagster as dg
import pytest

from ebbwatch.errors import DataError
from ebbwatch.live.holds import Hold
from ebbwatch.live.notifications.announcements import announce_holds, announce_stale_data
from ebbwatch.live.notifications.delivery import deliver
from ebbwatch.live.notifications.digest import announce_digest
from pipelines import notifying, outcome
from pipelines.messages import message_sensors
from tests.desk import make_bars, on
from tests.notifications.stand_ins import CHATS
from tests.risk.markets import NAMES, market, new_desk, study, write_markets

pytestmark = pytest.mark.slow


def test_an_alert_gives_the_event_its_chance_the_usual_chance_and_the_verdict(desk, hook):
    desk.study(title="沪深300", alert={"threshold": 0.0})
    with on("2020-12-31", hour=23):
        desk.ok("run", "s", "--open-test")
    with on("2021-01-01"):
        (forecast,) = desk.ok("refresh", "s")["forecasts"]
    (alert,) = hook.events("alert")
    assert alert.items() >= forecast.items()
    assert alert["text"].splitlines()[:2] == [
        f"沪深300: {'' if forecast['live'] else 'backfilled '}alert for 2021-01, with a probability of "
        f"{forecast['probability']:.0%} against a base rate of {forecast['base_rate']:.0%}.",
        "The question: Will the index fall next month?",
    ]
    assert "No evidence of skill" in alert["text"]


def test_a_calm_month_has_one_digest_which_waits_for_the_forecast(desk, hook):
    desk.study(alert={"threshold": 1.0})
    with on("2020-12-31", hour=23):
        desk.ok("run", "s", "--open-test")
    desk.study("idea", sample={"end": "2018-12-31"}, split={"test_start": "2018-01-01"})
    for day in ("2021-01-04", "2021-01-05"):
        with on(day):
            desk.ok("refresh", "s")
    assert [sent["event"] for sent in hook.accepted["hook.test"]] == ["digest"]
    first, idea, own = hook.texts()[0].splitlines()
    assert first == "my 项目, the digest for 2021-01: 0 in alert, 0 in need of action, 2 in all."
    assert idea.startswith("• idea: draft.")
    assert own.startswith("• s: current. Will the index fall next month? 2021-01: no alert, probability")

    tick = message_sensors(desk.project)[0]
    desk.bars(make_bars("2021-01-29"))
    with on("2021-02-01"):
        tick(dg.build_sensor_context())
        assert len(hook.events("digest")) == 1
        desk.refresh()
        tick(dg.build_sensor_context())
    with on("2021-04-01"):
        tick(dg.build_sensor_context())
    _, february, april = hook.events("digest")
    assert "2021-02: no alert" in february["text"]
    assert april["studies"][0] == {"study": "s", "state": "stale", "alert": False}
    assert "probability" not in april["text"], "an old forecast is not quoted"


@pytest.fixture(scope="module")
def _markets(tmp_path_factory):
    desk = new_desk(tmp_path_factory.mktemp("markets"))
    with on("2019-12-31", hour=23):
        desk.ok("run", "s", "--open-test")
    return desk


@pytest.fixture
def markets(_markets, tmp_path):
    return _markets.copy(tmp_path / "markets")


def test_many_markets_share_one_alert_and_a_late_one_is_told_alone(markets, hook):
    study(markets, alert={"drawdown": 0.01})
    write_markets(markets, "2020-01-31", "ac")
    write_markets(markets, "2020-01-20", "b")
    with on("2020-02-03"):
        markets.ok("refresh", "s")
        write_markets(markets, "2020-02-03")
    with on("2020-02-04"):
        markets.ok("refresh", "s")
    together, late = hook.events("alert")
    assert [each["market"] for each in together["markets"]] == ["a", "b", "c"]
    assert together["text"].count("of a drawdown over 1% (usually ") == 3
    assert [(each["market"], each["month"]) for each in late["markets"]] == [("b", "2020-02")]
    assert hook.events("reading_alert") == []
    assert "3 of 3 markets in alert" in hook.events("digest")[0]["text"]


def test_a_reading_is_told_when_it_crosses_into_alert_and_not_each_day(markets, hook):
    study(markets, alert={"drawdown": 0.10})

    def told_after(day, *, crash):
        write_markets(markets, day, NAMES)
        bars = market("a", day)
        if crash:
            for first, factor in [("06", 0.92), ("07", 1.06), ("08", 0.92), ("09", 1.05), ("10", 0.91)]:
                bars.loc[f"2020-01-{first}" :, ["high", "low", "close"]] *= factor
        markets.bars(bars, "a.csv")
        with on(day, hour=23):
            markets.ok("refresh", "s")
        return len(hook.events("reading_alert"))

    days = [("2020-01-10", True), ("2020-01-13", True), ("2020-01-14", False), ("2020-01-15", True)]
    assert [told_after(day, crash=crash) for day, crash in days] == [1, 1, 1, 2]
    first = hook.events("reading_alert")[0]
    assert (first["market"], first["as_of"]) == ("a", "2020-01-10")
    for words in ("a is down", "has already happened", f"{first['drawdown_probability']:.0%}", "usually", "skill"):
        assert words in first["text"].lower()


def stale_data_on(desk, day, **last_bars):
    """Announce it from the files, as a refresh does."""
    for name in NAMES:
        write_markets(desk, last_bars.get(name, day), name)
    with on(day, hour=23):
        announce_stale_data(desk.state(), desk.state().history_in_files)
        deliver(desk.state().records)


def test_a_stale_market_is_told_once_while_the_others_go_on(markets, hook):
    stale_data_on(markets, "2020-02-04", b="2020-01-10")
    stale_data_on(markets, "2020-02-05", b="2020-01-10")
    stale_data_on(markets, "2020-03-04", b="2020-01-10", c="2020-02-05")
    first, second = hook.events("stale_data")
    assert (first["market"], second["market"]) == ("b", "c")
    assert "b. The data are stale: the last bar is from 2020-01-10" in first["text"]


def test_a_hold_is_told_again_for_a_new_cause_and_in_a_new_month(markets, hook):
    def told(day, cause):
        with on(day):
            announce_holds(markets.state(), [Hold("2020-02", cause, needs_a_person=True, market="a")])
            deliver(markets.state().records)
        return len(hook.events("held"))

    days = [("2020-01-06", "No file."), ("2020-01-07", "No file."), ("2020-01-20", "A bad close.")]
    assert [told(*each) for each in [*days, ("2020-02-01", "No file.")]] == [1, 1, 2, 3]


def test_one_stale_market_neither_hurries_the_digest_nor_hides_the_others_alerts(markets, hook):
    study(markets, alert={"drawdown": 0.01})
    write_markets(markets, "2020-01-31", "ac")
    with on("2020-02-01"):
        assert not announce_digest(markets.project), "the forecasts of a and c are awaited"
        markets.refresh()
        assert announce_digest(markets.project)
        deliver(markets.state().records)
    (digest,) = hook.events("digest")
    assert digest["studies"] == [{"study": "s", "state": "stale", "alert": True}]
    assert "b (2019-12-31)" in digest["text"]
    assert "2020-01" not in digest["text"], "the old forecast of b is not quoted"


def test_markets_that_cannot_be_downloaded_share_one_message(markets, hook, monkeypatch):
    def fail(step, market):
        if market.path != "a.csv":
            raise DataError("It answered with status 404.")

    monkeypatch.setattr("assets.risk.download_if_due", fail)
    with on("2020-01-02"):
        markets.ok("refresh", "s")
    (failed,) = hook.events("run_failed")
    assert failed["text"] == "s: b, c could not be updated. It answered with status 404."


def test_a_chats_refusal_is_a_warning_of_the_refresh_and_its_url_is_kept_nowhere(opened, traffic, monkeypatch):
    feishu = CHATS["Feishu"]
    monkeypatch.setenv("EBBWATCH_WEBHOOK_URL", feishu.address)
    traffic.replies[feishu.host] = [feishu.refused]
    with on("2021-03-01"):
        reply = opened.say("refresh", "s", "--json")
    assert "The webhook (Feishu) answered with error 19001" in reply.json["warnings"][-1]
    kept = [path.read_bytes() for path in opened.root.rglob("*") if path.is_file()]
    assert not any(b"s3cret" in text for text in [*kept, reply.out.encode(), reply.err.encode()])


def test_a_refusal_is_announced_only_if_it_stops_an_unattended_refresh(opened, hook, monkeypatch):
    opened.study(features={"use": ["monthly_return"]})
    assert opened.say("run", "s", "--open-test").status == 3
    with monkeypatch.context() as terminal:
        for module in (outcome, notifying):
            terminal.setattr(module, "at_keyboard", lambda: True)
        assert opened.say("refresh", "s").status == 3
    assert hook.events("run_failed") == []
    assert opened.say("refresh", "s").status == 3
    assert len(hook.events("run_failed")) == 1


def test_a_crash_outside_any_step_is_announced(opened, hook, monkeypatch):
    def run_out_of_memory(*_, **__):
        raise MemoryError

    monkeypatch.setattr(dg, "execute_job", run_out_of_memory)
    with pytest.raises(MemoryError):
        opened.say("refresh")
    assert "MemoryError" in hook.events("run_failed")[0]["text"]


def test_a_refresh_that_was_killed_is_announced_by_the_next_and_a_running_one_is_not(desk, hook):
    with on("2021-02-01"), notifying.refreshing(desk.project), notifying.refreshing(desk.project):
        # What a kill leaves behind: the marks, with nobody holding their locks.
        mark = next(desk.project.cache.glob("refreshing/*.running"))
        left = mark.read_bytes()
    assert hook.texts() == []
    mark.write_bytes(left)
    for _ in range(2):
        with notifying.refreshing(desk.project):
            assert len(hook.texts()) == 1
    assert "began at 2021-02-01 09:00 UTC was killed" in hook.texts()[0]


@pytest.mark.parametrize(("lost", "words"), [("records", "are missing"), ("studies", "has no study")])
def test_a_loss_that_leaves_nowhere_to_keep_the_message_is_announced(opened, hook, lost, words):
    shutil.rmtree(opened.root / lost)
    assert opened.say("refresh").status > 0
    assert words in hook.events("run_failed")[0]["text"]
    assert not (opened.root / lost).exists()
