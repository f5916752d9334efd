"""Forecasts after the sample: from the tested model, on whole inputs, or not at all."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ebbwatch import clock
from ebbwatch.calendars import first_close
from ebbwatch.errors import DataError
from ebbwatch.evaluation.history import History
from ebbwatch.evaluation.result import predict_beside_rivals
from ebbwatch.evaluation.stages import LatestRows
from ebbwatch.live.holds import Hold, holds_from, month_after
from ebbwatch.live.tested_model import TestedModel
from ebbwatch.market.wholeness import LAST_LIVE_DAY, Shortfall
from ebbwatch.reading.files import some
from ebbwatch.records.gate import Gate
from ebbwatch.records.log import Forecast, Log, NewForecast
from ebbwatch.records.openings import Tested
from ebbwatch.splits import Table, outcome_columns, without_features
from ebbwatch.workspace.store import Store


@dataclass(frozen=True)
class Refreshed:
    """How many forecasts were added, those that are held, and why today's code is not the tested model, if so."""

    issued: int
    held: list[Hold]
    mismatch: str | None


def refresh(gate: Gate, store: Store, tested: Tested[Any], latest: LatestRows, accept: str | None = None) -> Refreshed:
    """Issue the forecasts that are due and not held, and score those whose outcomes are in.

    `accept` is a reason to issue the held ones too.
    """
    log, history = Log(gate.records, tested.id), store.study.history(latest.history)
    _refuse_days_to_come(history, store.study.settings.calendar)
    with gate.records.lock(f"opening-{tested.id}"):
        issued = log.forecasts(outcome_columns(tested.predictions))
        model = TestedModel(store.study, tested, log, issued, latest.table, history)
        due = _due(history, tested, issued)
        lacking = {day: history.shortfalls(day) + model.shortfalls(day) for day in due}
        held = [] if accept else holds_from(lacking, store.study.name)

        # From a held decision on, no row is trusted: for its forecast, or as the outcome of an earlier one.
        first_held = due[-len(held)] if held else pd.Timestamp.max
        matured = _matured(latest.table, tested, first_held)
        gate.spend_live(matured, latest.fingerprints)
        ready = {day: lacking[day] for day in due if day < first_held}
        new = _forecasts(model, ready, issued, store.data_hash, accept)
        store.require_same_data()
        added = log.issue(new, *model.to_keep([forecast.predictions["decided"].max() for forecast in new]))
        labels = without_features(matured).drop(columns="decided")
        log.settle({str(month): rows for month, rows in labels.groupby(matured["decided"].dt.to_period("M") + 1)})
    return Refreshed(added, held or _not_yet_possible(history, latest.table, due, issued), model.mismatch)


def is_live(month: str, opened_at: str, calendar: str | None) -> bool:
    """Whether a forecast that is issued now is in time, and its recipe was tested before the month could be seen."""
    period = pd.Period(month)
    in_time = clock.today(calendar) <= period.start_time.replace(day=LAST_LIVE_DAY)
    return in_time and pd.Timestamp(opened_at) < first_close(period, calendar)


def _refuse_days_to_come(history: History, calendar: str | None) -> None:
    """The checks on the data do this too, but what they passed is kept, and a clock can be put back."""
    today = clock.latest_possible_day(calendar)
    if len(later := history.days[history.days > today]):
        raise DataError(
            f"Today is {today:%Y-%m-%d}, and the data have rows dated {some(later.strftime('%Y-%m-%d'), 5)}. "
            "Correct those dates, or this machine's clock."
        )


def _due(history: History, tested: Tested[Any], issued: list[Forecast]) -> list[pd.Timestamp]:
    """The decision days after the test whose months have no forecast."""
    done = {forecast.month for forecast in issued}
    return [
        day for day in history.decision_days if month_after(day) > tested.months.last and month_after(day) not in done
    ]


def _matured(table: Table, tested: Tested[Any], before: pd.Timestamp) -> pd.DataFrame:
    rows = table.rows
    after_the_test = rows["decided"].dt.to_period("M") >= pd.Period(tested.months.last)
    return rows[after_the_test & (rows["known"] < before)]


def _forecasts(
    model: TestedModel,
    ready: dict[pd.Timestamp, list[Shortfall]],
    issued: list[Forecast],
    data_hash: str,
    accept: str | None,
) -> list[NewForecast]:
    """A forecast for each of the `ready` days that has rows, with a note of all that its inputs lacked."""
    study, walk, tested = model.study, model.walk, model.tested
    wanted = walk.rows.index[walk.rows["decided"].isin(list(ready))]
    if wanted.empty:
        return []
    predictions = predict_beside_rivals(study.task, walk, wanted, tested.validation.candidate)
    new: list[NewForecast] = []
    for day, rows in predictions.groupby("decided"):
        was_held = any(shortfall.remedy for shortfall in ready[day])
        new.append(
            NewForecast(
                month=month_after(day),
                live=is_live(month_after(day), tested.opened_at, study.settings.calendar),
                data_hash=data_hash,
                predictions=rows,
                contributions=model.contributions(day) if day == walk.rows["decided"].max() else {},
                notes=[shortfall.cause for shortfall in ready[day]] + model.inherited_notes(day, [*issued, *new]),
                accepted=accept if was_held else None,
            )
        )
    return new


def _not_yet_possible(history: History, table: Table, due: list[pd.Timestamp], issued: list[Forecast]) -> list[Hold]:
    """The newest forecast, if there is no row to make it from."""
    if due and due[-1] > table.rows["decided"].max():
        return [Hold(month_after(due[-1]), f"A feature has no value on {due[-1]:%Y-%m-%d}. Bring its data up to date.")]
    awaited = history.awaited()
    if awaited and all(forecast.month != awaited[0] for forecast in issued):
        return [Hold(awaited[0], f"{awaited[1]} Bring the file up to date.")]
    return []
