"""A study's one state, from the records, the files and today's date."""

from contextlib import suppress
from dataclasses import replace
from datetime import date

from ebbwatch import clock
from ebbwatch.errors import EbbwatchError
from ebbwatch.evaluation.history import History
from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.live.holds import Hold, holds_from, month_after
from ebbwatch.live.last_run import Failure, LastRun
from ebbwatch.market.wholeness import LAST_LIVE_DAY
from ebbwatch.reading.files import some
from ebbwatch.records.retirements import has_run, is_retired
from ebbwatch.report.states import State, StateName
from ebbwatch.scoring.wording import how_to_open, retired_note
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.records import records_of
from ebbwatch.workspace.stored_study import StoredStudy

__all__ = ["State", "StateName", "state_of", "state_of_stored"]

_MARKETS_NAMED = 3


def state_of(project: Project, name: str) -> State:
    """The first state that applies. A study whose file, data or records cannot be read has failed."""
    try:
        stored = StoredStudy.load(project, name)
    except (EbbwatchError, OSError) as error:
        today = clock.today(None).date()
        with suppress(EbbwatchError, OSError):
            if is_retired(records_of(project), name):
                return State("retired", retired_note(name), today)
        return State("failed", str(error), today, needs_action=True)
    return state_of_stored(stored)


def state_of_stored(stored: StoredStudy) -> State:
    """The same, for a study that is loaded already."""
    today = clock.today(None).date()
    try:
        today = clock.today(stored.study.settings.calendar).date()
        return _first_that_applies(stored, today)
    except (EbbwatchError, OSError) as error:
        return State("failed", str(error), today, needs_action=True)


def _first_that_applies(stored: StoredStudy, today: date) -> State:
    name = stored.study.name
    if stored.retired:
        return State("retired", retired_note(name), today)
    edits = None if stored.test else stored.gate.edits_since_test()
    failure = LastRun(stored.store).failure()
    # The gate refuses to refresh an edited study, and then the edit is the cause.
    if failure and not (failure.refused and edits):
        return _failed(stored, failure, today)
    if edits:
        return State("edited", edits, today, needs_action=True)
    if stored.test:
        return _in_service(stored, stored.history_in_files, today)
    if not has_run(stored.records, name):
        return State("draft", f"It has never run. `ebbwatch run {name}` fits and validates it.", today)
    stored.study.data_hash()  # This raises if a data file has gone.
    obstacle = stored.gate.obstacle(stored.splits) if stored.splits else None
    return State("sealed", obstacle or f"There is no forecast while the test is sealed. {how_to_open(name)}", today)


def _failed(stored: StoredStudy, failure: Failure, today: date) -> State:
    reason, last_bar = failure.cause, None
    if LastRun(stored.store).files_changed_since(failure):
        command = f"ebbwatch {'refresh' if failure.in_refresh else 'run'} {stored.study.name}"
        reason += f"\nThe files have changed since then. `{command}` shows whether that has mended it."
    with suppress(EbbwatchError, OSError):
        last_bar = stored.history_in_files.days[-1].date()
    return State("failed", reason, today, needs_action=True, last_bar=last_bar)


def _in_service(stored: StoredStudy, history: History, today: date) -> State:
    """A tested study is as stale, or as held, as the worst of its markets."""
    holds = LastRun(stored.store).holds()
    markets = {market: _of_market(stored, market, own, holds) for market, own in history.markets.items()}
    if WHOLE in markets:
        return markets[WHOLE]
    markets |= {market: State("failed", why, today, needs_action=True) for market, why in history.set_aside.items()}
    whole = State(
        "current",
        "Every market has this month's forecast.",
        today,
        needs_action=any(own.needs_action for own in markets.values()),
        next_due=min((own.next_due for own in markets.values() if own.next_due), default=None),
        last_bar=history.days[-1].date(),
        markets=markets,
    )
    if staleness := history.staleness():
        return replace(whole, name="stale", reason=f"{staleness}. Update the data files.")
    if held := [market for market, own in markets.items() if not own.in_force]:
        worst = max(held, key=lambda market: markets[market].needs_action)
        others = [market for market in held if market != worst]
        also = f" Also held: {some(others, _MARKETS_NAMED)}." if others else ""
        return replace(whole, name="held", reason=f"{worst}: {markets[worst].reason}{also}")
    return replace(whole, expires=min(own.expires for own in markets.values() if own.expires))


def _of_market(stored: StoredStudy, market: str, history: History, noted: list[Hold]) -> State:
    today, due = clock.today(stored.study.settings.calendar_of(market)), stored.month_due(market)
    next_due = due.start_time
    state = State("current", "", today.date(), next_due=next_due.date(), last_bar=history.days[-1].date())
    if staleness := history.staleness():
        return replace(state, name="stale", reason=f"{staleness}. Update the data file.", needs_action=True)
    hold = next((hold for hold in noted if (hold.market, hold.month) == (market, str(due))), None)
    if hold or today >= next_due:
        hold = hold or _hold_in_files(stored.study.name, history, str(due))
        needs_action = hold.needs_a_person or today >= next_due.replace(day=LAST_LIVE_DAY)
        reason = f"The forecast for {due} is held. {hold.reason}"
        return replace(state, name="held", reason=reason, needs_action=needs_action)
    expires = history.stale_from() or next_due
    return replace(state, reason=f"Nothing is due before the forecast for {due}.", expires=expires.date())


def _hold_in_files(study: str, history: History, month: str) -> Hold:
    """Why a forecast is missing, where no refresh has said."""
    lacking = {day: history.shortfalls(day) for day in history.decision_days if month_after(day) == month}
    if holds := holds_from(lacking, study):
        return holds[0]
    if not lacking and (awaited := history.awaited()):
        return Hold(month, f"{awaited[1]} Bring the file up to date.")
    return Hold(month, f"No refresh has issued it yet. Run `ebbwatch refresh {study}`.", needs_a_person=True)
