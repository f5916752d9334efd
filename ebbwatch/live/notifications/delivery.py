"""Sending what is queued: each receiver by itself, oldest message first."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import sqlalchemy as sa

from ebbwatch import clock
from ebbwatch.live.notifications.configured import receivers
from ebbwatch.live.notifications.receiver import Body, Failure, Receiver
from ebbwatch.records import schema
from ebbwatch.records.connections import add, rows
from ebbwatch.records.database import Records

# For a busy receiver that does not say how long to wait. The chat services count messages by the minute.
_WAITS_SECONDS = (5, 60)
_PAUSE_SECONDS = 600
_LONGEST_PAUSE_SECONDS = 86_400
_DAYS_OF_REFUSAL = 3
_LONGEST_KEPT = pd.Timedelta(days=30)
_KEPT = "The message is kept, and will be sent again."


@dataclass(frozen=True)
class Delivery:
    """What became of the messages that one receiver was owed."""

    receiver: str
    sent: int
    waiting: int
    troubles: list[str]


@dataclass(frozen=True)
class _Owed:
    """A message that one of its addressees has not had, with the tries that are on record."""

    message: sa.Row[Any]
    addressee: str
    tries: list[sa.Row[Any]]

    @property
    def days_refused(self) -> set[str]:
        return {each.at[:10] for each in self.tries if each.result == "refused"}

    @property
    def is_paused(self) -> bool:
        return any(each.not_before and clock.now() < pd.Timestamp(each.not_before) for each in self.tries)


def deliver(records: Records, *, patient: bool = True) -> list[Delivery]:
    """A sensor is not `patient`: its tick must be short, and it comes too often to repeat what was refused today."""
    if not (present := receivers()):
        return []
    with records.lock("messages"):
        owed = _owed(records, present)
        return [_deliver_to(receiver, owed[receiver.key], records, patient) for receiver in present]


def trouble_in(deliveries: Sequence[Delivery]) -> str | None:
    return " ".join(trouble for delivery in deliveries for trouble in delivery.troubles) or None


def send_now(body: Body) -> list[Delivery]:
    """To every receiver, without the records: nothing is kept, and nothing is tried again later."""
    failures = {receiver.name: _send_patiently(receiver, body) for receiver in receivers()}
    return [
        Delivery(name, 0, 0, [f"{name} {failure.cause}."]) if failure else Delivery(name, 1, 0, [])
        for name, failure in failures.items()
    ]


def given_up(records: Records) -> list[str]:
    """A sentence for each message that was lately given up."""
    with records.connection() as connection:
        lost = rows(connection, schema.deliveries, result="given up")
    return [row.cause for row in lost if clock.now() - pd.Timestamp(row.at) < pd.Timedelta(days=40)]


def _owed(records: Records, present: Sequence[Receiver]) -> dict[str, list[_Owed]]:
    """By the key of the receiver that is to get them."""
    with records.connection() as connection:
        messages, deliveries = rows(connection, schema.messages), rows(connection, schema.deliveries)
    tries = defaultdict(list)
    for row in deliveries:
        tries[row.message, row.receiver].append(row)
    owed = defaultdict(list)
    for message in messages:
        for addressee, key in _taken_by(message.receivers, [receiver.key for receiver in present]).items():
            own = tries[message.id, addressee]
            if not any(each.result in ("delivered", "given up") for each in own):
                owed[key].append(_Owed(message, addressee, own))
    return owed


def _taken_by(addressees: Sequence[str], present: Sequence[str]) -> dict[str, str]:
    """Who stands for each addressee today. A URL that was corrected has a new key, of the same kind."""
    taken = {key: key for key in addressees if key in present}
    for gone in [key for key in addressees if key not in present]:
        heirs = [key for key in present if key not in taken.values() and key.split()[0] == gone.split()[0]]
        if heirs:
            taken[gone] = heirs[0]
    return taken


def _deliver_to(receiver: Receiver, owed: list[_Owed], records: Records, patient: bool) -> Delivery:
    if any(each.is_paused for each in owed):
        return Delivery(receiver.name, 0, len(owed), [f"{receiver.name} has asked for a pause. {_KEPT}"])
    send = partial(_send_patiently, receiver) if patient else receiver.send
    sent, waiting, troubles, outage = 0, 0, [], None
    for each in owed:
        if not patient and _today() in each.days_refused:
            waiting += 1
            troubles.append(f"{receiver.name} refused a message today. {_KEPT}")
        elif (failure := outage or send(each.message.body)) is None:
            sent += 1
            _note(records, each, "delivered")
        else:
            outage = failure if failure.kind in ("unreachable", "busy") else None
            if _is_hopeless(each, failure):
                troubles.append(_give_up(records, each, f"{receiver.name} {failure.cause}."))
            else:
                waiting += 1
                troubles.append(f"{receiver.name} {failure.cause}. {_KEPT}")
                _keep(records, each, failure)
    return Delivery(receiver.name, sent, waiting, list(dict.fromkeys(troubles)))


def _send_patiently(receiver: Receiver, body: Body) -> Failure | None:
    """Wait for a busy receiver, unless it asks for longer than a run should take."""
    failure = receiver.send(body)
    for usual in _WAITS_SECONDS:
        if failure is None or failure.kind != "busy" or (failure.retry_after or 0) > max(_WAITS_SECONDS):
            break
        time.sleep(failure.retry_after or usual)
        failure = receiver.send(body)
    return failure


def _is_hopeless(owed: _Owed, failure: Failure) -> bool:
    if failure.kind == "refused":
        return len(owed.days_refused | {_today()}) >= _DAYS_OF_REFUSAL
    # Those whom a message reached in part would get it again at every try.
    return failure.kind == "partly" or clock.now() - pd.Timestamp(owed.message.at) > _LONGEST_KEPT


def _give_up(records: Records, owed: _Owed, cause: str) -> str:
    body = owed.message.body
    about = f" about {body['study']}" if body["study"] else ""
    said = f"{cause} The {body['event']} message of {owed.message.at[:10]}{about} is given up."
    _note(records, owed, "given up", cause=said)
    return said


def _keep(records: Records, owed: _Owed, failure: Failure) -> None:
    """Note only what a later try must know, so that a long outage does not swell the records."""
    if failure.kind == "refused" and _today() not in owed.days_refused:
        _note(records, owed, "refused", cause=failure.cause)
    if failure.kind == "busy":
        pause = pd.Timedelta(seconds=min(failure.retry_after or _PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS))
        _note(records, owed, "busy", cause=failure.cause, not_before=(clock.now() + pause).isoformat())


def _note(records: Records, owed: _Owed, result: str, **more: str) -> None:
    with records.transaction() as connection:
        add(connection, schema.deliveries, message=owed.message.id, receiver=owed.addressee, result=result, **more)


def _today() -> str:
    return f"{clock.now():%Y-%m-%d}"
