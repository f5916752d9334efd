"""What the outbox needs of a receiver, and the ways in which sending to one can fail."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Literal, Protocol, Self

Body = dict[str, Any]
"""A message as the webhook gets it: `id`, `study`, `event`, `text`, and the event's own fields."""


@dataclass(frozen=True)
class Failure:
    """`cause` continues a sentence that starts with the receiver's name. It never quotes a URL or a reply.

    An `unreachable`, `busy` or `faulty` receiver may mend by itself. One that has `refused` a message will refuse it
    again until someone acts. A message that went `partly` through reached some of the receiver's addresses.
    """

    kind: Literal["unreachable", "busy", "faulty", "refused", "partly"]
    cause: str
    retry_after: float | None = None

    @classmethod
    def of_status(cls, status: int, retry_after: float | None = None) -> Self:
        cause = f"answered with status {status}"
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return cls("busy", cause, retry_after)
        may_mend = status == HTTPStatus.REQUEST_TIMEOUT or status >= HTTPStatus.INTERNAL_SERVER_ERROR
        return cls("faulty" if may_mend else "refused", cause)


class Receiver(Protocol):
    @property
    def key(self) -> str:
        """What the records know it by: its kind, then after a space whatever tells it from others of that kind."""

    @property
    def name(self) -> str:
        """What the user knows it by."""

    def send(self, body: Body) -> Failure | None: ...
