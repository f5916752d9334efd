"""What a refresh has to tell of a study. Each event is one message, however many markets it concerns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ebbwatch import clock
from ebbwatch.evaluation.history import History
from ebbwatch.live.holds import Hold
from ebbwatch.live.notifications.configured import receivers
from ebbwatch.live.notifications.outbox import announced, key_of, message, queue
from ebbwatch.live.readings import Reading, current_readings
from ebbwatch.market.wholeness import LAST_LIVE_DAY
from ebbwatch.records.crossings import crossings_of, note_crossings
from ebbwatch.records.openings import Tested
from ebbwatch.workspace.stored_study import StoredStudy


@dataclass(frozen=True)
class _Item:
    """What there is to say of one market: a line of the text, and its fields for the webhook."""

    occasion: object
    line: str
    fields: dict[str, Any] = field(default_factory=dict)


def announce_stale_data(stored: StoredStudy, history: History) -> None:
    """Once for each last bar at which a market stopped, however long the others go on."""
    items = []
    for market, own in history.markets.items():
        if staleness := own.staleness():
            last_bar = str(own.days[-1])
            of_market = _Item([market, last_bar], f"{market}. {staleness}.", {"market": market})
            items.append(of_market if market else _Item(last_bar, f"{staleness}."))
    _announce(stored, "stale_data", items, "markets have stale data")


def announce_alerts(stored: StoredStudy, history: History) -> None:
    """Of each market's latest forecast, and of each reading that has crossed into alert since."""
    if not (stored.test and receivers()):
        return
    readings = {reading.market: reading for reading in current_readings(stored)}
    alerts = _announce(stored, "alert", _forecast_alerts(stored, stored.test, readings), "alerts", _background(stored))
    fresh = [each for each in readings.values() if not history.markets[each.market].staleness()]
    _announce_crossings(stored, stored.test, fresh, {item.fields.get("market") for item in alerts})


def _forecast_alerts(stored: StoredStudy, test: Tested[Any], readings: dict[str, Reading]) -> list[_Item]:
    items = []
    for market, (forecast, summary, told) in stored.latest.items():
        if alarm := summary.alarm():
            subject = f"{market} in {forecast.month}" if market else forecast.month
            usual = f" (usually {readings[market].usual_drawdown_probability:.0%})" if market in readings else ""
            line = f"{'alert' if forecast.live else 'backfilled alert'} for {subject}, with {alarm}{usual}."
            items.append(_Item([test.id, forecast.month, *filter(None, [forecast.market])], line, told))
    return items


def _announce_crossings(
    stored: StoredStudy, test: Tested[Any], readings: Sequence[Reading], just_told: Collection[str | None]
) -> None:
    """A market whose forecast's alert was `just_told` needs no second message."""
    earlier = crossings_of(stored.records, test.id)
    in_alert = {market for market, crossings in earlier.items() if crossings[-1]}
    if not (crossed := [reading for reading in readings if reading.alert != (reading.market in in_alert)]):
        return
    items = [
        _Item(
            [test.id, reading.market, len(earlier[reading.market])],
            _crossing_words(reading),
            reading.as_json() | {"verdict": test.scores.verdict},
        )
        for reading in crossed
        if reading.alert and reading.market not in just_told
    ]
    _announce(stored, "reading_alert", items, "markets have crossed into alert", _background(stored))
    note_crossings(stored.records, test.id, {reading.market: reading.alert for reading in crossed})


def _crossing_words(reading: Reading) -> str:
    month = reading.month_so_far
    so_far = f" is {month.words()}. It" if month.sessions else ""
    return f"{reading.market}{so_far} reads, for the 21 sessions after {reading.as_of}: {reading.words()}."


def announce_holds(stored: StoredStudy, holds: Sequence[Hold]) -> None:
    """Those that need a person, or that have lasted until the forecast's last live day.

    Bad data hold a market's next forecast for weeks before it is due, and in that time one fault can follow another.
    So, like a failed run, each cause that needs a person is told once in a calendar month.
    """
    items = []
    for hold in holds:
        last_live_day = pd.Period(hold.month).start_time.replace(day=LAST_LIVE_DAY)
        today = clock.today(stored.study.settings.calendar_of(hold.market))
        if hold.needs_a_person or today >= last_live_day:
            market = {"market": hold.market} if hold.market else {}
            cause = [hold.reason, f"{today:%Y-%m}"] if hold.needs_a_person else False
            occasion = [hold.month, cause, *market.values()]
            items.append(_Item(occasion, f"the {hold.subject} is held. {hold.reason}", {"month": hold.month} | market))
    _announce(stored, "held", items, "held forecasts")


def _background(stored: StoredStudy) -> list[str]:
    """What is forecast, and how far to believe it."""
    verdict = [stored.test.scores.sentences()[0], stored.test.reuse_note] if stored.test else []
    return [f"The question: {stored.study.question}", " ".join(verdict).strip()]


def _announce(
    stored: StoredStudy, event: str, items: Sequence[_Item], plural: str, background: Sequence[str] = ()
) -> list[_Item]:
    """One message for the items that none has told of, which it returns. The list is last, as a chat may cut it."""
    name, title = stored.study.name, stored.study.title
    told = announced(stored.records) if items else set()
    if not (new := [item for item in items if key_of(name, event, item.occasion) not in told]):
        return []
    first = new[0]
    if len(new) == 1:
        lines = [f"{title}: {first.line}", *background]
    else:
        lines = [f"{title}: {len(new)} {plural}.", *background, *(f"• {item.line}" for item in new)]
    markets = {"markets": [item.fields for item in new]} if "market" in first.fields else {}
    body = message(name, event, first.occasion, "\n".join(lines), **first.fields, **markets)
    queue(stored.records, body, [key_of(name, event, item.occasion) for item in new])
    return new
