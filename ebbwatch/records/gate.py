"""The gate: a test opens once, on unspent months, and its spending is committed before a score exists."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import sqlalchemy as sa

from ebbwatch.errors import GateRefusal
from ebbwatch.evaluation.result import Result
from ebbwatch.evaluation.stages import Fingerprints
from ebbwatch.evaluation.study_file import StudyFile
from ebbwatch.evaluation.validation import Validation
from ebbwatch.records import schema
from ebbwatch.records.connections import add, rows
from ebbwatch.records.database import Records
from ebbwatch.records.ledger import Ledger, LedgerEntry, Months, Use, months_in
from ebbwatch.records.log import keep_models
from ebbwatch.records.openings import Opening, Tested, last_opened, load_opening, opening_of
from ebbwatch.redaction import without_secrets
from ebbwatch.splits import Outline
from ebbwatch.versions import versions

_ENTRIES_SHOWN = 4


@dataclass(frozen=True)
class Gate:
    """The rules for one study. Its `fingerprints` identify its series; `reason` overrides a refusal, on the record."""

    records: Records
    study: StudyFile[Any, Any]
    fingerprints: Fingerprints | None
    reason: str | None = None

    def tested(self) -> Tested[Any] | None:
        """The stored result of this recipe on this series."""
        with self.records.connection() as records:
            opening = opening_of(self._ledger(records))
        return opening if isinstance(opening, Tested) else None

    def entries(self) -> list[LedgerEntry]:
        with self.records.connection() as records:
            return self._ledger(records).entries()

    def obstacle(self, test: Months) -> str | None:
        """Why this recipe's test cannot be clean, if that is so."""
        with self.records.connection() as records:
            return _obstacle(self._ledger(records), test)

    def admit(self, development: Months, test: Months, *, to_open: bool) -> str | None:
        """Spend the months of training and validation, and keep the test's. Return any `obstacle`.

        A run that is meant to open the test is refused here if it would be refused there.
        """
        with self.records.transaction() as records:
            ledger = self._ledger(records)
            obstacle = _obstacle(ledger, test)
            if obstacle and to_open and not self.reason:
                raise GateRefusal(obstacle)
            self._spend(ledger, development, "development")
            if not ledger.spent_among(test):
                ledger.enter(test, "sealed")
        return obstacle

    def spend_live(self, months: Months) -> None:
        """Spend months after the sample, before forecasts are refitted or scored on them."""
        with self.records.transaction() as records:
            ledger = self._ledger(records)
            own = [entry for entry in ledger.entries() if entry.use == "live" and entry.study == self.study.name]
            if new := sorted(months.each - months_in(own)):
                self._spend(ledger, Months(str(pd.Period(ordinal=new[0], freq="M")), months.last), "live")

    def open(
        self,
        test: Months,
        split: Outline,
        validation: Validation[Any],
        data_hash: str,
        score: Callable[[Opening[Any]], Result],
    ) -> Tested[Any]:
        """Return the stored result, or finish an interrupted opening, or spend the months and score them."""
        with self.records.transaction() as records:
            ledger = self._ledger(records)
            opening = opening_of(ledger) or self._begin(ledger, test, split, validation, data_hash)
        with self.records.lock(f"opening-{opening.id}"):
            if tested := self.tested():
                return tested
            result = score(opening)
            with self.records.transaction() as records:
                if not rows(records, schema.results, opening=opening.id):
                    scores = result.scores.as_json()
                    add(records, schema.results, opening=opening.id, scores=scores, predictions=result.predictions)
                    keep_models(records, opening.id, result.refits, result.snapshot)
                return Tested(**vars(load_opening(records, opening.id, self.study.scores_type)))

    def edits_since_test(self) -> str | None:
        """How a study with no opening of its own differs from the recipe last tested under its name."""
        name = self.study.name
        with self.records.connection() as records:
            earlier = last_opened(records, name)
            if not earlier or opening_of(self._ledger(records)):
                return None
        changes = self.study.recipe.changes_since(earlier.settings, earlier.code, partial=earlier.partial)
        return "\n".join(
            [
                f"studies/{name}.toml no longer holds the recipe that was tested on {earlier.at[:10]}, "
                "so it issues no forecast:",
                *(f"  {change}" for change in changes or ["the data are another series"]),
                f"Undo that; `ebbwatch status {name} --tested` prints the file and the code as they were. "
                "To run a new recipe beside it, put that in a second study file.",
            ]
        )

    def _ledger(self, records: sa.Connection) -> Ledger:
        return Ledger(
            records,
            self.study,
            pd.Series(next(iter(self.fingerprints.values())).returns) if self.fingerprints else None,
        )

    def _spend(self, ledger: Ledger, months: Months, use: Use) -> None:
        sealed = ledger.sealed_among(months)
        if sealed and not self.reason:
            start = pd.Period(min(entry.months.first for entry in sealed)) - 1
            remedy = f"End validation before it with split.test_start = {start}-01" if use != "live" else ""
            raise GateRefusal(
                f"{self.study.name} would use the outcomes of {months}, and spoil a test that is sealed:\n"
                f"{_listed(sealed)}\n"
                f"{remedy + ', or open' if remedy else 'Open'} that test first. "
                "--reuse-test REASON goes ahead, and gives that test up."
            )
        ledger.enter(months, use, self.reason if sealed else None)

    def _begin(
        self, ledger: Ledger, test: Months, split: Outline, validation: Validation[Any], data_hash: str
    ) -> Opening[Any]:
        reuse = None
        if obstacle := _obstacle(ledger, test):
            if not self.reason:
                raise GateRefusal(obstacle)
            spent = ledger.spent_among(test)
            reuse = {
                "count": len({entry.recipe for entry in spent}),
                "spent_months": len(test.each & months_in(spent)),
                "reason": self.reason,
            }
        number = add(
            ledger.records,
            schema.openings,
            **ledger.enter(test, "test", self.reason if reuse else None),
            text=without_secrets(self.study.text),
            versions=versions(),
            data_hash=data_hash,
            split=split,
            validation=vars(validation) | {"scores": validation.scores.as_json()},
            reuse=reuse,
            disclosures=ledger.neighbours(test),
        )
        return load_opening(ledger.records, number, self.study.scores_type)


def _obstacle(ledger: Ledger, test: Months) -> str | None:
    spent = ledger.spent_among(test)
    if not spent or ledger.own_recipes(schema.openings):
        return None
    return (
        f"The test of {ledger.study.name} cannot be clean. It is about {test}, and "
        f"{len(test.each & months_in(spent))} of those months are spent for this series and label:\n"
        f"{_listed(spent)}\n"
        f"Go back to a recipe that was tested, or test on months after "
        f"{max(entry.months.last for entry in ledger.entries() if entry.use != 'sealed')}. "
        "--open-test --reuse-test REASON scores it anyway, marked as reused."
    )


def _listed(entries: list[LedgerEntry]) -> str:
    more = [f"and {len(entries) - _ENTRIES_SHOWN} more"] if len(entries) > _ENTRIES_SHOWN else []
    return "\n".join(f"  {line}" for line in [*entries[:_ENTRIES_SHOWN], *more])
