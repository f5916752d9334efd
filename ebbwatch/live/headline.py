"""A study's latest forecasts in a line. Only those in force can alert."""

from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.reading.files import some
from ebbwatch.report.states import State
from ebbwatch.scoring.wording import counted
from ebbwatch.workspace.stored_study import StoredStudy

_MARKETS_NAMED = 5


def alerts_of(stored: StoredStudy, state: State) -> list[str]:
    """A sentence for each alert in a forecast that covers today, even if the study has failed since."""
    sentences = []
    for market, (forecast, summary, _) in stored.latest.items():
        if (alarm := summary.alarm()) and _covers_today(stored, state, market):
            sentences.append(f"Alert for {f'{market} in ' if market else ''}{forecast.month}, with {alarm}.")
    return sentences


def headline_of(stored: StoredStudy, state: State) -> str:
    if not stored.latest:
        return "No forecast yet"
    in_force = {market: own for market, own in stored.latest.items() if _covers_today(stored, state, market)}
    month = max(forecast.month for forecast, _, _ in stored.latest.values())
    if not in_force:
        return f"None in force; the last was for {month}"
    if len(stored.latest) == 1:
        ((_, summary, _),) = in_force.values()
        return f"{month}: {summary.words()}"
    alerting = [market for market, (_, summary, _) in in_force.items() if summary.alarm()]
    alerts = f"ALERT in {some(alerting, _MARKETS_NAMED)}" if alerting else "no alert"
    return f"{month}: {alerts}, of {counted(len(in_force), 'market')}"


def _covers_today(stored: StoredStudy, state: State, market: str) -> bool:
    has_left_the_study = market != WHOLE and bool(state.markets) and market not in state.markets
    if state.name == "retired" or has_left_the_study:
        return False
    return state.as_of < stored.month_due(market).start_time.date()
