"""What a refresh has to tell of a study. Each event is one message, however many markets it concerns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ebbwatch import clock
from ebbwatch.evaluation.history import History
from ebbwatch.live.holds import Hold
from ebbwatch.live.notifications.outbox import announced, key_of, message, queue
from ebbwatch.market.wholeness import LAST_LIVE_DAY
from ebbwatch.workspace.stored_study import StoredStudy


@dataclass(frozen=True)
class _Item:
    """What there is to say of one market: a line of the text, and its fields for the webhook."""

    occasion: object
    line: str
    fields: dict[str, Any] = field(default_factory=dict)


def announce_stale_data(stored: StoredStudy, history: History) -> None:
    if staleness := history.staleness():
        text = f"{stored.study.title}. {staleness}."
        queue(stored.records, message(stored.study.name, "stale_data", str(history.days[-1]), text))


def announce_alerts(stored: StoredStudy) -> None:
    """Of each market's latest forecast."""
    if not (test := stored.test):
        return
    items = []
    for forecast, summary, told in stored.latest.values():
        if alarm := summary.alarm():
            subject = f"{told['market']} in {forecast.month}" if forecast.market else forecast.month
            line = f"{'alert' if forecast.live else 'backfilled alert'} for {subject}, with {alarm}."
            items.append(_Item([test.id, forecast.month, *filter(None, [forecast.market])], line, told))
    _announce(stored, "alert", items, "alerts", _background(stored))


def announce_holds(stored: StoredStudy, holds: Sequence[Hold]) -> None:
    """Those that need a person, or that have lasted until the forecast's last live day."""
    items = []
    for hold in holds:
        last_live_day = pd.Period(hold.month).start_time.replace(day=LAST_LIVE_DAY)
        if hold.needs_a_person or clock.today(stored.study.settings.calendar_of(hold.market)) >= last_live_day:
            market = {"market": hold.market} if hold.market else {}
            occasion = [hold.month, hold.needs_a_person, *market.values()]
            items.append(_Item(occasion, f"the {hold.subject} is held. {hold.reason}", {"month": hold.month} | market))
    _announce(stored, "held", items, "held forecasts")


def _background(stored: StoredStudy) -> list[str]:
    """What is forecast, and how far to believe it."""
    verdict = [stored.test.scores.sentences()[0], stored.test.reuse_note] if stored.test else []
    return [f"The question: {stored.study.question}", " ".join(verdict).strip()]


def _announce(
    stored: StoredStudy, event: str, items: Sequence[_Item], plural: str, background: Sequence[str] = ()
) -> None:
    """One message for the items that none has told of. A long list comes last, where a chat may cut it short."""
    name, title = stored.study.name, stored.study.title
    told = announced(stored.records) if items else set()
    if not (new := [item for item in items if key_of(name, event, item.occasion) not in told]):
        return
    first = new[0]
    if len(new) == 1:
        lines = [f"{title}: {first.line}", *background]
    else:
        lines = [f"{title}: {len(new)} {plural}.", *background, *(f"• {item.line}" for item in new)]
    markets = {"markets": [item.fields for item in new]} if "market" in first.fields else {}
    body = message(name, event, first.occasion, "\n".join(lines), **first.fields, **markets)
    queue(stored.records, body, [key_of(name, event, item.occasion) for item in new])
