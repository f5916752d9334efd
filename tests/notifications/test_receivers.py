"""Each receiver against its stand-in, and the outbox that feeds them."""

import json
import logging
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from ebbwatch.live.notifications.delivery import deliver, given_up, trouble_in
from ebbwatch.live.notifications.outbox import message, queue
from ebbwatch.workspace.records import records_of
from tests.desk import Desk, on
from tests.notifications.stand_ins import CHATS, OWN

each_chat = pytest.mark.parametrize("chat", CHATS.values(), ids=CHATS)
WECOM, SLACK, DISCORD = CHATS["WeCom"], CHATS["Slack"], CHATS["Discord"]


@pytest.fixture
def records(desk):
    return records_of(desk.project)


@pytest.fixture
def notify(monkeypatch):
    return lambda *urls: monkeypatch.setenv("EBBWATCH_NOTIFY", " ".join(urls))


def tell(records, text="沪深300 fell", **options):
    """Queue a message and send what waits. The trouble, if any."""
    queue(records, message("s", "alert", text, text))
    return trouble_in(deliver(records, **options))


def mailbox(traffic, to="desk@example.org"):
    return f"mailto://ann:s3cret@127.0.0.1:{traffic.smtp_port}?from=ann@example.org&to={to}"


@each_chat
@pytest.mark.parametrize(
    ("variable", "form"), [("NOTIFY", "apprise_url"), ("NOTIFY", "address"), ("WEBHOOK_URL", "address")]
)
def test_a_chat_gets_its_own_form_once(records, traffic, monkeypatch, chat, variable, form):
    monkeypatch.setenv(f"EBBWATCH_{variable}", getattr(chat, form))
    assert [tell(records), tell(records)] == [None, None]
    assert traffic.texts(chat) == ["沪深300 fell"]
    assert "github" not in json.dumps(traffic.accepted), "no picture is fetched from elsewhere"


@each_chat
def test_a_refusal_is_reported_by_its_code_and_the_message_is_kept(records, traffic, notify, chat):
    notify(chat.apprise_url)
    traffic.replies[chat.host] = [chat.refused]
    status, body = chat.refused
    code = f"status {status}" if status != 200 else f"error {body.get('errcode') or body['code']}"
    assert f"answered with {code}. The message is kept" in tell(records)
    assert (tell(records), len(traffic.texts(chat)), traffic.waits) == (None, 1, [])


@each_chat
def test_a_busy_chat_is_waited_for(records, traffic, notify, monkeypatch, chat):
    # Apprise waits for Discord by itself.
    monkeypatch.setattr("time.sleep", traffic.waits.append)
    notify(chat.apprise_url)
    traffic.replies[chat.host] = [chat.busy]
    assert (tell(records), len(traffic.texts(chat))) == (None, 1)
    assert max(traffic.waits) >= 5


@each_chat
def test_no_secret_is_stored_logged_or_shown(desk, records, traffic, notify, monkeypatch, capfd, chat):
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(sys.stderr)])
    notify(chat.apprise_url, mailbox(traffic), "s3cret", "nosuch://s3cret")
    traffic.is_down = True
    said = [tell(records)]
    traffic.is_down, traffic.replies[chat.host] = False, [chat.refused]
    said.append(tell(records))
    assert "could not be reached" in said[0]
    assert "Receiver 4 of EBBWATCH_NOTIFY (nosuch) has a URL that Apprise cannot use" in said[1]
    assert "s3cret" not in "".join([*said, *capfd.readouterr()])
    assert not any(b"s3cret" in path.read_bytes() for path in desk.root.rglob("*") if path.is_file())


@each_chat
def test_a_title_mentions_nobody_and_links_nowhere(records, traffic, notify, chat):
    notify(chat.apprise_url)
    tell(records, '<!channel> @everyone <@U1> <at>Ann</at> <at user_id="all"></at> [pay](evil.test) **bold**')
    (text,) = traffic.texts(chat)
    assert not re.search(r"[@<>]|\]\(", text)
    if chat in (DISCORD, CHATS["Teams"]):
        assert r"\*\*bold\*\*" in text


@pytest.mark.parametrize(("chat", "most_bytes"), [(WECOM, 2048), (DISCORD, 2000)], ids=["WeCom", "Discord"])
def test_a_long_message_is_cut_to_one_that_fits(records, traffic, notify, chat, most_bytes):
    notify(chat.apprise_url)
    tell(records, "\n".join(["first", *["沪深300_a 的警报"] * 300]))
    (text,) = traffic.texts(chat)
    assert len(text.encode()) <= most_bytes
    assert re.fullmatch(r"first\n.*的警报\n\(Cut short.*", text, re.DOTALL)


def test_an_email_has_a_subject_and_the_text_as_it_is(records, traffic, notify):
    notify(mailbox(traffic))
    assert tell(records, "沪深300 <b>@all</b>\nBcc: x@example.org") is None
    (mail,) = traffic.mail
    assert (mail["Subject"], mail["To"], mail["Bcc"]) == ("沪深300 <b>@all</b>", "desk@example.org", None)
    assert mail.get_content_type() == "text/plain"
    assert mail.get_content().splitlines() == ["沪深300 <b>@all</b>", "Bcc: x@example.org"]


@pytest.mark.parametrize(
    ("command", "reply"), [("AUTH", "535 no"), ("RCPT", "550 no such user"), ("DATA", "451 later")]
)
def test_an_email_that_is_not_taken_is_kept(records, traffic, notify, command, reply):
    notify(mailbox(traffic))
    traffic.smtp_replies[command] = reply
    assert f"SMTP code {reply[:3]}. The message is kept" in tell(records)
    traffic.smtp_replies.clear()
    assert (tell(records), len(traffic.mail)) == (None, 1)


def test_one_bad_address_does_not_repeat_an_email_to_the_others(records, traffic, notify):
    notify(mailbox(traffic, "desk@example.org,gone@example.org"))
    traffic.smtp_replies["gone@"] = "550 no such user"
    assert "only some of its addresses" in tell(records)
    assert (tell(records), len(traffic.mail)) == (None, 1)


def test_the_webhook_is_waited_for_as_long_as_it_asks(records, hook):
    hook.replies[OWN.host] = [(429, "", ("Retry-After", "7")), (429, "", ("Retry-After", "3600"))]
    with on("2021-02-01", hour=9):
        assert "status 429" in tell(records)
        assert "pause" in tell(records, "another")
    assert (hook.waits, len(hook.requests[OWN.host])) == ([7], 2)
    with on("2021-02-01", hour=11):
        assert trouble_in(deliver(records)) is None
    assert hook.texts() == ["沪深300 fell", "another"]


@pytest.mark.parametrize("reply", [(200, {"errcode": 93000}), (302, "", ("Location", "/s3cret")), (413, "")])
def test_a_message_that_is_refused_on_three_days_is_given_up_and_blocks_no_other(records, hook, reply):
    queue(records, message("s", "alert", 1, "never taken"))
    for day in (1, 1, 2, 3):
        hook.replies[OWN.host] = [reply]
        with on(f"2021-02-0{day}"):
            trouble = tell(records, f"day {day}")
        assert ("is given up" in trouble) == (day == 3)
    with on("2021-02-04"):
        assert (trouble_in(deliver(records)), given_up(records)) == (None, [trouble])
    assert hook.texts() == ["day 1", "day 2", "day 3"]


def test_the_sensor_neither_sleeps_nor_repeats_what_was_refused_today(records, hook):
    hook.replies[OWN.host] = [OWN.refused, OWN.busy]
    with on("2021-02-01"):
        tell(records)
        assert "status 429" in tell(records, "another", patient=False)
    assert (len(hook.requests[OWN.host]), hook.waits) == (2, [])


def test_a_message_outlasts_an_outage_of_30_days_and_no_longer(records, hook):
    hook.is_down = True
    with on("2021-02-01"):
        tell(records, "old")
    with on("2021-03-02"):
        assert "given up" not in tell(records, "new")
    with on("2021-03-04"):
        assert "message of 2021-02-01 about s is given up" in trouble_in(deliver(records))
        hook.is_down = False
        deliver(records)
    assert hook.texts() == ["new"]


def test_one_receivers_failure_neither_blocks_nor_repeats_for_the_others(records, hook, notify):
    notify(WECOM.apprise_url, SLACK.apprise_url)
    hook.replies[WECOM.host] = [(503, "")] * 3
    assert "Receiver 1 of EBBWATCH_NOTIFY (wecombot) answered with status 503" in tell(records, "one")
    tell(records, "two")
    assert (hook.texts(), hook.texts(WECOM), hook.texts(SLACK)) == (["one", "two"], [], ["one", "two"])
    deliver(records)
    assert hook.texts() == hook.texts(WECOM) == hook.texts(SLACK) == ["one", "two"]


def test_a_new_receiver_gets_no_old_message_and_a_corrected_one_gets_what_waited(records, traffic, notify):
    notify("wecombot://mistyped")
    tell(records, "old")
    notify(SLACK.apprise_url, WECOM.apprise_url)
    tell(records, "new")
    assert (traffic.texts(SLACK), traffic.texts(WECOM)) == (["new"], ["old", "new"])


@pytest.mark.parametrize("was_delivered", [False, True])
def test_a_message_of_format_1_goes_to_the_webhook_alone_if_it_was_waiting(tmp_path, hook, notify, was_delivered):
    desk = Desk(shutil.copytree(Path(__file__).parents[1] / "records/formats/1", tmp_path / "old"))
    with closing(sqlite3.connect(desk.project.records_file)) as old, old:
        old.execute("DELETE FROM deliveries")
        if was_delivered:
            old.execute("INSERT INTO deliveries (message) SELECT id FROM messages")
    notify(SLACK.apprise_url)
    assert [desk.say("notify").status for _ in range(2)] == [0, 0]
    assert (len(hook.events("stale_data")), hook.texts(SLACK)) == (0 if was_delivered else 1, [])


def test_a_test_message_gives_a_result_for_each_receiver(desk, hook, notify):
    notify(WECOM.apprise_url, mailbox(hook))
    hook.replies[WECOM.host] = [WECOM.refused]
    reply = desk.say("notify", "--test", "--json")
    assert [json.loads(line)["sent"] for line in reply.out.splitlines()] == [1, 0, 1]
    assert (reply.status, reply.err) == (1, "Receiver 1 of EBBWATCH_NOTIFY (wecombot) answered with error 93000.\n")
    assert (len(hook.events("test")), len(hook.mail), desk.project.records_file.exists()) == (1, 1, False)


def test_a_mistyped_url_is_not_echoed(desk, notify):
    notify("nosuch://s3cret")
    command = [sys.executable, "-m", "pipelines", "notify", "--test", "--project", desk.root]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stderr == "Receiver 1 of EBBWATCH_NOTIFY (nosuch) has a URL that Apprise cannot use.\n"


def test_a_test_message_needs_a_receiver(desk):
    reply = desk.say("notify", "--test")
    assert (reply.status, "EBBWATCH_NOTIFY" in reply.err) == (2, True)


def test_apprise_is_not_imported_until_a_message_is_sent(notify):
    notify(WECOM.apprise_url)
    code = "import sys, pipelines.notifying as it; assert it.receivers(); sys.exit('apprise' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
