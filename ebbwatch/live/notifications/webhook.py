"""A receiver of ebbwatch's own JSON."""

from contextlib import suppress
from dataclasses import dataclass, field

import requests

from ebbwatch.live.notifications.receiver import Body, Failure

_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class Webhook:
    key: str
    name: str
    url: str = field(repr=False)

    def send(self, body: Body) -> Failure | None:
        try:
            # A redirect would turn the POST into a GET, and lose the message.
            reply = requests.post(self.url, json=body, timeout=_TIMEOUT_SECONDS, allow_redirects=False)
        except (requests.RequestException, ValueError) as error:
            # The URL is a secret, and the exception's text contains it.
            return Failure("unreachable", f"could not be reached ({type(error).__name__})")
        if not 200 <= reply.status_code < 300:
            return Failure.of_status(reply.status_code, _retry_after(reply))
        if code := _error_code(reply):
            return Failure("refused", f"answered with error {code}")
        return None


def _retry_after(reply: requests.Response) -> float | None:
    seconds = reply.headers.get("Retry-After", "")
    return float(seconds) if seconds.isdecimal() else None


def _error_code(reply: requests.Response) -> int | None:
    """A relay to WeCom or DingTalk passes on their `errcode`, which comes with status 200."""
    with suppress(ValueError, TypeError, KeyError):
        return int(reply.json()["errcode"])
    return None
