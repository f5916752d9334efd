"""Opened tests, as the records hold them."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import sqlalchemy as sa

from ebbwatch.errors import StudyError
from ebbwatch.evaluation.validation import Validation
from ebbwatch.records import schema
from ebbwatch.records.database import reading, rows
from ebbwatch.records.ledger import Ledger, Months
from ebbwatch.workspace.project import Project


@dataclass(frozen=True)
class Opening:
    """A test's opening, with every choice that was made before it."""

    id: int
    opened_at: str
    recipe: str
    text: str
    data_hash: str
    months: Months
    split: dict[str, dict[str, Any]]
    validation: Validation
    reuse: dict[str, Any] | None
    disclosures: list[str]


@dataclass(frozen=True)
class Tested(Opening):
    """An opening and its result."""

    scores: dict[str, Any]
    predictions: pd.DataFrame

    @property
    def reuse_note(self) -> str:
        """The mark that goes wherever a result on spent months is shown; empty for a clean one."""
        if not self.reuse:
            return ""
        return (
            f"Reused test: {self.reuse['spent_months']} of its months were already spent, and this is look "
            f"number {self.reuse['count'] + 1} at them. Reason given: {self.reuse['reason']}"
        )

    def summary(self) -> dict[str, Any]:
        marks = {"reused": bool(self.reuse), "reuse": self.reuse, "disclosures": self.disclosures}
        return self.scores | {"opened_at": self.opened_at} | marks


def opening_of(ledger: Ledger) -> Opening | None:
    """The opening of the ledger's own recipe on its own series."""
    openings = schema.openings
    own = openings.c.series.in_(ledger.series) & openings.c.recipe.in_(ledger.recipes(openings))
    number = ledger.records.scalar(sa.select(sa.func.min(openings.c.id)).where(own))
    return load_opening(ledger.records, number) if number else None


def load_opening(records: sa.Connection, number: int) -> Opening:
    (row,) = rows(records, schema.openings, id=number)
    opening = Opening(
        id=row.id,
        opened_at=row.at,
        recipe=rows(records, schema.recipes, id=row.recipe)[0].tag,
        text=row.text,
        data_hash=row.data_hash,
        months=Months(row.first, row.last),
        split=row.split,
        validation=Validation(**row.validation),
        reuse=row.reuse,
        disclosures=row.disclosures,
    )
    for result in rows(records, schema.results, opening=number):
        return Tested(**vars(opening), scores=result.scores, predictions=result.predictions)
    return opening


def last_opened(project: Project, study: str) -> sa.Row[*tuple[Any, ...]] | None:
    """The `at`, `text`, `settings` and `code` of the latest opening of a recipe that a study has run."""
    openings, recipes, ledger = schema.openings, schema.recipes, schema.ledger
    # A renamed study is in the ledger under its new name, though the opening keeps the old one.
    ran = sa.exists().where(
        ledger.c.study == study, ledger.c.recipe == openings.c.recipe, ledger.c.series == openings.c.series
    )
    query = sa.select(openings.c.at, openings.c.text, recipes.c.settings, recipes.c.code).join(recipes)
    with reading(project) as records:
        return records.execute(query.where(ran).order_by(openings.c.id.desc())).first()


def as_tested(project: Project, study: str) -> dict[str, str]:
    """The text of the study file, and the feature code that it reached, when its test was last opened."""
    if not (opened := last_opened(project, study)):
        raise StudyError(f"No test has been opened under the name {study}.")
    return {f"studies/{study}.toml": opened.text} | {f"studies/{name}.py": code for name, code in opened.code.items()}
