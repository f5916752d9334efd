"""The readings and the month so far, as `refresh` answers with them."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from ebbwatch.live.readings import current_readings, months_so_far, news
from ebbwatch.live.state import state_of_stored
from ebbwatch.workspace.stored_study import StoredStudy


def as_json(stored: StoredStudy) -> dict[str, Any]:
    """A study of many markets has no one `month_so_far`: each reading has its own."""
    state, months = state_of_stored(stored), list(months_so_far(stored).values())
    return {
        "month_so_far": months[0].as_json() if months and len(state.markets) <= 1 else None,
        "readings": [
            reading.as_json() | {"state": state.of_market(reading.market).name} for reading in current_readings(stored)
        ],
    }


def as_lines(stored: StoredStudy) -> Iterator[Text]:
    """The falls first, and the markets that are not current last."""
    state = state_of_stored(stored)
    falls, readings = news(stored, state)
    yield from (Text(sentence, "bold") for sentence in falls)
    for reading in readings:
        said = f"{reading.market}, for the 21 sessions after {reading.as_of}: {reading.words()}."
        yield Text(said, "bold" if reading.alert else "")
    for reading in current_readings(stored):
        if reading not in readings:
            stopped = state.of_market(reading.market).name
            yield Text(f"{reading.market}: {stopped}. Its last reading is from {reading.as_of}.", "yellow")
