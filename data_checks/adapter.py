"""The one place that runs Great Expectations.

A suite turns a stage's output into a frame of evidence, indexed by what a failure should name (a day, a
month, a feature), and holds fixed expectations about that frame.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import great_expectations as gx
import great_expectations.expectations as gxe
import pandas as pd
from great_expectations.core import ExpectationSuiteValidationResult, ExpectationValidationResult
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from ebbwatch.findings import Finding, Severity

_NAMED = 5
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


@dataclass(frozen=True)
class Verdict:
    """What a suite found, and Great Expectations' own result for Data Docs."""

    findings: list[Finding]
    result: ExpectationSuiteValidationResult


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

    def run(self, *inputs: object) -> Verdict:
        """Build the evidence from `inputs` and validate it."""
        evidence = self.evidence(*inputs)
        with _ONE_AT_A_TIME:
            result = self._validate(evidence.reset_index(drop=True))
        by_name = {each.expectation_config.meta["check"]: each for each in result.results}  # type: ignore[union-attr]
        return Verdict([_finding(check, by_name[check.name], evidence) for check in self.checks], result)

    def _validate(self, evidence: pd.DataFrame) -> ExpectationSuiteValidationResult:
        context = gx.get_context(
            mode="ephemeral",
            project_config=DataContextConfig(
                store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
                progress_bars=ProgressBarsConfig(globally=False),
                analytics_enabled=False,
            ),
        )
        asset = context.data_sources.add_pandas("ebbwatch").add_dataframe_asset(self.name)
        batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": evidence})
        expectations = [
            check.expectation.copy(update={"meta": {"check": check.name}, "description": check.holds})
            for check in self.checks
        ]
        return batch.validate(
            gx.ExpectationSuite(self.name, expectations=expectations),
            result_format={"result_format": "COMPLETE", "partial_unexpected_count": _NAMED},
        )


def _finding(check: Check, result: ExpectationValidationResult, evidence: pd.DataFrame) -> Finding:
    fault = _fault(check, result, evidence)
    message = f"{check.holds} Not so: {fault}. {check.remedy}" if fault else check.holds
    return Finding(check.name, not fault, check.severity, message)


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
    places = rows.index[:_NAMED].astype(str)
    if check.detail:
        places = [f"{place} ({detail})" for place, detail in zip(places, rows[check.detail], strict=False)]
    more = f" and {len(rows) - _NAMED} more" if len(rows) > _NAMED else ""
    return ", ".join(places) + more
