"""The readings and the month so far, as `refresh` answers with them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rich.text import Text

if TYPE_CHECKING:
    from ebbwatch.workspace.stored_study import StoredStudy

_FALLS_SHOWN = 3


def today(stored: "StoredStudy") -> tuple[dict[str, Any], list[Text]]:
    """The JSON, and the same in lines: the falls first. A study of many markets has no one `month_so_far`."""
    from ebbwatch.live.readings import current_readings, months_so_far  # `inspect` has no need of all that it imports.

    readings, months = current_readings(stored), months_so_far(stored)
    only = next(iter(months.values())) if months and len(stored.test.markets if stored.test else ()) <= 1 else None
    answer = {"month_so_far": only and only.as_json(), "readings": [reading.as_json() for reading in readings]}

    def lines() -> Iterator[Text]:
        for place, (market, month) in enumerate(months.items()):
            if month.happened or place == 0 or (place < _FALLS_SHOWN and month.change < 0):
                yield Text(f"{market or 'The index'} is {month.words()}.", "bold red" if month.happened else "bold")
        for reading in readings:
            said = f"{reading.market}, for the 21 sessions after {reading.as_of}: {reading.words()}."
            yield Text(said, "bold" if reading.alert else "")

    return answer, list(lines())
