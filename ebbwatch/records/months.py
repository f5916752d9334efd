"""The months that the ledger counts: those that outcomes are about. A decision at March's end spends April."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.splits import Table


@dataclass(frozen=True)
class Months:
    """The months from `first` to `last`, both included."""

    first: str
    last: str

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        """The months that the outcomes of these month-end decisions are about."""
        return cls(str(rows["decided"].min().to_period("M") + 1), str(rows["known"].max().to_period("M")))

    @classmethod
    def spanning(cls, spans: Collection["Months"]) -> Self:
        return cls(min(span.first for span in spans), max(span.last for span in spans))

    @cached_property
    def each(self) -> frozenset[str]:
        return frozenset(np.arange(np.datetime64(self.first), np.datetime64(self.last) + 1).astype(str).tolist())

    def overlaps(self, other: "Months") -> bool:
        return self.first <= other.last and other.first <= self.last

    def __str__(self) -> str:
        return self.first if self.first == self.last else f"{self.first} to {self.last}"


Claim = dict[str, Months]
"""Months by market, under the names of a study's fingerprints."""


def claim_of(table: Table, markets: Collection[str]) -> Claim:
    """The months that a table's outcomes are about. A row that is only learned from may lie inside its month."""
    spans: dict[str, list[Months]] = {}
    for rows, months_on in ((table.rows, 1), (table.learning_rows, 0)):
        if rows is None or rows.empty:
            continue
        for name, first, last in _ends(rows, by_entity=WHOLE not in markets):
            spans.setdefault(name, []).append(Months(str(first.to_period("M") + months_on), f"{last:%Y-%m}"))
    return {market: Months.spanning(own) for market, own in spans.items()}


def _ends(rows: pd.DataFrame, *, by_entity: bool) -> Iterable[tuple[str, pd.Timestamp, pd.Timestamp]]:
    """Each market, with its first decision and the day on which its last outcome is known."""
    if not by_entity:
        return [(WHOLE, rows["decided"].min(), rows["known"].max())]
    return rows.groupby("entity").agg(first=("decided", "min"), last=("known", "max")).itertuples()
