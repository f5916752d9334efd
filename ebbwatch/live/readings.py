"""What a desk looks at between month ends: each market's reading, and its month so far.

A refresh takes them from the stored model and the checked bars, and leaves them in the store. Nothing is fitted,
nothing enters the records, and a study whose test is sealed has none.
"""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from ebbwatch.evaluation.readings import Reading
from ebbwatch.evaluation.walk_forward import CANDIDATE
from ebbwatch.files import write_whole
from ebbwatch.market.month_so_far import MonthSoFar, in_sentences
from ebbwatch.records.log import Log
from ebbwatch.report.standing import speaks_for_today
from ebbwatch.report.states import State
from ebbwatch.workspace.stored_study import StoredStudy

__all__ = ["Reading", "current_readings", "months_so_far", "news", "take_readings"]


@dataclass(frozen=True)
class _Taken:
    """`opening` names the test whose model gave them."""

    opening: str = ""
    readings: list[Reading] = field(default_factory=list)
    months_so_far: dict[str, MonthSoFar] = field(default_factory=dict)


_TAKEN = TypeAdapter(_Taken)


def current_readings(stored: StoredStudy) -> list[Reading]:
    """Those of the study's last refresh, riskiest against its own history first.

    A stale market has one too, as of its last bar: ask for its state before acting on it.
    """
    return sorted(_taken(stored).readings, key=lambda reading: -reading.times_usual)


def months_so_far(stored: StoredStudy) -> dict[str, MonthSoFar]:
    """As of the last refresh, by market. A market whose last bar ends a month is left out."""
    return {market: month for market, month in _taken(stored).months_so_far.items() if month.sessions}


def news(stored: StoredStudy, state: State) -> tuple[list[str], list[Reading]]:
    """What to say first: the falls in words, and the readings. A stale market has neither; a hold hides no fall."""
    fresh = ("current", "held")
    months = {name: own for name, own in months_so_far(stored).items() if state.of_market(name).name in fresh}
    readings = [each for each in current_readings(stored) if speaks_for_today(state.of_market(each.market))]
    return in_sentences(months), readings


def take_readings(stored: StoredStudy, *, is_as_tested: bool = True) -> None:
    """Call this once the forecasts are issued, so that a refit that was due is in the records.

    Unless the code `is_as_tested`, the readings would be another model's, and there are none.
    """
    study, test, history = stored.study, stored.test, stored.history
    if not (test and history):
        return
    refits = [refit for refit in Log(stored.records, test.id).refits() if refit.role == CANDIDATE]
    newest = max(refits, key=lambda refit: refit.block, default=None)
    readings = study.readings(history, test.validation.candidate, newest.model) if newest and is_as_tested else []
    write_whole(_file(stored), _TAKEN.dump_json(_Taken(_opening(stored), readings, study.months_so_far(history))))


def _taken(stored: StoredStudy) -> _Taken:
    try:
        taken = _TAKEN.validate_json(_file(stored).read_bytes())
    except (OSError, ValueError):
        return _Taken()
    return taken if stored.test and not stored.retired and taken.opening == _opening(stored) else _Taken()


def _opening(stored: StoredStudy) -> str:
    return f"{stored.test.id} at {stored.test.opened_at}" if stored.test else ""


def _file(stored: StoredStudy) -> Path:
    return stored.store.folder / "readings.json"
