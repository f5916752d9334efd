"""The spent-months ledger. A month is spent once its outcome has entered a fit, a choice or a score."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import sqlalchemy as sa

from ebbwatch.evaluation.stages import Fingerprints
from ebbwatch.evaluation.study_file import StudyFile
from ebbwatch.files import digest
from ebbwatch.records import schema
from ebbwatch.records.connections import add, rows
from ebbwatch.records.fingerprints import Inputs, KnownSeries, same_inputs
from ebbwatch.records.months import Claim, Months
from ebbwatch.records.retirements import retired_studies

Use = Literal["development", "test", "live", "sealed"]
_USES = {
    "development": "training and validation",
    "test": "its test",
    "live": "scoring its forecasts",
    "sealed": "its sealed test",
}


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


@dataclass(frozen=True)
class Line:
    """A row of the ledger: the part of an entry that is about one series and one kind of label."""

    entry: int
    study: str
    recipe: int
    tag: str
    series: int
    outcome: str
    months: Months
    use: Use
    reason: str | None
    example: bool
    at: str


class Ledger:
    """A study's view of the ledger. `series` has, for each of its markets, the recorded series that it belongs to.

    Without `fingerprints`, those are the ones that the study last ran on.
    """

    def __init__(self, records: sa.Connection, study: StudyFile[Any, Any], fingerprints: Fingerprints | None) -> None:
        self.records, self.study, self.fingerprints = records, study, fingerprints or {}
        self.outcomes = study.recipe.settings.outcomes
        recognised = {market: self.known.same(own) for market, own in self.fingerprints.items()}
        self.series = recognised or self._series_last_used()

    @cached_property
    def known(self) -> KnownSeries:
        return KnownSeries(self.records)

    @property
    def all_series(self) -> set[int]:
        return {series for own in self.series.values() for series in own}

    @property
    def is_example(self) -> bool:
        """Whether the study is a bundled example that has never been run in any other form."""
        return self.study.is_example and self.study.name not in self._not_examples

    def own_recipes(self, *, exactly: bool = False) -> list[int]:
        """The recipes, among those run on its series, that are the study's own. `exactly` leaves no module out."""
        used = sa.select(schema.ledger.c.recipe).where(schema.ledger.c.series.in_(self.all_series))
        stored = self.records.execute(schema.recipes.select().where(schema.recipes.c.id.in_(used)).order_by("id"))
        changes = self.study.recipe.changes_since
        return [
            row.id
            for row in stored
            if not changes(row.settings, row.code, partial=row.partial and not exactly) and self._has_its_inputs(row)
        ]

    def lines(self, series: Collection[int] | None = None) -> list[Line]:
        """Those of the study's own series, or of these, for every kind of label."""
        ledger = schema.ledger
        chosen = ledger.c.series.in_(self.all_series if series is None else series)
        query = sa.select(ledger, schema.recipes.c.tag).join(schema.recipes).where(chosen).order_by(ledger.c.id)
        return [
            Line(
                *(row.entry, row.study, row.recipe, row.tag, row.series, row.outcome),
                *(Months(row.first, row.last), row.use, row.reason, self.by_an_example(row), row.at),
            )
            for row in self.records.execute(query)
        ]

    def by_an_example(self, row: Any) -> bool:
        """Whether a row was written by an unedited example. Once that is edited, its earlier uses count."""
        edited = not self.is_example if row.study == self.study.name else row.study in self._not_examples
        return bool(row.example) and not edited

    def spent(self) -> list[Line]:
        return [line for line in self._binding() if line.use != "sealed"]

    def kept(self) -> list[Line]:
        """The test that each study last meant to open, unless it is retired. Some may no longer be clean."""
        ledger, retired = schema.ledger, retired_studies(self.records)
        latest = sa.select(sa.func.max(ledger.c.entry)).filter_by(use="sealed").group_by(ledger.c.study)
        current = set(self.records.scalars(latest))
        return [line for line in self._binding() if line.entry in current and line.study not in retired]

    def sealed(self) -> list[Line]:
        """The tests that are kept, and still clean."""
        spent: dict[tuple[int, str], list[Months]] = {}
        for line in self.spent():
            for series in self._same_as(line.series):
                spent.setdefault((series, line.outcome), []).append(line.months)
        return [
            line
            for line in self.kept()
            if not any(map(line.months.overlaps, spent.get((line.series, line.outcome), ())))
        ]

    def touching(self, claim: Claim, lines: Iterable[Line]) -> list[Line]:
        """Those of the lines that share a month with the claim, in the same market."""
        wanted: dict[int, list[Months]] = {}
        for market, months in claim.items():
            for series in self.series[market]:
                wanted.setdefault(series, []).append(months)
        return [line for line in lines if any(map(line.months.overlaps, wanted.get(line.series, ())))]

    def register(self) -> None:
        """Record all that the fingerprints show of the study's series."""
        self.series = {market: self.known.register(own) for market, own in self.fingerprints.items()}

    def recipe_id(self, *, exactly: bool = False) -> int:
        """The study's recipe, which is recorded if it is new."""
        if known := self.own_recipes(exactly=exactly):
            return known[0]
        recipe, tag = self.study.recipe, self.study.recipe.tag
        if any(not self._has_its_inputs(row) for row in rows(self.records, schema.recipes, tag=tag)):
            tag = digest([tag, self._inputs])[: len(tag)]
        stored = {"settings": recipe.settings.model_dump(mode="json"), "code": recipe.code, "inputs": self._inputs}
        return add(self.records, schema.recipes, tag=tag, **stored, partial=False)

    def enter(self, claim: Claim, use: Use, reason: str | None = None) -> int:
        """Write an entry, unless it stands already, and return its recipe."""
        self.register()
        recipe, name = self.recipe_id(exactly=use == "test"), self.study.name
        # An example that is let into a sealed test has spent it, like any study.
        example = self.is_example and not reason
        parts = [
            (market, self.series[market][0], outcome, months)
            for market, months in claim.items()
            for outcome in self.outcomes
        ]
        earlier = self._last_entry(use) if use == "sealed" else self._own_rows(use)
        present = {
            (row.recipe, row.example, row.market, row.series, row.outcome, Months(row.first, row.last))
            for row in earlier
        }
        wanted = {(recipe, example, *part) for part in parts}
        if wanted == present or (wanted < present and use != "sealed"):
            return recipe
        entry = {"entry": self.records.info["serial"] + 1, "study": name, "recipe": recipe, "use": use}
        for market, series, outcome, months in parts:
            part = {"market": market, "series": series, "outcome": outcome, "first": months.first, "last": months.last}
            add(self.records, schema.ledger, **entry, **part, reason=reason, example=example)
        return recipe

    @cached_property
    def _inputs(self) -> Inputs:
        """The study's other series: as they are, or else as it last ran on them."""
        if self.fingerprints:
            return self.fingerprints[min(self.fingerprints)].inputs
        last = self._last_entry("development", "sealed", "test")
        return rows(self.records, schema.recipes, id=last[0].recipe)[0].inputs if last else {}

    def _has_its_inputs(self, recipe: sa.Row[Any]) -> bool:
        """A vendor's revisions do not take a tested recipe from the study that tested it."""
        if not recipe.inputs:
            return True
        tested_it = any(row.recipe == recipe.id for row in self._own_rows("test"))
        return same_inputs(recipe.inputs, self._inputs, revised=tested_it)

    def _binding(self) -> list[Line]:
        return [line for line in self.lines() if line.outcome in self.outcomes and not line.example]

    def _same_as(self, series: int) -> set[int]:
        return {other for own in self.series.values() if series in own for other in own}

    @cached_property
    def _not_examples(self) -> set[str]:
        return set(self.records.scalars(sa.select(schema.ledger.c.study).filter_by(example=False).distinct()))

    def _own_rows(self, *uses: Use) -> list[sa.Row[Any]]:
        ledger = schema.ledger
        return list(
            self.records.execute(ledger.select().filter_by(study=self.study.name).where(ledger.c.use.in_(uses)))
        )

    def _last_entry(self, *uses: Use) -> list[sa.Row[Any]]:
        own = self._own_rows(*uses)
        last = max((row.entry for row in own), default=None)
        return [row for row in own if row.entry == last]

    def _series_last_used(self) -> dict[str, list[int]]:
        last = self._last_entry("development", "sealed", "test") or self._last_entry("live")
        return {row.market: [row.series] for row in last}


def entries_of(lines: Iterable[Line]) -> list[LedgerEntry]:
    """The entries that these lines belong to, oldest first, each from its earliest month to its latest."""
    by_entry: dict[int, list[Line]] = {}
    for line in lines:
        by_entry.setdefault(line.entry, []).append(line)
    return [
        LedgerEntry(
            Months.spanning([line.months for line in own]),
            own[0].use,
            own[0].study,
            own[0].tag,
            own[0].at,
            own[0].reason,
        )
        for _, own in sorted(by_entry.items())
    ]
