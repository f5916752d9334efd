"""The spent-months ledger. A month is spent once its outcome has entered a fit, a choice or a score."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import pandas as pd
import sqlalchemy as sa

from ebbwatch.evaluation.study import Study, parse_recipe
from ebbwatch.records import schema, series
from ebbwatch.records.database import add, rows

Use = Literal["development", "test", "live", "sealed"]
_USES = {
    "development": "training and validation",
    "test": "its test",
    "live": "scoring its forecasts",
    "sealed": "its sealed test",
}


@dataclass(frozen=True)
class Months:
    """The months from `first` to `last`, both included."""

    first: str
    last: str

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """The months that these rows' labels are about."""
        return cls(str(table["decided"].min().to_period("M") + 1), str(table["known"].max().to_period("M")))

    @cached_property
    def each(self) -> frozenset[int]:
        return frozenset(range(pd.Period(self.first).ordinal, pd.Period(self.last).ordinal + 1))

    def __str__(self) -> str:
        return self.first if self.first == self.last else f"{self.first} to {self.last}"


@dataclass(frozen=True)
class Entry:
    """Who used which months, for what and when."""

    months: Months
    use: Use
    study: str
    recipe: str
    at: str
    reason: str | None

    def __str__(self) -> str:
        who = f"{self.study} (recipe {self.recipe}) on {self.at[:10]}"
        return f"{self.months}: {who}, for {_USES[self.use]}" + (f" ({self.reason})" if self.reason else "")


class Ledger:
    """A study's view of the ledger: the entries for its series and its kind of label.

    Without `returns`, the series is the one that the study last used.
    """

    def __init__(self, records: sa.Connection, study: Study[Any], returns: pd.Series | None) -> None:
        self.records, self.study, self.returns = records, study, returns
        if returns is None:
            self.series = [row.series for row in rows(records, schema.ledger, study=study.name)[-1:]]
        else:
            self.series = series.same(records, returns)

    def recipes(self, table: sa.Table) -> list[int]:
        """The recipes in `table`, for this series, that are this study's own."""
        used = sa.select(table.c.recipe).where(table.c.series.in_(self.series))
        stored = self.records.execute(schema.recipes.select().where(schema.recipes.c.id.in_(used)))
        essence = self.study.recipe.essence
        return [row.id for row in stored if parse_recipe(row.settings, row.code).essence == essence]

    def entries(self) -> list[Entry]:
        """The spent months, and the tests that are still sealed and clean."""
        ledger = schema.ledger
        query = sa.select(ledger, schema.recipes.c.tag).join(schema.recipes).order_by(ledger.c.id)
        own = query.where(ledger.c.series.in_(self.series), ledger.c.outcome == self.study.settings.outcome)
        entries = [
            Entry(Months(row.first, row.last), row.use, row.study, row.tag, row.at, row.reason)
            for row in self.records.execute(own)
        ]
        spent = months_in(entry for entry in entries if entry.use != "sealed")
        return [entry for entry in entries if entry.use != "sealed" or not entry.months.each & spent]

    def spenders_of(self, months: Months) -> list[Entry]:
        return [entry for entry in self._touching(months) if entry.use != "sealed"]

    def keepers_of(self, months: Months) -> list[Entry]:
        return [entry for entry in self._touching(months) if entry.use == "sealed"]

    def enter(self, months: Months, use: Use, reason: str | None = None) -> dict[str, Any]:
        """Write an entry, unless it is there already, and return the columns that identify it."""
        self.series = series.register(self.records, self.returns)
        recipe = self.study.recipe
        settings = recipe.settings.model_dump(mode="json")
        known = self.recipes(schema.ledger)
        claim = {
            "study": self.study.name,
            "recipe": known[0]
            if known
            else add(self.records, schema.recipes, tag=recipe.tag, settings=settings, code=recipe.code),
            "series": self.series[0],
            "outcome": self.study.settings.outcome,
            "first": months.first,
            "last": months.last,
        }
        if not rows(self.records, schema.ledger, use=use, **claim):
            add(self.records, schema.ledger, use=use, reason=reason, **claim)
        return claim

    def neighbours(self, months: Months) -> list[str]:
        """Other looks at these months that a reader should know of, though they do not spend them."""
        correlations = series.correlated(self.records, self.returns)
        seen = {}
        for row in rows(self.records, schema.ledger):
            if row.use == "sealed" or not Months(row.first, row.last).each & months.each:
                continue
            if row.series not in self.series and row.series in correlations:
                seen[row.study] = f"on a series whose returns correlate {correlations[row.series]:.2f} with these"
            elif row.series in self.series and row.outcome != self.study.settings.outcome:
                seen[row.study] = f"on this series for the label {row.outcome}"
        return [f"{study} had already seen months of this test, {where}." for study, where in seen.items()]

    def _touching(self, months: Months) -> list[Entry]:
        return [entry for entry in self.entries() if entry.months.each & months.each]


def months_in(entries: Iterable[Entry]) -> frozenset[int]:
    return frozenset().union(*(entry.months.each for entry in entries))
