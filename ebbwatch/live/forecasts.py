"""Forecasts after the sample: from the tested model, on whole inputs, or not at all."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ebbwatch import clock
from ebbwatch.calendars import first_close
from ebbwatch.errors import DataError
from ebbwatch.evaluation.history import History
from ebbwatch.evaluation.result import predict_beside_rivals
from ebbwatch.evaluation.stages import WHOLE, LatestRows
from ebbwatch.live.holds import Hold, holds_from, month_after
from ebbwatch.live.tested_model import TestedModel
from ebbwatch.market.wholeness import LAST_LIVE_DAY, Shortfall
from ebbwatch.reading.files import some
from ebbwatch.records.gate import Gate
from ebbwatch.records.log import Forecast, Key, Log, NewForecast
from ebbwatch.records.openings import Tested
from ebbwatch.splits import Table, outcome_columns, without_features
from ebbwatch.workspace.store import Store

_NEVER = pd.Timestamp("2262-01-01")


@dataclass(frozen=True)
class Refreshed:
    """How many forecasts were added, those that are held, and why today's code is not the tested model, if so."""

    issued: int
    held: list[Hold]
    mismatch: str | None


@dataclass(frozen=True)
class _Standing:
    """One market's decisions that are due: those that are `ready`, with what each lacks, and those that are `held`.

    From `first_held` on no row is trusted: for its forecast, or as the outcome of an earlier one.
    """

    ready: dict[pd.Timestamp, list[Shortfall]]
    held: list[Hold]
    first_held: pd.Timestamp


def refresh(gate: Gate, store: Store, tested: Tested[Any], latest: LatestRows, accept: str | None = None) -> Refreshed:
    """Issue the forecasts that are due and not held, and score those whose outcomes are in. Each market stands alone.

    `accept` is a reason to issue the held ones too.
    """
    log, history = Log(gate.records, tested.id), store.study.history(latest.history)
    _refuse_days_to_come(history, store.study.settings.calendar)
    names = {market: tested.recorded_name(market) for market in history.markets}
    with gate.records.lock(f"opening-{tested.id}"):
        issued = log.forecasts(outcome_columns(tested.predictions))
        model = TestedModel(store.study, tested, log, issued, _as_recorded(latest.table, names), history)
        standings = {market: _standing(model, market, issued, accept) for market in names}
        trusted = latest.table.where(lambda rows: rows["decided"] < _first_held(rows, standings))
        matured = _matured(trusted, tested, standings)
        gate.spend_live(matured, latest.fingerprints)

        accepted = any(model.shortfalls(day, market) for market, own in standings.items() for day in own.ready)
        model.trust_only(_as_recorded(_without_held_outcomes(trusted, standings), names))
        new = _forecasts(model, standings, issued, store.data_hash, accept)
        store.require_same_data()
        days = [forecast.predictions["decided"].max() for forecast in new]
        added = log.issue(new, *model.to_keep(days, accepted=accepted and bool(new)))
        log.settle(_labels(_as_recorded(Table(_settled(matured, history)), names).rows, names))
    held = [
        replace(hold, market=market)
        for market, own in standings.items()
        for hold in own.held or _not_yet_possible(model, market, own, [*issued, *new])
    ]
    return Refreshed(added, [*_set_aside(history, tested, issued), *held], model.mismatch)


def is_live(month: str, opened_at: str, calendar: str | None, days: pd.DatetimeIndex | None = None) -> bool:
    """Whether a forecast that is issued now is in time, and its recipe was tested before the month could be seen."""
    period = pd.Period(month)
    in_time = clock.today(calendar) <= period.start_time.replace(day=LAST_LIVE_DAY)
    return in_time and pd.Timestamp(opened_at) < first_close(period, calendar, days)


def _refuse_days_to_come(history: History, calendar: str | None) -> None:
    """The checks on the data do this too, but what they passed is kept, and a clock can be put back."""
    today = clock.latest_possible_day(calendar)
    if len(later := history.days[history.days > today]):
        raise DataError(
            f"Today is {today:%Y-%m-%d}, and the data have rows dated {some(later.strftime('%Y-%m-%d'), 5)}. "
            "Correct those dates, or this machine's clock."
        )


def _standing(model: TestedModel, market: str, issued: list[Forecast], accept: str | None) -> _Standing:
    """A decision is due if it comes after the test, and its month has no forecast."""
    history, tested = model.history.markets[market], model.tested
    done = _months_of(issued, tested.recorded_name(market))
    after_the_test = history.decision_days[history.decision_days >= pd.Timestamp(tested.months.last)]
    # A month that had no row, and that later forecasts have passed, is due again only if it gains one.
    with_rows, newest = set(model.walk.rows["decided"].unique()), max(done, default="")
    due = [
        day
        for day in after_the_test
        if month_after(day) not in done and (month_after(day) > newest or day in with_rows)
    ]
    lacking = {day: history.shortfalls(day) + model.shortfalls(day, market) for day in due}
    held = [] if accept else holds_from(lacking, model.study.name)
    first_held = next((day for day in due if held and month_after(day) == held[0].month), _NEVER)
    return _Standing({day: lacking[day] for day in due if day < first_held}, held, first_held)


def _months_of(forecasts: Sequence[NewForecast], market: str) -> set[str]:
    return {forecast.month for forecast in forecasts if forecast.market == market}


def _markets_of(rows: pd.DataFrame, markets: Collection[str]) -> pd.Series:
    return pd.Series(WHOLE, rows.index) if WHOLE in markets else rows["entity"]


def _first_held(rows: pd.DataFrame, standings: dict[str, _Standing]) -> pd.Series:
    """For each row, its market's first decision that is held."""
    days = {market: own.first_held for market, own in standings.items()}
    return _markets_of(rows, standings).map(days).astype(rows["decided"].dtype)


def _without_held_outcomes(table: Table, standings: dict[str, _Standing]) -> Table:
    """Other markets' refits go on, and learn nothing of the month in which a market is held."""
    if WHOLE in standings or not any(own.held for own in standings.values()):
        return table
    taught = table.where(lambda rows: rows["known"] < _first_held(rows, standings) - pd.offsets.MonthBegin())
    return replace(taught, rows=table.rows)


def _as_recorded(table: Table, names: dict[str, str]) -> Table:
    """With each market under its name in the records, by which the stored models know it."""
    renamed = {market: name for market, name in names.items() if market != name}
    return table.each(lambda rows: rows.replace({"entity": renamed})) if renamed else table


def _matured(table: Table, tested: Tested[Any], standings: dict[str, _Standing]) -> pd.DataFrame:
    rows = table.rows
    after_the_test = rows["decided"].dt.to_period("M") >= pd.Period(tested.months.last)
    return rows[after_the_test & (rows["known"] < _first_held(rows, standings))]


def _settled(matured: pd.DataFrame, history: History) -> pd.DataFrame:
    """Without the outcomes of a month whose missing bars may yet come."""
    keys = pd.MultiIndex.from_arrays([_markets_of(matured, history.markets), matured["known"]])
    return matured[
        ~keys.isin([(market, day) for market, day in keys.unique() if history.markets[market].unsettled(day)])
    ]


def _labels(matured: pd.DataFrame, markets: Collection[str]) -> dict[Key, pd.DataFrame]:
    labels = without_features(matured).drop(columns="decided")
    keys = [matured["decided"].dt.to_period("M") + 1, _markets_of(matured, markets)]
    return {(str(month), market): rows for (month, market), rows in labels.groupby(keys)}


def _forecasts(
    model: TestedModel, standings: dict[str, _Standing], issued: list[Forecast], data_hash: str, accept: str | None
) -> list[NewForecast]:
    """A forecast for each market and ready day that has rows, with a note of all that its inputs lacked."""
    study, walk, tested = model.study, model.walk, model.tested
    today = {tested.recorded_name(market): market for market in standings}
    ready = {(day, name): own for name, market in today.items() for day, own in standings[market].ready.items()}
    keys = pd.MultiIndex.from_arrays([walk.rows["decided"], _markets_of(walk.rows, today)])
    if not ready or (wanted := walk.rows.index[keys.isin(list(ready))]).empty:
        return []
    predictions = predict_beside_rivals(study.task, walk, wanted, tested.validation.candidate)
    new: list[NewForecast] = []
    for (day, name), rows in predictions.groupby(["decided", _markets_of(predictions, today)]):
        market, lacked = today[name], ready[day, name]
        calendar, days = study.settings.calendar_of(market), model.history.markets[market].days
        is_newest = market == WHOLE and day == walk.rows["decided"].max()
        new.append(
            NewForecast(
                month=month_after(day),
                market=name,
                live=is_live(month_after(day), tested.opened_at, calendar, days),
                data_hash=data_hash,
                predictions=rows,
                contributions=model.contributions(day) if is_newest else {},
                notes=[shortfall.cause for shortfall in lacked] + model.inherited_notes(day, [*issued, *new]),
                accepted=accept if any(shortfall.remedy for shortfall in lacked) else None,
            )
        )
    return new


def _not_yet_possible(model: TestedModel, market: str, own: _Standing, logged: list[NewForecast]) -> list[Hold]:
    """A market's newest forecast, if there is no row to make it from."""
    history, done = model.history.markets[market], _months_of(logged, model.tested.recorded_name(market))
    if own.ready and month_after(day := max(own.ready)) > max(done, default=""):
        return [Hold(month_after(day), f"A feature has no value on {day:%Y-%m-%d}. Bring its data up to date.")]
    awaited = history.awaited()
    if awaited and awaited[0] not in done:
        return [Hold(awaited[0], f"{awaited[1]} Bring the file up to date.")]
    if (
        market != WHOLE
        and history.staleness()
        and max(done, default="") < max((each.month for each in logged), default="")
    ):
        cause = f"Its bars stop on {history.days[-1]:%Y-%m-%d}, while other markets' go on."
        return [Hold(_next_month(done, model.tested), f"{cause} Bring the file up to date, or remove the market.")]
    return []


def _set_aside(history: History, tested: Tested[Any], issued: list[Forecast]) -> list[Hold]:
    """The next forecast of each market whose data failed a check. No reason can release it."""
    return [
        Hold(_next_month(_months_of(issued, tested.recorded_name(market)), tested), reason, True, market)
        for market, reason in history.set_aside.items()
    ]


def _next_month(done: set[str], tested: Tested[Any]) -> str:
    return str(pd.Period(max(done, default=tested.months.last)) + 1)
