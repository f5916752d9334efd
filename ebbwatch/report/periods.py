"""The periods that a report scores: validation, the test, and the live and backfilled forecasts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic

import pandas as pd

from ebbwatch.scoring.scores import ScoresT


@dataclass(frozen=True)
class Period(Generic[ScoresT]):
    """Months that are scored together. `caveat` goes wherever their scores go."""

    name: str
    predictions: pd.DataFrame
    scores: ScoresT
    caveat: str = ""


def stacked(periods: Mapping[str, Period[Any]], tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame | None:
    """One table from one for each period, with the period's name and caveat on every row."""
    marked = {name: table.assign(caveat=periods[name].caveat) for name, table in tables.items()}
    return pd.concat(marked, names=["period"]).reset_index(level=0) if marked else None
