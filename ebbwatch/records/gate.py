"""The gate: a test opens once, on unspent months, and its spending is committed before a score exists."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ebbwatch.errors import GateRefusal
from ebbwatch.evaluation.result import Result
from ebbwatch.evaluation.stages import Fingerprints, Splits
from ebbwatch.evaluation.study_file import StudyFile
from ebbwatch.evaluation.validation import Validation
from ebbwatch.records import attempts, schema
from ebbwatch.records.connections import add, rows
from ebbwatch.records.database import Records
from ebbwatch.records.disclosures import disclosures
from ebbwatch.records.ledger import Ledger, LedgerEntry, Line, Use, entries_of
from ebbwatch.records.log import keep_models
from ebbwatch.records.months import Claim, Months, claim_of
from ebbwatch.records.openings import Opening, Tested, companions_of, last_opened, load_opening, opening_of
from ebbwatch.records.retirements import retired_studies
from ebbwatch.redaction import without_secrets
from ebbwatch.scoring.wording import OTHER_DATA, retired_note
from ebbwatch.splits import Table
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
        """The stored result of this recipe on these series."""
        with self._reading() as ledger:
            opening = opening_of(ledger)
        return opening if isinstance(opening, Tested) else None

    def entries(self) -> list[LedgerEntry]:
        """The spent months, and the tests that are still sealed and clean."""
        with self._reading() as ledger:
            return entries_of([*ledger.spent(), *ledger.sealed()])

    def obstacle(self, splits: Splits) -> str | None:
        """Why this recipe's test cannot be clean, if that is so."""
        with self._reading() as ledger:
            return _obstacle(ledger, _test_of(splits))

    def tally(self, validation: Validation[Any]) -> attempts.Tally:
        with self._reading() as ledger:
            return attempts.tally(ledger, validation)

    def admit(self, splits: Splits, *, to_open: bool) -> bool:
        """Spend the months of training and validation, keep the test's, and say whether those are unspent.

        A run that is meant to open the test is refused here if it would be refused there.
        """
        test = _test_of(splits)
        with self._writing() as ledger:
            if to_open and not opening_of(ledger, with_every_market=True):
                self._require_openable(ledger, test)
            is_clean = not _obstacle(ledger, test)
            self._spend(ledger, claim_of(splits.development, splits.fingerprints), "development")
            ledger.enter(test, "sealed")
        return is_clean

    def record_attempt(self, validation: Validation[Any]) -> None:
        with self._writing() as ledger:
            attempts.record_attempt(ledger, validation)

    def spend_live(self, matured: pd.DataFrame, fingerprints: Fingerprints) -> None:
        """Spend the months of rows after the sample, before forecasts are refitted or scored on them.

        The `fingerprints` reach the end of the files, so that the series are known by those months too.
        """
        with replace(self, fingerprints=fingerprints)._writing() as ledger:
            ledger.register()
            own = [line for line in ledger.lines() if line.use == "live" and line.study == self.study.name]
            new = {}
            for market, months in claim_of(Table(matured), fingerprints).items():
                done = [line.months.each for line in own if line.series in ledger.series[market]]
                if left := months.each.difference(*done):
                    new[market] = Months(min(left), months.last)
            if new:
                self._spend(ledger, new, "live")

    def open(
        self,
        splits: Splits,
        validation: Validation[Any],
        data_hash: str,
        score: Callable[[Opening[Any]], Result],
        together: Collection[str] = (),
    ) -> Tested[Any]:
        """Return the stored result, or finish an interrupted opening, or spend the months and score them.

        `together` names the studies that the same command opens. Each has been admitted already.
        """
        with self._writing() as ledger:
            opening = opening_of(ledger, with_every_market=True)
            opening = opening or self._begin(ledger, splits, validation, data_hash, together)
        with self.records.lock(f"opening-{opening.id}"):
            with self._reading() as ledger:
                opening = load_opening(ledger, opening.id)
            if isinstance(opening, Tested):
                return opening
            result = score(opening)
            with self._writing() as ledger:
                if not rows(ledger.records, schema.results, opening=opening.id):
                    values = {"scores": result.scores.as_json(), "predictions": result.predictions}
                    add(ledger.records, schema.results, opening=opening.id, **values)
                    keep_models(ledger.records, opening.id, result.refits, result.snapshot)
                return Tested(**vars(load_opening(ledger, opening.id)))

    def edits_since_test(self) -> str | None:
        """How a study with no opening of its own differs from the recipe last tested under its name."""
        name = self.study.name
        with self._reading() as ledger:
            earlier = last_opened(ledger.records, name)
            if not earlier or opening_of(ledger):
                return None
        changes = self.study.recipe.changes_since(earlier.settings, earlier.code, partial=earlier.partial)
        return "\n".join(
            [
                f"studies/{name}.toml no longer holds the recipe that was tested on {earlier.at[:10]}, "
                "so it issues no forecast:",
                *(f"  {change}" for change in changes or [OTHER_DATA]),
                f"Undo that; `ebbwatch status {name} --tested` prints the file and the code as they were. "
                "To run a new recipe beside it, put that in a second study file.",
            ]
        )

    @contextmanager
    def _reading(self) -> Iterator[Ledger]:
        with self.records.connection() as records:
            yield Ledger(records, self.study, self.fingerprints)

    @contextmanager
    def _writing(self) -> Iterator[Ledger]:
        with self.records.transaction() as records:
            yield Ledger(records, self.study, self.fingerprints)

    def _spend(self, ledger: Ledger, claim: Claim, use: Use) -> None:
        ledger.enter(claim, use, self.reason if self._spoils_a_sealed_test(ledger, claim, use) else None)

    def _spoils_a_sealed_test(self, ledger: Ledger, claim: Claim, use: Use) -> bool:
        """That is refused without a reason. A study's own unopened test moves with its file."""
        others = [line for line in ledger.touching(claim, ledger.sealed()) if line.study != self.study.name]
        if others and not self.reason:
            start = pd.Period(min(line.months.first for line in others)) - 1
            remedy = (
                f"End validation before it with split.test_start = {start}-01, or open"
                if use == "development"
                else "Open"
            )
            raise GateRefusal(
                f"{self.study.name} would use the outcomes of {Months.spanning(claim.values())}, and spoil a test "
                f"that is sealed:\n{_listed(others)}\n"
                f"{remedy} that test first. `ebbwatch retire {others[0].study}` gives it up; so does going ahead "
                "with --reuse-test REASON."
            )
        return bool(others)

    def _require_openable(self, ledger: Ledger, test: Claim) -> None:
        if self.study.name in retired_studies(ledger.records):
            raise GateRefusal(retired_note(self.study.name))
        if (obstacle := _obstacle(ledger, test)) and not self.reason:
            raise GateRefusal(obstacle)
        if ledger.is_example:
            self._spoils_a_sealed_test(ledger, test, "test")

    def _begin(
        self, ledger: Ledger, splits: Splits, validation: Validation[Any], data_hash: str, together: Collection[str]
    ) -> Opening[Any]:
        test = _test_of(splits)
        self._require_openable(ledger, test)
        attempts.record_attempt(ledger, validation)
        spent, months = _spent_before(ledger, test), Months.spanning(test.values())
        reuse = {
            "count": len({line.tag for line in spent}),
            "spent_months": _months_spent(test, spent),
            "reason": self.reason,
        }
        values = {
            "text": without_secrets(self.study.text),
            "versions": versions(),
            "data_hash": data_hash,
            "split": splits.outline,
            "validation": vars(validation) | {"scores": validation.scores.as_json()},
            "attempts": attempts.tally(ledger, validation),
            "reuse": reuse if spent else None,
            "opened_with": _companions(ledger, test, together),
            "disclosures": disclosures(ledger, test),
            "markets": {market: own[0] for market, own in ledger.series.items()},
        }
        overridden = spent or (ledger.is_example and self._spoils_a_sealed_test(ledger, test, "test"))
        recipe = ledger.enter(test, "test", self.reason if overridden else None)
        claim = {"study": self.study.name, "recipe": recipe, "first": months.first, "last": months.last}
        return load_opening(ledger, add(ledger.records, schema.openings, **claim, **values))


def _test_of(splits: Splits) -> Claim:
    return claim_of(Table(splits.part("test")), splits.fingerprints)


def _spent_before(ledger: Ledger, test: Claim) -> list[Line]:
    """The uses of the test's months that could have shaped this recipe. A bundled example's was shaped by none."""
    if ledger.is_example:
        return []
    companions = companions_of(ledger)
    spent = ledger.touching(test, ledger.spent())
    return [line for line in spent if line.use != "test" or (line.study, line.recipe) not in companions]


def _companions(ledger: Ledger, test: Claim, together: Collection[str]) -> list[tuple[str, int]]:
    """Each other study and recipe that is opened with this one, on some of the same months."""
    if ledger.is_example:
        return []
    tested_earlier = {(line.series, line.recipe) for line in ledger.spent() if line.use == "test"}
    kept = [line for line in ledger.touching(test, ledger.kept()) if (line.series, line.recipe) not in tested_earlier]
    fixed = {*companions_of(ledger), *((line.study, line.recipe) for line in kept if line.study in together)}
    own = ledger.own_recipes()
    # Copies of one recipe share one opening, and count once.
    by_recipe = {recipe: study for study, recipe in sorted(fixed, reverse=True) if recipe not in own}
    return sorted((study, recipe) for recipe, study in by_recipe.items())


def _obstacle(ledger: Ledger, test: Claim) -> str | None:
    spent = _spent_before(ledger, test)
    if not spent or opening_of(ledger, with_every_market=True):
        return None
    return (
        f"The test of {ledger.study.name} cannot be clean. It is about {Months.spanning(test.values())}, and "
        f"{_months_spent(test, spent)} of those months are spent for this series and label:\n"
        f"{_listed(spent)}\n"
        f"Go back to a recipe that was tested, or test on months after "
        f"{max(line.months.last for line in ledger.spent())}. "
        "--open-test --reuse-test REASON scores it anyway, marked as reused."
    )


def _months_spent(test: Claim, spent: list[Line]) -> int:
    """How many of the test's months are among those spent."""
    seen = frozenset().union(*(months.each for months in {line.months for line in spent}))
    return len(Months.spanning(test.values()).each & seen)


def _listed(lines: list[Line]) -> str:
    entries = entries_of(lines)
    more = [f"and {len(entries) - _ENTRIES_SHOWN} more"] if len(entries) > _ENTRIES_SHOWN else []
    return "\n".join(f"  {line}" for line in [*entries[:_ENTRIES_SHOWN], *more])
