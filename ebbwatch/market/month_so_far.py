"""What a market has done since its last complete month, which no monthly forecast has seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

_FALLS_SAID = 3


@dataclass(frozen=True)
class MonthSoFar:
    """From the last month's close to that of `as_of`, which is `sessions` later. `change` is the return.

    `event` is the study's event in words, and `happened` says that no later session can undo it.
    """

    as_of: date
    sessions: int
    change: float
    drawdown: float
    event: str
    happened: bool

    def as_json(self) -> dict[str, Any]:
        return {
            "as_of": self.as_of.isoformat(),
            "return": self.change,
            "drawdown": self.drawdown,
            "happened": self.happened,
        }

    def movement(self) -> str:
        return f"{'down' if self.change < 0 else 'up'} {abs(self.change):.1%}"

    def words(self) -> str:
        """As part of a sentence, the move first."""
        so_far = f"{self.movement()} in the month to {self.as_of}, with a drawdown of {self.drawdown:.1%}"
        return f"{so_far}: {self.event} has already happened" if self.happened else so_far


def month_so_far(closes: pd.Series, event: str, *, happened: bool) -> MonthSoFar:
    """`closes` start at the last month's end."""
    change = float(closes.iloc[-1] / closes.iloc[0] - 1)
    return MonthSoFar(closes.index[-1].date(), len(closes) - 1, change, drawdown_of(closes.to_numpy()), event, happened)


def worth_saying(months: Mapping[str, MonthSoFar]) -> dict[str, MonthSoFar]:
    """Of the months that have begun, the worst first: every event that has happened, and the deepest falls."""
    begun = [(market, month) for market, month in months.items() if month.sessions]
    ranked = sorted(begun, key=lambda pair: (not pair[1].happened, pair[1].change))
    return {
        market: month
        for place, (market, month) in enumerate(ranked)
        if place == 0 or month.happened or (place < _FALLS_SAID and month.change < 0)
    }


def in_sentences(months: Mapping[str, MonthSoFar]) -> list[str]:
    """The worst month in full, and the others that are worth saying in brief, since markets fall together."""
    if not (worst_first := list(worth_saying(months).items())):
        return []
    (market, worst), *others = worst_first
    said = [f"{market or 'The index'} is {worst.words()}."]
    for opening, happened in (("The event has also happened in", True), ("Also falling:", False)):
        if listed := [f"{name} ({month.movement()})" for name, month in others if month.happened == happened]:
            said.append(f"{opening} {', '.join(listed)}.")
    return said


def drawdown_of(closes: np.ndarray) -> float:
    """The deepest fall from a peak, as a positive fraction."""
    return float((1 - closes / np.maximum.accumulate(closes)).max())
