"""Servers on loopback that answer as the chat services and a mail server do."""

import email
import email.policy
import json
from collections import defaultdict
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socketserver import StreamRequestHandler
from typing import Any


@dataclass(frozen=True)
class Chat:
    """`text` takes the words out of a request, and raises if it lacks the service's form. A reply is a tuple."""

    host: str
    address: str
    apprise_url: str
    text: Any
    accepted: tuple
    refused: tuple
    busy: tuple


def _text_message(sent):
    return sent[sent["msgtype"]]["content"]


def _feishu_text(sent):
    return sent["content"][sent["msg_type"]]


def _card_text(sent):
    (card,) = [each for each in sent["attachments"] if each["contentType"].endswith("card.adaptive")]
    return card["content"]["body"][-1]["text"]


def _feishu(host, scheme):
    return Chat(
        host,
        f"https://{host}/open-apis/bot/v2/hook/s3cret-0000-1111",
        f"{scheme}://s3cret-0000-1111",
        _feishu_text,
        (200, {"code": 0, "msg": "success", "data": {}}),
        (200, {"code": 19001, "msg": "token s3cret-0000-1111 is invalid"}),
        (200, {"code": 11232, "msg": "frequency limited"}),
    )


TEAMS = "prod-1.westus.logic.azure.com"
CHATS = {
    "WeCom": Chat(
        "qyapi.weixin.qq.com",
        "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=s3cret-key",
        "wecombot://s3cret-key",
        _text_message,
        (200, {"errcode": 0, "errmsg": "ok"}),
        (200, {"errcode": 93000, "errmsg": "invalid webhook url"}),
        (200, {"errcode": 45009, "errmsg": "api freq out of limit"}),
    ),
    "DingTalk": Chat(
        "oapi.dingtalk.com",
        "https://oapi.dingtalk.com/robot/send?access_token=s3cret0token",
        "dingtalk://SECs3cret@s3cret0token",
        _text_message,
        (200, {"errcode": 0, "errmsg": "ok"}),
        (200, {"errcode": 310000, "errmsg": "sign not match"}),
        (200, {"errcode": 130101, "errmsg": "send too fast"}),
    ),
    "Feishu": _feishu("open.feishu.cn", "feishu"),
    "Lark": _feishu("open.larksuite.com", "lark"),
    "Slack": Chat(
        "hooks.slack.com",
        "https://hooks.slack.com/services/T000/B000/s3cret",
        "slack://T000/B000/s3cret",
        lambda sent: sent["attachments"][0]["text"],
        (200, "ok"),
        (404, "no_service"),
        (429, "rate_limited"),
    ),
    "Teams": Chat(
        TEAMS,
        f"https://{TEAMS}:443/workflows/abc123/triggers/manual/paths/invoke?api-version=2016-06-01&sig=s3cret",
        f"workflows://{TEAMS}:443/abc123/s3cret",
        _card_text,
        (202, ""),
        (401, {"error": {"code": "AuthorizationFailed"}}),
        (429, {"error": {"code": "WorkflowRequestsThrottled"}}),
    ),
    "Discord": Chat(
        "discord.com",
        "https://discord.com/api/webhooks/1234567890/s3cret",
        "discord://1234567890/s3cret",
        lambda sent: sent["content"],
        (204, ""),
        (404, {"message": "Unknown Webhook", "code": 10015}),
        (429, {"message": "You are being rate limited.", "retry_after": 1, "global": False}),
    ),
}
OWN = Chat("hook.test", "https://hook.test/s3cret", "", lambda sent: sent["text"], (200, ""), (400, ""), (429, ""))
BY_HOST = {chat.host: chat for chat in [*CHATS.values(), OWN]}


class Traffic:
    """By host: the `replies` to give before accepting again, each request, and those that were accepted."""

    def __init__(self):
        self.replies, self.requests, self.accepted = defaultdict(list), defaultdict(list), defaultdict(list)
        self.mail, self.smtp_replies, self.waits, self.is_down = [], {}, [], False

    def texts(self, chat=OWN):
        return [chat.text(sent) for sent in self.accepted[chat.host]]

    def events(self, event):
        return [sent for sent in self.accepted[OWN.host] if sent["event"] == event]


class ChatHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        traffic, chat = self.server.traffic, BY_HOST[self.headers["Host"]]
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        traffic.requests[chat.host].append(self.path)
        if traffic.replies[chat.host]:
            status, body, *headers = traffic.replies[chat.host].pop(0)
        elif "s3cret" in self.path and chat.text(sent):
            traffic.accepted[chat.host].append(sent)
            status, body, *headers = chat.accepted
        else:
            status, body, *headers = chat.refused
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


class MailHandler(StreamRequestHandler):
    """`smtp_replies` overrides the answer to a command that contains its key."""

    def handle(self):
        traffic = self.server.traffic
        usual = {
            "EHLO": "250-mail.test\r\n250 AUTH PLAIN",
            "AUTH": "235 welcome",
            "DATA": "354 go on",
            "QUIT": "221 bye",
        }
        self.wfile.write(b"220 mail.test\r\n")
        for line in self.rfile:
            command = line.decode().upper()
            planted = [reply for key, reply in traffic.smtp_replies.items() if key.upper() in command]
            reply = planted[0] if planted else usual.get(command[:4], "250 ok")
            self.wfile.write(f"{reply}\r\n".encode())
            if reply.startswith("354"):
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                traffic.mail.append(email.message_from_bytes(data, policy=email.policy.default))
                self.wfile.write(b"250 queued\r\n")
