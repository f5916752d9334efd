"""The one place that runs Great Expectations.

A suite turns a stage's output into a frame of evidence, indexed by what a failure should name (a day, a
month, a feature), and holds fixed expectations about that frame.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import great_expectations as gx
import great_expectations.expectations as gxe
import pandas as pd
from great_expectations.core import ExpectationSuiteValidationResult, ExpectationValidationResult
from great_expectations.core.batch_definition import BatchDefinition
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from data_checks import data_docs
from ebbwatch.findings import Checked, Finding, Severity, expected_but_found
from ebbwatch.reading.files import some

_NAMED = 5
# The index of evidence that is about a study as a whole, whose details are full sentences.
_WHOLE = pd.Index(["the study"])
# A context is global state: validations in two threads give each other's results.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Check:
    """One expectation, in the user's words.

    `detail` names a text column of the evidence that says what is wrong with each failing row.
    """

    name: str
    holds: str
    expectation: gxe.Expectation
    remedy: str
    severity: Severity = "error"
    detail: str | None = None


def only(column: str, value: object) -> gxe.Expectation:
    """Expect one value in a column."""
    return gxe.ExpectColumnValuesToBeInSet(column=column, value_set=[value])


def flag(name: str, holds: str, remedy: str, severity: Severity = "error", detail: str | None = None) -> Check:
    """A check that the evidence's column of the same name is true in every row."""
    return Check(name, holds, only(name, True), remedy, severity, detail)


@dataclass(frozen=True)
class Suite:
    """Checks on one frame of evidence.

    Great Expectations passes empty frames and skips nulls, so here both fail: the evidence must have rows,
    and a null in a column that a check reads counts against that check. Where a check does not apply to
    a row, the evidence holds a passing value.
    """

    name: str
    evidence: Callable[..., pd.DataFrame]
    checks: Sequence[Check]

    def run(self, *inputs: object) -> Checked:
        """Build the evidence from `inputs` and validate it."""
        evidence = self.evidence(*inputs)
        # Listing the failing rows doubles the cost of an expectation, so it is asked only of those that fail.
        result = self._validate(evidence, self.checks, "BOOLEAN_ONLY")
        results = _by_check(result)
        if failed := [check for check in self.checks if not results[check.name].success]:
            results |= _by_check(self._validate(evidence, failed, "COMPLETE"))
        findings = [_finding(check, results[check.name], evidence) for check in self.checks]
        for finding in findings:
            results[finding.name].success = finding.passed
        result.results = list(results.values())
        return Checked(findings, data_docs.section(self.name, result, findings))

    def _validate(self, evidence: pd.DataFrame, checks: Sequence[Check], form: str) -> ExpectationSuiteValidationResult:
        expectations = [
            check.expectation.copy(update={"meta": {"check": check.name}, "description": check.holds})
            for check in checks
        ]
        with _ONE_AT_A_TIME:
            batch = _batches().get_batch({"dataframe": evidence.reset_index(drop=True)})
            return batch.validate(
                gx.ExpectationSuite(self.name, expectations=expectations),
                result_format={"result_format": form, "partial_unexpected_count": _NAMED},
            )


def watchlist(name: str, watched: Mapping[str, tuple[str, str]]) -> Suite:
    """A suite of warnings about a study as a whole. `watched` gives each one's expectation and remedy.

    Its input says for each warning what is wrong, if anything.
    """

    def evidence(concerns: Mapping[str, str | None]) -> pd.DataFrame:
        details = {f"{check}_detail": concern or "" for check, concern in concerns.items()}
        return pd.DataFrame({check: not concern for check, concern in concerns.items()} | details, _WHOLE)

    return Suite(
        name, evidence, [flag(check, *words, "warning", f"{check}_detail") for check, words in watched.items()]
    )


@cache
def _batches() -> BatchDefinition[Any]:
    context = gx.get_context(
        mode="ephemeral",
        project_config=DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
            progress_bars=ProgressBarsConfig(globally=False),
            analytics_enabled=False,
        ),
    )
    asset = context.data_sources.add_pandas("ebbwatch").add_dataframe_asset("evidence")
    return asset.add_batch_definition_whole_dataframe("all")


def _by_check(result: ExpectationSuiteValidationResult) -> dict[str, ExpectationValidationResult]:
    """Results do not come in the suite's order."""
    return {each.expectation_config.meta["check"]: each for each in result.results}  # type: ignore[union-attr]


def _finding(check: Check, result: ExpectationValidationResult, evidence: pd.DataFrame) -> Finding:
    fault = _fault(check, result, evidence)
    if not fault:
        return Finding(check.name, True, check.severity, check.holds)
    said = f"{fault.rstrip('.')}." if evidence.index.equals(_WHOLE) else expected_but_found(check.holds, fault)
    return Finding(check.name, False, check.severity, f"{said} {check.remedy}".strip())


def _fault(check: Check, result: ExpectationValidationResult, evidence: pd.DataFrame) -> str:
    """Name the rows that fail, or return nothing if the check holds."""
    if evidence.empty:
        return "there are no rows"
    read = [getattr(check.expectation, key, None) for key in ("column", "column_A", "column_B")]
    columns = [column for column in read if column]
    if absent := [column for column in columns if column not in evidence]:
        return f"there is no column {absent[0]!r}"
    failing = evidence[columns].isna().any(axis=1).to_numpy(copy=True)
    failing[result.result.get("unexpected_index_list") or []] = True
    if not failing.any():
        return "" if result.success else f"found {result.result.get('observed_value', result.exception_info)}"
    rows = evidence[failing]
    if evidence.index.equals(_WHOLE):
        return str(rows[check.detail].iloc[0])
    places = list(map(_place, rows.index))
    if check.detail:
        places = [f"{place} ({detail})" for place, detail in zip(places, rows[check.detail], strict=True)]
    return some(places, _NAMED)


def _place(label: object) -> str:
    return f"{label:%Y-%m-%d}" if isinstance(label, pd.Timestamp) else str(label)
