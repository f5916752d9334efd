"""The gate: a test opens once, on unspent months, and its spending is committed before a score exists."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import sqlalchemy as sa

from ebbwatch.errors import GateRefusal
from ebbwatch.evaluation.study import Study, parse_recipe
from ebbwatch.evaluation.validation import Validation
from ebbwatch.records import schema
from ebbwatch.records.database import add, reading, rows, writing
from ebbwatch.records.ledger import Entry, Ledger, Months, Use, months_in
from ebbwatch.records.openings import Opening, Tested, last_opened, load_opening, opening_of

_ENTRIES_SHOWN = 4


@dataclass(frozen=True)
class Gate:
    """The rules for one study. `returns` identify its series; `reason` overrides a refusal, on the record."""

    study: Study[Any]
    returns: pd.Series | None
    reason: str | None = None

    def tested(self) -> Tested | None:
        """The stored result of this recipe on this series."""
        with reading(self.study.project) as records:
            opening = opening_of(self._ledger(records))
        return opening if isinstance(opening, Tested) else None

    def entries(self) -> list[Entry]:
        with reading(self.study.project) as records:
            return self._ledger(records).entries()

    def obstacle(self, test: Months) -> str | None:
        """Why this recipe's test cannot be clean, if that is so."""
        with reading(self.study.project) as records:
            return _obstacle(self._ledger(records), test)

    def admit(self, development: Months, test: Months, *, to_open: bool) -> str | None:
        """Spend the months of training and validation, and keep the test's. Return any `obstacle`.

        A run that is meant to open the test is refused here if it would be refused there.
        """
        with writing(self.study.project) as records:
            ledger = self._ledger(records)
            obstacle = _obstacle(ledger, test)
            if obstacle and to_open and not self.reason:
                raise GateRefusal(obstacle)
            self._spend(ledger, development, "development")
            if not ledger.spenders_of(test):
                ledger.enter(test, "sealed")
        return obstacle

    def spend_live(self, months: Months) -> None:
        """Spend months after the sample, before forecasts are refitted or scored on them."""
        with writing(self.study.project) as records:
            ledger = self._ledger(records)
            own = [entry for entry in ledger.entries() if entry.use == "live" and entry.study == self.study.name]
            if new := sorted(months.each - months_in(own)):
                self._spend(ledger, Months(str(pd.Period(ordinal=new[0], freq="M")), months.last), "live")

    def open(
        self,
        test: Months,
        split: dict[str, Any],
        validation: Validation,
        data_hash: str,
        score: Callable[[Opening], tuple[dict[str, Any], pd.DataFrame]],
    ) -> Tested:
        """Return the stored result, or finish an interrupted opening, or spend the months and score them."""
        project = self.study.project
        with writing(project) as records:
            ledger = self._ledger(records)
            opening = opening_of(ledger) or self._begin(ledger, test, split, validation, data_hash)
        with project.lock(f"opening-{opening.id}"):
            if tested := self.tested():
                return tested
            scores, predictions = score(opening)
            with writing(project) as records:
                if not rows(records, schema.results, opening=opening.id):
                    add(records, schema.results, opening=opening.id, scores=scores, predictions=predictions)
                return Tested(**vars(load_opening(records, opening.id)))

    def departure(self) -> str | None:
        """How a study with no opening of its own differs from the recipe last tested under its name."""
        earlier = last_opened(self.study.project, self.study.name)
        with reading(self.study.project) as records:
            if not earlier or opening_of(self._ledger(records)):
                return None
        changes = self.study.recipe.differences(parse_recipe(earlier.settings, earlier.code))
        name = self.study.name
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
        return Ledger(records, self.study, self.returns)

    def _spend(self, ledger: Ledger, months: Months, use: Use) -> None:
        keepers = ledger.keepers_of(months)
        if keepers and not self.reason:
            start = pd.Period(min(entry.months.first for entry in keepers)) - 1
            remedy = f"End validation before it with split.test_start = {start}-01" if use != "live" else ""
            raise GateRefusal(
                f"{self.study.name} would use the outcomes of {months}, and spoil a test that is sealed:\n"
                f"{_listed(keepers)}\n"
                f"{remedy + ', or open' if remedy else 'Open'} that test first. "
                "--reuse-test REASON goes ahead, and gives that test up."
            )
        ledger.enter(months, use, self.reason if keepers else None)

    def _begin(
        self, ledger: Ledger, test: Months, split: dict[str, Any], validation: Validation, data_hash: str
    ) -> Opening:
        reuse = None
        if obstacle := _obstacle(ledger, test):
            if not self.reason:
                raise GateRefusal(obstacle)
            spenders = ledger.spenders_of(test)
            reuse = {
                "count": len({entry.recipe for entry in spenders}),
                "spent_months": len(test.each & months_in(spenders)),
                "reason": self.reason,
            }
        number = add(
            ledger.records,
            schema.openings,
            **ledger.enter(test, "test", self.reason if reuse else None),
            text=self.study.text,
            data_hash=data_hash,
            split=split,
            validation=vars(validation),
            reuse=reuse,
            disclosures=ledger.neighbours(test),
        )
        return load_opening(ledger.records, number)


def _obstacle(ledger: Ledger, test: Months) -> str | None:
    spenders = ledger.spenders_of(test)
    if not spenders or ledger.recipes(schema.openings):
        return None
    return (
        f"The test of {ledger.study.name} cannot be clean. It is about {test}, and "
        f"{len(test.each & months_in(spenders))} of those months are spent for this series and label:\n"
        f"{_listed(spenders)}\n"
        f"Go back to a recipe that was tested, or test on months after "
        f"{max(entry.months.last for entry in ledger.entries() if entry.use != 'sealed')}. "
        "--open-test --reuse-test REASON scores it anyway, marked as reused."
    )


def _listed(entries: list[Entry]) -> str:
    more = [f"and {len(entries) - _ENTRIES_SHOWN} more"] if len(entries) > _ENTRIES_SHOWN else []
    return "\n".join(f"  {line}" for line in [*entries[:_ENTRIES_SHOWN], *more])
