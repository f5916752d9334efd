"""Opened tests, as the records hold them."""

from dataclasses import dataclass
from typing import Any, Generic

import pandas as pd
import sqlalchemy as sa
from pydantic_core import to_jsonable_python

from ebbwatch.errors import StudyError
from ebbwatch.evaluation.validation import ScoresOrJson, Validation
from ebbwatch.market.own_features import path_of
from ebbwatch.records import schema
from ebbwatch.records.connections import rows
from ebbwatch.records.database import Records
from ebbwatch.records.ledger import Ledger, Months
from ebbwatch.scoring.scores import Scores
from ebbwatch.splits import Outline, Part


@dataclass(frozen=True)
class Opening(Generic[ScoresOrJson]):
    """A test's opening, with every choice that was made before it. Format 1 recorded no `versions`."""

    id: int
    opened_at: str
    recipe: str
    text: str
    data_hash: str
    versions: dict[str, str]
    months: Months
    split: Outline
    validation: Validation[ScoresOrJson]
    reuse: dict[str, Any] | None
    disclosures: list[str]


@dataclass(frozen=True)
class Tested(Opening[ScoresOrJson]):
    """An opening and its result."""

    scores: ScoresOrJson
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
        """The scores and their marks, as JSON."""
        marks = {"opened_at": self.opened_at, "reused": bool(self.reuse), "reuse": self.reuse}
        return to_jsonable_python(self.scores) | marks | {"disclosures": self.disclosures}


def opening_of(ledger: Ledger) -> Opening[Any] | None:
    """The opening of the ledger's own recipe on its own series."""
    openings = schema.openings
    own = openings.c.series.in_(ledger.series) & openings.c.recipe.in_(ledger.own_recipes(openings))
    number = ledger.records.scalar(sa.select(sa.func.min(openings.c.id)).where(own))
    return load_opening(ledger.records, number, ledger.study.scores_type) if number else None


def load_opening(records: sa.Connection, number: int, scores_type: type[Scores]) -> Opening[Any]:
    """The opening, which is `Tested` if it has its result."""
    (row,) = rows(records, schema.openings, id=number)
    opening: Opening[Scores] = Opening(
        id=row.id,
        opened_at=row.at,
        recipe=rows(records, schema.recipes, id=row.recipe)[0].tag,
        text=row.text,
        data_hash=row.data_hash,
        versions=row.versions,
        months=Months(row.first, row.last),
        split=Outline(**{name: Part(**part) for name, part in row.split.items()}),
        validation=Validation(**row.validation | {"scores": scores_type.model_validate(row.validation["scores"])}),
        reuse=row.reuse,
        disclosures=row.disclosures,
    )
    for result in rows(records, schema.results, opening=number):
        return Tested(**vars(opening), scores=scores_type.model_validate(result.scores), predictions=result.predictions)
    return opening


def last_opened(records: sa.Connection, study: str) -> sa.Row[*tuple[Any, ...]] | None:
    """The `at` and `text` of the latest opening of a recipe that a study has run, and that recipe's columns."""
    openings, recipes, ledger = schema.openings, schema.recipes, schema.ledger
    # A renamed study is in the ledger under its new name, though the opening keeps the old one.
    ran = sa.exists().where(
        ledger.c.study == study, ledger.c.recipe == openings.c.recipe, ledger.c.series == openings.c.series
    )
    query = sa.select(openings.c.at, openings.c.text, recipes.c.settings, recipes.c.code, recipes.c.partial).join(
        recipes
    )
    return records.execute(query.where(ran).order_by(openings.c.id.desc())).first()


def as_tested(records: Records, study: str) -> dict[str, str]:
    """The text of the study file, and the feature code that it reached, when its test was last opened."""
    with records.connection() as connection:
        opened = last_opened(connection, study)
    if not opened:
        raise StudyError(f"No test has been opened under the name {study}.")
    code = {f"studies/{path_of(module)}": source for module, source in opened.code.items()}
    return {f"studies/{study}.toml": opened.text} | code
