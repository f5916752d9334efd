"""The project's monthly digest, sent even when all is calm, so that silence means that ebbwatch has stopped."""

from dataclasses import dataclass

from ebbwatch import clock
from ebbwatch.live.notifications.configured import receivers
from ebbwatch.live.notifications.delivery import given_up
from ebbwatch.live.notifications.outbox import announced, key_of, message, queue
from ebbwatch.live.readings import current_readings
from ebbwatch.live.state import State, state_of
from ebbwatch.market.wholeness import LAST_LIVE_DAY
from ebbwatch.reading.files import some
from ebbwatch.scoring.wording import VERDICTS, counted
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.records import records_of
from ebbwatch.workspace.stored_study import StoredStudy

_MARKETS_NAMED = 5


@dataclass(frozen=True)
class _Entry:
    study: str
    state: State
    alert: bool
    words: str


def announce_digest(project: Project) -> bool:
    """Once a month: when no forecast is awaited any longer, or else on the last day for a live one. True if queued."""
    if not receivers():
        return False
    records, now = records_of(project), clock.now()
    month = f"{now:%Y-%m}"
    if key_of("", "digest", month) in announced(records):
        return False
    states = {name: state_of(project, name) for name in project.names()}
    in_service = any(state.name not in ("retired", "draft", "sealed") for state in states.values())
    # West of Greenwich the month begins later. One stale market makes its study stale, whatever the others await.
    markets = [own for state in states.values() for own in state.markets.values() or [state]]
    awaited = any(own.name == "held" or f"{own.as_of:%Y-%m}" < month for own in markets)
    if not in_service or (awaited and now.day < LAST_LIVE_DAY):
        return False
    entries = [_entry(project, name, state) for name, state in states.items() if state.name != "retired"]
    entries.sort(key=lambda entry: (not entry.state.needs_action, not entry.alert))
    lines = [
        f"{project.root.name}, the digest for {month}: {_overall(entries)}",
        *given_up(records),
        *(f"• {entry.study}: {entry.state.name}. {entry.words}" for entry in entries),
    ]
    studies = [{"study": entry.study, "state": entry.state.name, "alert": entry.alert} for entry in entries]
    queue(records, message("", "digest", month, "\n".join(lines), month=month, studies=studies))
    return True


def _overall(entries: list[_Entry]) -> str:
    alerts, to_mend = sum(entry.alert for entry in entries), sum(entry.state.needs_action for entry in entries)
    return f"{alerts} in alert, {to_mend} in need of action, {len(entries)} in all."


def _entry(project: Project, name: str, state: State) -> _Entry:
    """Only a forecast that is in force is quoted."""
    reason = [] if state.in_force else [state.reason.partition("\n")[0]]
    if not (state.in_force or state.markets):
        return _Entry(name, state, False, reason[0])
    stored = StoredStudy.load(project, name)
    latest = {market: each for market, each in stored.latest.items() if _is_in_force(state, market)}
    if not (stored.test and latest):
        return _Entry(name, state, False, " ".join(reason))
    readings = [reading for reading in current_readings(stored) if reading.market in latest]
    alerting = {market for market, (_, summary, _) in latest.items() if summary.alarm()}
    alerting |= {reading.market for reading in readings if reading.alert}
    if readings:
        named = f" ({some(sorted(alerting), _MARKETS_NAMED)})" if alerting else ""
        forecast = (
            f"{len(alerting)} of {counted(len(latest), 'market')} in alert{named}. "
            f"Riskiest against its history is {readings[0].market}, as of {readings[0].as_of}: {readings[0].words()}."
        )
    else:
        told = [f"{market} {each.month}: {summary.words()}.".strip() for market, (each, summary, _) in latest.items()]
        forecast = " ".join([stored.study.question, *told])
    verdict = f"Its test: {VERDICTS[stored.test.scores.verdict].lower()}."
    return _Entry(name, state, bool(alerting), " ".join([*reason, forecast, verdict]))


def _is_in_force(state: State, market: str) -> bool:
    """A market that has left the study has no state of its own."""
    return market in state.markets and state.markets[market].in_force if state.markets else state.in_force
