"""The periods that a report scores: validation, the test, and the live and backfilled forecasts."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ebbwatch.results import Results
from ebbwatch.scoring.wording import BACKFILLED
from ebbwatch.wording import FLATTERED


@dataclass(frozen=True)
class Period:
    """Months that are scored together. `caveat` goes wherever their scores go."""

    name: str
    predictions: pd.DataFrame
    scores: dict[str, Any]
    caveat: str = ""

    @property
    def alerts(self) -> pd.Series:
        return self.predictions.set_index("decided")["probability"] >= self.scores["threshold"]


def periods_of(results: Results) -> dict[str, Period]:
    periods = []
    if validation := results.validation:
        periods.append(Period("validation", validation.predictions, validation.scores, FLATTERED))
    if test := results.test:
        periods.append(Period("test", test.predictions, test.scores, test.reuse_note))
    periods += [
        Period(name, results.scored(live=name == "live"), scores, "" if name == "live" else BACKFILLED)
        for name, scores in results.track_record.items()
        if scores
    ]
    return {period.name: period for period in periods}


def stacked(periods: dict[str, Period], tables: dict[str, pd.DataFrame]) -> pd.DataFrame | None:
    """One table from one for each period, with the period's name and caveat on every row."""
    marked = {name: table.assign(caveat=periods[name].caveat) for name, table in tables.items()}
    return pd.concat(marked, names=["period"]).reset_index(level=0) if marked else None
