"""Opening a study's test, from its stored stages."""

from collections.abc import Collection
from typing import Any

from ebbwatch.errors import DataError
from ebbwatch.evaluation.history import History
from ebbwatch.evaluation.result import Result, score_test
from ebbwatch.evaluation.walk_forward import Walk
from ebbwatch.records.gate import Gate
from ebbwatch.records.log import Log
from ebbwatch.records.months import Months
from ebbwatch.records.openings import Opening, Tested
from ebbwatch.stages import call_with
from ebbwatch.workspace.store import Store


def open_test(gate: Gate, store: Store, together: Collection[str] = ()) -> Tested[Any]:
    splits, chosen = store.read(store.graph.splits), store.read(store.graph.validation)
    history = store.study.history(call_with(store.graph.history, store))
    if not gate.tested():
        _require_whole_last_month(history, store.study.name)
    tested = gate.open(splits, chosen, store.data_hash, lambda opening: _score(store, opening, history), together)
    Log(gate.records, tested.id).closes_first_seen(history.closes_by_market)
    return tested


def _require_whole_last_month(history: History, study: str) -> None:
    for market, own in history.markets.items():
        if cause := own.unsettled(own.decision_days[-1]):
            where = f" in {market}" if market else ""
            raise DataError(
                f"The test of {study} stays sealed, since its last outcome{where} could still change. "
                f"{cause} Bring the file up to date, or end the sample a month earlier."
            )


def _score(store: Store, opening: Opening[Any], history: History) -> Result:
    """Score the months that the opening has spent, with the candidate and the boundaries that it fixed."""
    study, table, test = store.study, store.read(store.graph.splits).table, opening.split.test
    wanted = table.rows[table.rows["decided"].dt.strftime("%Y-%m").between(test.start, test.end)]
    if wanted.empty or Months.of(wanted) != opening.months:
        raise DataError(
            f"The opening of {opening.opened_at[:10]} was interrupted, and the data no longer cover its "
            f"months, {opening.months}. Restore them and run again."
        )
    chosen, models = opening.validation, store.read(store.graph.model)
    # An interrupted opening may be finished from a study file that names its candidates otherwise.
    same_model = opening.data_hash == store.data_hash and study.task.candidates.get(chosen.model) == chosen.candidate
    walk = Walk(
        table, study.task.split, opening.split.validation.start, [models.first[chosen.model]] if same_model else []
    )
    return score_test(study.task, walk, wanted.index, chosen, history, opening.together)
