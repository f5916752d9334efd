"""Queueing a message: once for each occasion, addressed to the receivers that are set at that moment."""

from collections.abc import Sequence

import sqlalchemy as sa

from ebbwatch.files import digest
from ebbwatch.live.notifications.configured import receivers
from ebbwatch.live.notifications.receiver import Body
from ebbwatch.records import schema
from ebbwatch.records.connections import add, rows
from ebbwatch.records.database import Records
from ebbwatch.redaction import without_secrets


def key_of(study: str, event: str, occasion: object) -> str:
    return digest([study, event, occasion])[:16]


def message(study: str, event: str, occasion: object, text: str, **details: object) -> Body:
    key = key_of(study, event, occasion)
    return {"id": key, "study": study, "event": event, "text": without_secrets(text), **details}


def queue(records: Records, body: Body, covers: Sequence[str] = ()) -> None:
    """Unless nobody would receive it, or it has been queued before. `covers` has the keys of all that it tells of."""
    if not (addressees := [receiver.key for receiver in receivers()]):
        return
    with records.transaction() as connection:
        if not rows(connection, schema.messages, key=body["id"]):
            add(connection, schema.messages, key=body["id"], body=body, receivers=addressees, covers=list(covers))


def announced(records: Records) -> set[str]:
    """The key of every occasion that a message has told of."""
    with records.connection() as connection:
        queued = connection.execute(sa.select(*schema.messages.c["key", "covers"])).all()
    return {key for row in queued for key in (row.key, *row.covers)}
