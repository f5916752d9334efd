"""The command line's part in messages: `notify`, and what surrounds a refresh."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from typing import Any
from uuid import uuid4

from rich.text import Text

from ebbwatch.errors import StudyError
from ebbwatch.live.notifications.configured import NOTIFY_VARIABLE, WEBHOOK_VARIABLE, receivers
from ebbwatch.live.notifications.delivery import Delivery, deliver, send_now, trouble_in
from ebbwatch.live.notifications.digest import announce_digest
from ebbwatch.live.notifications.failures import announcing_crashes
from ebbwatch.live.notifications.outbox import message
from ebbwatch.scoring.wording import counted
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.records import records_of
from pipelines.outcome import at_keyboard

_log = logging.getLogger("ebbwatch")


def notify(project: Project, *, test: bool) -> list[Delivery]:
    if not receivers():
        raise StudyError(f"No receiver is set. Put one in {NOTIFY_VARIABLE} or {WEBHOOK_VARIABLE}.")
    if not test:
        project.require_names()
        return deliver(records_of(project))
    text = f"ebbwatch: a test message from {project.root.name}. Alerts and the monthly digest will arrive here."
    return send_now(message("", "test", uuid4().hex, text))


def shown(delivery: Delivery) -> tuple[dict[str, Any], list[Text]]:
    counts = f"{delivery.receiver}: {counted(delivery.sent, 'message')} delivered, {delivery.waiting} waiting."
    return asdict(delivery), [Text(counts, "red" if delivery.troubles else "green")]


@contextmanager
def refreshing(project: Project) -> Iterator[None]:
    """The digest comes after all the studies, and a crash is announced unless someone sees it."""
    with nullcontext() if at_keyboard() else announcing_crashes(project):
        yield
        if announce_digest(project) and (trouble := trouble_in(deliver(records_of(project)))):
            _log.warning(trouble)
