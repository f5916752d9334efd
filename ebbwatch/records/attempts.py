"""Attempts: every recipe that has been scored on validation. The more there are, the more the best is flattered."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from ebbwatch.evaluation.validation import Validation
from ebbwatch.records import schema
from ebbwatch.records.connections import add, rows
from ebbwatch.records.ledger import Ledger
from ebbwatch.records.months import Months
from ebbwatch.redaction import without_secrets
from ebbwatch.scoring.wording import counted


@dataclass(frozen=True)
class Tally:
    """How many `recipes` were tried on some month of a study's validation, and the `candidates` in them all."""

    recipes: int
    candidates: int

    def __str__(self) -> str:
        among = f", with {self.candidates:,} candidates in all," if self.candidates > self.recipes else ""
        return f"{counted(self.recipes, 'recipe')}{among} {'was' if self.recipes == 1 else 'were'} tried on validation"


def record_attempt(ledger: Ledger, validation: Validation[Any]) -> None:
    """Add the study's recipe with its validation scores, unless it has tried that one on these series before."""
    ledger.register()
    study, months = ledger.study, Months.of(validation.predictions)
    attempt = {"study": study.name, "recipe": ledger.recipe_id()}
    series = sorted(own[0] for own in ledger.series.values())
    if any(row.series == series and row.scores for row in rows(ledger.records, schema.attempts, **attempt)):
        return
    add(
        ledger.records,
        schema.attempts,
        **attempt,
        series=series,
        outcomes=ledger.outcomes,
        first=months.first,
        last=months.last,
        example=ledger.is_example,
        candidates=len(validation.leaderboard),
        text=without_secrets(study.text),
        scores=validation.scores.as_json(),
    )


def tally(ledger: Ledger, validation: Validation[Any]) -> Tally:
    """Count over the study's series and kinds of label, under any name. The study's own recipe is always among them."""
    months, table, own = Months.of(validation.predictions), schema.attempts, ledger.own_recipes()
    columns = [column for column in table.c if column.name not in ("text", "scores")]
    sharing = sa.select(*columns).where(table.c.first <= months.last, table.c.last >= months.first)
    all_series = ledger.all_series
    others = {
        row.recipe: row.candidates
        for row in ledger.records.execute(sharing.where(table.c.recipe.not_in(own)))
        if all_series.intersection(row.series)
        and set(ledger.outcomes) & set(row.outcomes)
        and not ledger.by_an_example(row)
    }
    return Tally(len(others) + 1, sum(others.values()) + len(validation.leaderboard))


def attempts_of(records: sa.Connection, study: str) -> list[sa.Row[Any]]:
    """A study's attempts, oldest first: each one's `at`, `text` and `scores`, and its recipe's columns.

    Format 1 kept the text and the scores of an attempt only if its test was opened.
    """
    attempts, recipes = schema.attempts, schema.recipes
    query = (
        sa.select(*attempts.c["at", "text", "scores"], *recipes.c["tag", "settings", "code"])
        .join(recipes)
        .where(attempts.c.study == study)
    )
    found = records.execute(query.order_by(attempts.c.id)).all()
    scored = {row.tag for row in found if row.scores}
    return [row for row in found if row.scores or row.tag not in scored]
