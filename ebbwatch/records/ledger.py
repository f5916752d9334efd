"""The spent-months ledger. A month is spent once its outcome has entered a fit, a choice or a score."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import pandas as pd
import sqlalchemy as sa

from ebbwatch.evaluation.study_file import StudyFile
from ebbwatch.records import fingerprints, schema
from ebbwatch.records.connections import add, rows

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
class LedgerEntry:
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

    def __init__(self, records: sa.Connection, study: StudyFile[Any, Any], returns: pd.Series | None) -> None:
        self.records, self.study, self.returns = records, study, returns
        self.outcome = study.recipe.settings.outcomes[0]
        if returns is None:
            self.series = [row.series for row in rows(records, schema.ledger, study=study.name)[-1:]]
        else:
            self.series = fingerprints.same(records, returns)

    def own_recipes(self, table: sa.Table, *, exactly: bool = False) -> list[int]:
        """The recipes in `table`, for this series, that are this study's own. `exactly` leaves no module out."""
        used = sa.select(table.c.recipe).where(table.c.series.in_(self.series))
        stored = self.records.execute(schema.recipes.select().where(schema.recipes.c.id.in_(used)))
        changes = self.study.recipe.changes_since
        return [row.id for row in stored if not changes(row.settings, row.code, partial=row.partial and not exactly)]

    def entries(self) -> list[LedgerEntry]:
        """The spent months, and the tests that are still sealed and clean."""
        ledger = schema.ledger
        query = sa.select(ledger, schema.recipes.c.tag).join(schema.recipes).order_by(ledger.c.id)
        own = query.where(ledger.c.series.in_(self.series), ledger.c.outcome == self.outcome)
        entries = [
            LedgerEntry(Months(row.first, row.last), row.use, row.study, row.tag, row.at, row.reason)
            for row in self.records.execute(own)
        ]
        spent = months_in(entry for entry in entries if entry.use != "sealed")
        return [entry for entry in entries if entry.use != "sealed" or not entry.months.each & spent]

    def spent_among(self, months: Months) -> list[LedgerEntry]:
        return [entry for entry in self._touching(months) if entry.use != "sealed"]

    def sealed_among(self, months: Months) -> list[LedgerEntry]:
        return [entry for entry in self._touching(months) if entry.use == "sealed"]

    def enter(self, months: Months, use: Use, reason: str | None = None) -> dict[str, Any]:
        """Write an entry, unless it is there already, and return the columns that identify it."""
        self.series = fingerprints.register(self.records, self.returns)
        recipe = self.study.recipe
        stored = {
            "tag": recipe.tag,
            "settings": recipe.settings.model_dump(mode="json"),
            "code": recipe.code,
            "partial": False,
        }
        recipe_ids = self.own_recipes(schema.ledger, exactly=use == "test") or [
            add(self.records, schema.recipes, **stored)
        ]
        claim = {
            "study": self.study.name,
            "recipe": recipe_ids[0],
            "series": self.series[0],
            "outcome": self.outcome,
            "first": months.first,
            "last": months.last,
        }
        if not rows(self.records, schema.ledger, use=use, **claim):
            add(self.records, schema.ledger, use=use, reason=reason, **claim)
        return claim

    def neighbours(self, months: Months) -> list[str]:
        """Other looks at these months that a reader should know of, though they do not spend them."""
        correlations = fingerprints.correlated(self.records, self.returns)
        seen = {}
        for row in rows(self.records, schema.ledger):
            if row.use == "sealed" or not Months(row.first, row.last).each & months.each:
                continue
            if row.series not in self.series and row.series in correlations:
                seen[row.study] = f"on a series whose returns correlate {correlations[row.series]:.2f} with these"
            elif row.series in self.series and row.outcome != self.outcome:
                seen[row.study] = f"on this series for the label {row.outcome}"
        return [f"{study} had already seen months of this test, {where}." for study, where in seen.items()]

    def _touching(self, months: Months) -> list[LedgerEntry]:
        return [entry for entry in self.entries() if entry.months.each & months.each]


def months_in(entries: Iterable[LedgerEntry]) -> frozenset[int]:
    return frozenset().union(*(entry.months.each for entry in entries))
