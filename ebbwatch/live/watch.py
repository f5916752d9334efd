"""Watching a running study: what monitoring looks at."""

from ebbwatch.evaluation.history import History, Watched
from ebbwatch.evaluation.walk_forward import Walk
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
