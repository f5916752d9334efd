"""Watching a running study: what monitoring looks at, and the messages that its state calls for."""

import pandas as pd

from ebbwatch import clock
from ebbwatch.evaluation.history import History, Watched
from ebbwatch.evaluation.walk_forward import Walk
from ebbwatch.live import webhook
from ebbwatch.live.holds import Hold
from ebbwatch.market.wholeness import LAST_LIVE_DAY
from ebbwatch.records.log import Log
from ebbwatch.workspace.stored_study import StoredStudy


def watched(stored: StoredStudy, history: History) -> Watched:
    graph, test = stored.study.graph, stored.test
    table, split = (
        stored.store.read(graph.latest_rows).table,
        test.split if test else stored.store.read(graph.splits).outline,
    )
    walk = Walk(table, stored.study.task.split, split.validation.start)
    learned = table.learning.iloc[walk.learned(max(walk.blocks))] if walk.blocks else table.learning
    closes = history.closes_by_market
    # Closes are kept only once the test is open.
    first_seen = Log(stored.records, test.id).closes_first_seen(closes) if test else closes
    return Watched(table.rows, learned, stored.scored(live=True), first_seen)


def announce_state(stored: StoredStudy, history: History) -> None:
    """Queue a message for stale data, and for an alert in each market's latest forecast."""
    study, test = stored.study, stored.test
    if staleness := history.staleness():
        webhook.announce(
            stored.records, study.name, "stale_data", str(history.days[-1]), f"{study.title}. {staleness}."
        )
    for latest, summary, told in stored.latest.values():
        if test and (alarm := summary.alarm()):
            subject = f"{told['market']} in {latest.month}" if latest.market else latest.month
            text = (
                f"{study.title}: {'alert' if latest.live else 'backfilled alert'} for {subject}, with {alarm}. "
                f"{test.scores.sentences()[0]} {test.reuse_note}"
            )
            occasion = [test.id, latest.month, *filter(None, [latest.market])]
            webhook.announce(stored.records, study.name, "alert", occasion, text.strip(), **told)


def announce_hold(stored: StoredStudy, hold: Hold) -> None:
    """Queue a message for a hold that needs a person, or that has lasted until the forecast's last live day."""
    study = stored.study
    last_live_day = pd.Period(hold.month).start_time.replace(day=LAST_LIVE_DAY)
    if hold.needs_a_person or clock.today(study.settings.calendar_of(hold.market)) >= last_live_day:
        text = f"{study.title}: the {hold.subject} is held. {hold.reason}"
        market = {"market": hold.market} if hold.market else {}
        occasion = [hold.month, hold.needs_a_person, *market.values()]
        webhook.announce(stored.records, study.name, "held", occasion, text, month=hold.month, **market)
