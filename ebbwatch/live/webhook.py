"""Messages to the user's webhook: one for each event, kept in the records until it is delivered."""

import os

import requests
import sqlalchemy as sa

from ebbwatch.files import digest
from ebbwatch.records import schema
from ebbwatch.records.connections import add, rows
from ebbwatch.records.database import Records

URL_VARIABLE = "EBBWATCH_WEBHOOK_URL"
_TIMEOUT_SECONDS = 10
_KEPT = "The message is kept, and will be sent again."


def announce(records: Records, study: str, event: str, occasion: object, text: str, **details: object) -> None:
    """Queue a message, unless no webhook is set or this `event` was announced on this `occasion`."""
    if not os.environ.get(URL_VARIABLE):
        return
    key = digest([study, event, occasion])[:16]
    with records.transaction() as connection:
        if not rows(connection, schema.messages, key=key):
            body = {"id": key, "study": study, "event": event, "text": text, **details}
            add(connection, schema.messages, key=key, body=body)


def deliver(records: Records) -> str | None:
    """Send what is queued, oldest first. If any of it has to wait for the next call, say why."""
    if not (url := os.environ.get(URL_VARIABLE)):
        return None
    waiting = schema.messages.select().where(schema.messages.c.id.not_in(sa.select(schema.deliveries.c.message)))
    with records.lock("webhook"):
        with records.connection() as connection:
            messages = connection.execute(waiting.order_by(schema.messages.c.id)).all()
        refusal = None
        for message in messages:
            try:
                # A redirect would turn the POST into a GET, and lose the message.
                status = requests.post(
                    url, json=message.body, timeout=_TIMEOUT_SECONDS, allow_redirects=False
                ).status_code
            except (requests.RequestException, ValueError) as error:
                # The URL is a secret, and the exception's text contains it.
                return f"The webhook could not be reached ({type(error).__name__}). {_KEPT}"
            if 200 <= status < 300:
                with records.transaction() as connection:
                    add(connection, schema.deliveries, message=message.id)
            else:
                refusal = f"The webhook answered with status {status}. {_KEPT}"
    return refusal
