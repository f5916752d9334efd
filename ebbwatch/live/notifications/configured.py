"""The receivers that the environment names. Their URLs are secrets, and stay in memory."""

import os
import re

from ebbwatch.files import digest
from ebbwatch.live.notifications.receiver import Receiver
from ebbwatch.live.notifications.services import Service
from ebbwatch.live.notifications.webhook import Webhook
from ebbwatch.records.schema import WEBHOOK

WEBHOOK_VARIABLE = "EBBWATCH_WEBHOOK_URL"
NOTIFY_VARIABLE = "EBBWATCH_NOTIFY"

_AS_IT_IS = r"\g<0>"
# The address that each chat service gives out, and the same as Apprise takes it.
_CHAT_ADDRESSES = {
    "WeCom": (r"qyapi\.weixin\.qq\.com/cgi-bin/webhook/send.*", _AS_IT_IS),
    "DingTalk": (r"oapi\.dingtalk\.com/robot/send\?access_token=(\w+).*", r"dingtalk://\1"),
    "Feishu": (r"open\.feishu\.cn/open-apis/bot/v2/hook/([\w-]+)/?", r"feishu://\1"),
    "Lark": (r"open\.larksuite\.com/open-apis/bot/v2/hook/([\w-]+)/?", r"lark://\1"),
    "Slack": (r"hooks\.slack(?:-gov)?\.com/services/.*", _AS_IT_IS),
    "Teams": (r"[\w.-]+\.(?:logic\.azure|powerplatform)\.\w+(?::\d+)?/.*/triggers/manual/paths/invoke.*", _AS_IT_IS),
    "Discord": (r"(?:\w+\.)?discord(?:app)?\.com/api/webhooks/(\d+/[\w-]+)/?", r"discord://\1"),
}
_SCHEME = re.compile(r"([a-z0-9]{2,16})://", re.IGNORECASE)
_PASSWORD = re.compile(r":[^/]*@|pass(?:word)?=[^&]*")


def receivers() -> list[Receiver]:
    webhook = os.environ.get(WEBHOOK_VARIABLE, "").strip()
    urls = dict.fromkeys(os.environ.get(NOTIFY_VARIABLE, "").split())
    services = [_service(url, number) for number, url in enumerate(urls, 1) if url != webhook]
    return [_webhook(webhook), *services] if webhook else [*services]


def _webhook(url: str) -> Receiver:
    if chat := _chat_at(url):
        return Service(WEBHOOK, f"The webhook ({chat[0]})", chat[1])
    return Webhook(WEBHOOK, "The webhook", url)


def _service(url: str, number: int) -> Service:
    scheme = _SCHEME.match(url)
    kind, for_apprise = _chat_at(url) or (scheme[1].lower() if scheme else "unknown", url)
    # A password could be guessed against a digest, and a token cannot.
    mark = digest(_PASSWORD.sub("", url))[:8]
    return Service(f"{kind.lower()} {mark}", f"Receiver {number} of {NOTIFY_VARIABLE} ({kind})", for_apprise)


def _chat_at(url: str) -> tuple[str, str] | None:
    """The service's name and its Apprise URL, if this is a known service's own address."""
    for name, (address, for_apprise) in _CHAT_ADDRESSES.items():
        if found := re.fullmatch(f"https://{address}", url, re.IGNORECASE):
            return name, found.expand(for_apprise)
    return None
