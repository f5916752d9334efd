"""A chat service or a mailbox, reached through Apprise."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ebbwatch.live.notifications.chat_text import fitted, inert, without_markdown
from ebbwatch.live.notifications.receiver import Body, Failure

if TYPE_CHECKING:
    from apprise import NotifyBase, NotifyLogEntry

# Apprise gives a reply's status or error code only in its log. Nothing but the number is taken from there.
_CODE = re.compile(r"(?:error=|code=|failed: )(-?\d+)")
_SMTP_CODE = re.compile(r"""^Socket Exception: .*?\((\d{3}), b['"]""")
# WeCom, DingTalk (two) and Feishu say "too many messages" in a reply with status 200, and -1 is "system busy".
_BUSY = {45009, 130101, 410100, 11232, -1}
_SUBJECT_LENGTH = 150
# Apprise allows Teams 1,000 characters, far fewer than a card holds.
_LEAST_ROOM = 2000


@dataclass(frozen=True)
class Service:
    key: str
    name: str
    url: str = field(repr=False)

    def send(self, body: Body) -> Failure | None:
        import apprise

        # Its log can quote a URL, so it goes nowhere but into the result.
        log = logging.getLogger(apprise.LOGGER_NAME)
        log.propagate = False
        log.setLevel(logging.DEBUG)
        asset = apprise.AppriseAsset(
            app_id="ebbwatch", app_desc="ebbwatch", image_url_mask="", image_url_logo="", http_redirects=False
        )
        if (service := apprise.Apprise.instantiate(self.url, asset)) is None:
            return Failure("refused", "has a URL that Apprise cannot use")
        title, text = _worded_for(service, body["text"])
        with apprise.Apprise(service, asset).notify(text, title, body_format="text", log_level=logging.DEBUG) as result:
            return None if result else _failure(list(result.logs()))


def _worded_for(service: "NotifyBase", text: str) -> tuple[str, str]:
    """A title and a body. A chat shows the first line anyway, so only an e-mail has a title."""
    if service.secure_protocol == "mailtos":
        return text.splitlines()[0][:_SUBJECT_LENGTH], text
    plain = without_markdown(inert(text)) if service.secure_protocol == "discord" else inert(text)
    return "", fitted(plain, max(service.body_maxlen, _LEAST_ROOM))


def _failure(log: Sequence["NotifyLogEntry"]) -> Failure:
    warnings = [entry.message for entry in log if entry.level == "WARNING"]
    if any(entry.level == "INFO" and entry.message.startswith("Sent ") for entry in log):
        return Failure("partly", "took a message for only some of its addresses")
    if smtp := _last_code(_SMTP_CODE, [entry.message for entry in log]):
        return Failure("refused" if smtp >= 500 else "faulty", f"answered with SMTP code {smtp}")
    if (code := _last_code(_CODE, warnings)) is None:
        return Failure("unreachable", "could not be reached, or gave no answer that could be read")
    if 300 <= code < 600:
        return Failure.of_status(code)
    return Failure("busy" if code in _BUSY else "refused", f"answered with error {code}")


def _last_code(pattern: re.Pattern[str], lines: Sequence[str]) -> int | None:
    codes = [int(found[1]) for found in map(pattern.search, lines) if found]
    return codes[-1] if codes else None
