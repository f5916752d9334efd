"""Opened tests, as the records hold them."""

from dataclasses import dataclass
from typing import Any, Generic

import pandas as pd
import sqlalchemy as sa
from pydantic_core import to_jsonable_python

from ebbwatch.errors import StudyError
from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.evaluation.validation import ScoresOrJson, Validation
from ebbwatch.market.own_features import path_of
from ebbwatch.records import schema
from ebbwatch.records.attempts import Tally
from ebbwatch.records.connections import rows
from ebbwatch.records.database import Records
from ebbwatch.records.ledger import Ledger
from ebbwatch.records.months import Months
from ebbwatch.scoring.scores import Scores
from ebbwatch.splits import Outline, Part


@dataclass(frozen=True)
class Opening(Generic[ScoresOrJson]):
    """A test's opening, with every choice that was made before it. Format 1 recorded no `versions` or `attempts`.

    `markets` gives, for each market that the study has today, its name at the opening, or None if it is new.
    """

    id: int
    opened_at: str
    recipe: str
    text: str
    data_hash: str
    versions: dict[str, str]
    months: Months
    split: Outline
    validation: Validation[ScoresOrJson]
    attempts: Tally | None
    reuse: dict[str, Any] | None
    opened_with: list[str]
    disclosures: list[str]
    markets_at_opening: list[str]
    markets: dict[str, str | None]

    def recorded_name(self, market: str) -> str:
        """The name under which the records keep a market: that at the opening, or one that no tested market has."""
        if (then := self.markets.get(market, market)) is not None:
            return then
        return f"{market} (added)" if market != WHOLE and market in self.markets_at_opening else market

    @property
    def together(self) -> int:
        """How many recipes were opened together on these months, this one included."""
        return len(self.opened_with) + 1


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

    @property
    def context(self) -> list[str]:
        """What belongs beside the verdict: how much was tried, what was opened with it, and what had been seen."""
        said = [f"{self.attempts} before this test."] if self.attempts else []
        if self.opened_with:
            said.append(
                f"{self.together} recipes were opened together, this one and {', '.join(self.opened_with)}, "
                "so each needs stronger evidence than it would alone."
            )
        return [*said, *self.disclosures]

    def summary(self) -> dict[str, Any]:
        """The scores and their marks, as JSON."""
        marks = {"opened_at": self.opened_at, "reused": bool(self.reuse), "reuse": self.reuse}
        return (
            to_jsonable_python(self.scores) | marks | {"disclosures": self.disclosures, "opened_with": self.opened_with}
        )


def opening_of(ledger: Ledger, *, with_every_market: bool = False) -> Opening[Any] | None:
    """The opening of the ledger's own recipe on its own series.

    A study keeps its opening when it gains or loses a market, unless it is asked for `with_every_market`: to open a
    test without the losers is to try another recipe.
    """
    openings, name = schema.openings, ledger.study.name
    of_this_recipe = openings.c.recipe.in_(ledger.own_recipes())
    ranked = []
    for row in ledger.records.execute(sa.select(*openings.c["id", "study", "markets"]).where(of_this_recipe)):
        names_then = set(_names_at_opening(ledger, row.markets).values())
        has_all = all(series in ledger.all_series for series in row.markets.values())
        is_same = has_all and None not in names_then
        is_own = row.study == name and names_then != {None} and (has_all or not with_every_market)
        if is_same or is_own:
            ranked.append((not is_same, row.study != name, row.id))
    return load_opening(ledger, min(ranked)[-1]) if ranked else None


def companions_of(ledger: Ledger) -> set[tuple[str, int]]:
    """The studies and recipes of any opening that named the ledger's own recipe as opened with it."""
    own, companions = ledger.own_recipes(), set()
    for row in ledger.records.execute(sa.select(*schema.openings.c["study", "recipe", "opened_with"])):
        if any(recipe in own for _, recipe in row.opened_with):
            companions |= {(row.study, row.recipe), *map(tuple, row.opened_with)}
    return companions


def load_opening(ledger: Ledger, number: int) -> Opening[Any]:
    """The opening, which is `Tested` if it has its result."""
    records, scores_type = ledger.records, ledger.study.scores_type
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
        attempts=Tally(**row.attempts) if row.attempts else None,
        reuse=row.reuse,
        opened_with=[study for study, _ in row.opened_with],
        disclosures=row.disclosures,
        markets_at_opening=list(row.markets),
        markets=_names_at_opening(ledger, row.markets),
    )
    for result in rows(records, schema.results, opening=number):
        return Tested(**vars(opening), scores=scores_type.model_validate(result.scores), predictions=result.predictions)
    return opening


def verdicts_of_all_tests(records: Records) -> list[str]:
    with records.connection() as connection:
        return [scores["verdict"] for scores in connection.scalars(sa.select(schema.results.c.scores))]


def _names_at_opening(ledger: Ledger, series_then: dict[str, int]) -> dict[str, str | None]:
    """A market keeps its name if it can, and is otherwise known by its series."""
    name_of = {series: market for market, series in series_then.items()}
    return {
        market: market
        if series_then.get(market) in own
        else next((name_of[one] for one in own if one in name_of), None)
        for market, own in ledger.series.items()
    }


def last_opened(records: sa.Connection, study: str) -> sa.Row[*tuple[Any, ...]] | None:
    """The `at` and `text` of the latest opening of a recipe that a study has run, and that recipe's columns."""
    openings, recipes, ledger = schema.openings, schema.recipes, schema.ledger
    # A renamed study is in the ledger under its new name, though the opening keeps the old one.
    opened_on = ledger.alias()
    ran = sa.exists().where(
        ledger.c.study == study,
        ledger.c.recipe == openings.c.recipe,
        opened_on.c.recipe == ledger.c.recipe,
        opened_on.c.series == ledger.c.series,
        opened_on.c.study == openings.c.study,
        opened_on.c.use == "test",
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
    return files_of(study, opened)


def files_of(study: str, stored: Any) -> dict[str, str]:
    """By path, the `text` of a stored study file and the `code` of its recipe."""
    code = {f"studies/{path_of(module)}": source for module, source in stored.code.items()}
    return {f"studies/{study}.toml": stored.text} | code
