"""What a study says of today, in a line: its month so far, and the readings and forecasts that are in force."""

from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.live.readings import months_so_far, news
from ebbwatch.market.month_so_far import worth_saying
from ebbwatch.reading.files import some
from ebbwatch.report.states import State
from ebbwatch.scoring.wording import counted
from ebbwatch.workspace.stored_study import StoredStudy

_MARKETS_NAMED = 5


def alerts_of(stored: StoredStudy, state: State) -> list[str]:
    """A sentence for each current reading that is in alert, and for each forecast that covers today and is.

    A forecast's alert stands even if the study has failed since.
    """
    _, readings = news(stored, state)
    sentences = [
        f"Alert for {each.market} in the 21 sessions after {each.as_of}, with a chance of "
        f"{each.drawdown_probability:.0%} of a drawdown over {100 * each.drawdown_level:g}%."
        for each in readings
        if each.alert
    ]
    for market, (forecast, summary, _) in stored.latest.items():
        if (alarm := summary.alarm()) and _covers_today(stored, state, market):
            sentences.append(f"Alert for {f'{market} in ' if market else ''}{forecast.month}, with {alarm}.")
    return sentences


def headline_of(stored: StoredStudy, state: State) -> str:
    """The month's forecast is last: it knows nothing of a fall within the month, and the UI cuts a long line."""
    _, readings = news(stored, state)
    alerting = [each.market for each in readings if each.alert]
    reading = f"Reading in ALERT: {some(alerting, _MARKETS_NAMED)}" if alerting else ""
    return ". ".join(filter(None, [reading, _worst_fall(stored, state), _monthly_forecast(stored, state)]))


def _worst_fall(stored: StoredStudy, state: State) -> str:
    months = months_so_far(stored)
    fresh = {market: own for market, own in months.items() if state.of_market(market).name in ("current", "held")}
    for market, month in worth_saying(fresh).items():
        if month.happened or month.change < 0:
            happened = f": {month.event} has happened" if month.happened else ""
            return f"{market or 'The index'} is {month.movement()} in the month to {month.as_of}{happened}"
    return ""


def _monthly_forecast(stored: StoredStudy, state: State) -> str:
    if not stored.latest:
        return "No forecast yet"
    in_force = {market: own for market, own in stored.latest.items() if _covers_today(stored, state, market)}
    if not in_force:
        return f"None in force; the last was for {max(forecast.month for forecast in stored.log)}"
    # A market that ends its month early has the next one's forecast before the others do.
    month = " and ".join(sorted({forecast.month for forecast, _, _ in in_force.values()}))
    if len(stored.latest) == 1:
        ((_, summary, _),) = in_force.values()
        return f"{month}: {summary.words()}"
    alerting = [market for market, (_, summary, _) in in_force.items() if summary.alarm()]
    alerts = f"ALERT in {some(alerting, _MARKETS_NAMED)}" if alerting else "no alert"
    if len(in_force) < len(state.markets):
        return f"{month}: {alerts}; in force for {len(in_force)} of {len(state.markets)} markets"
    return f"{month}: {alerts}, of {counted(len(in_force), 'market')}"


def _covers_today(stored: StoredStudy, state: State, market: str) -> bool:
    has_left_the_study = market != WHOLE and bool(state.markets) and market not in state.markets
    if state.name == "retired" or has_left_the_study:
        return False
    return state.of_market(market).as_of < stored.month_due(market).start_time.date()
