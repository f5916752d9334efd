"""Running a suite with Great Expectations. Its verdict is the check's; this only puts failures into words."""

import threading
from functools import cache
from typing import Any

import pandas as pd

from data_checks import data_docs
from data_checks.suite import Check, Expectations, Suite
from data_checks.verdicts import surely_met
from ebbwatch.findings import Checked, Finding, expected_but_found
from ebbwatch.reading.files import some
from ebbwatch.stages import Values, call_with
from ebbwatch.startup import quick_imports

with quick_imports():
    import great_expectations as gx
    from great_expectations.core import ExpectationValidationResult
    from great_expectations.core.batch_definition import BatchDefinition
    from great_expectations.data_context.types.base import (
        DataContextConfig,
        InMemoryStoreBackendDefaults,
        ProgressBarsConfig,
    )

_NAMED_IN_A_MESSAGE, _NAMED_IN_DATA_DOCS = 5, 50_000
# A context is global state: validations in two threads give each other's results.
_ONE_AT_A_TIME = threading.Lock()


def validate(suite: Suite, values: Values) -> Checked:
    frame = call_with(suite.frame, values)
    has_rows = gx.expectations.ExpectTableRowCountToBeBetween(min_value=1)
    expected = {check.name: _by_key(call_with(check.expect, values)) for check in suite.checks}
    of_all = _by_key([has_rows])
    distinct = of_all | {key: each for own in expected.values() for key, each in own.items()}

    failures = _failures(suite.name, frame.reset_index(drop=True), distinct)
    findings = []
    for check in suite.checks:
        failed = [failures[key] for key in of_all | expected[check.name] if key in failures]
        findings.append(_finding(suite, check, tuple(expected[check.name]), failed, frame))
    return Checked(findings, data_docs.section(suite.name, distinct, failures.keys(), findings))


def _failures(name: str, frame: pd.DataFrame, expectations: dict[str, Any]) -> dict[str, ExpectationValidationResult]:
    """Listing the failing rows is slow, so it is asked only of the expectations that are not plainly met."""
    with _ONE_AT_A_TIME:
        met = surely_met(frame, expectations)
        doubted = {key: each for key, each in expectations.items() if key not in met}
        results = _validate(name, frame, doubted, "COMPLETE") if doubted else {}
    return {key: result for key, result in results.items() if not result.success}


def _validate(
    name: str, frame: pd.DataFrame, expectations: dict[str, Any], form: str
) -> dict[str, ExpectationValidationResult]:
    """Results do not come in the suite's order, so each expectation carries its key."""
    suite = gx.ExpectationSuite(name, [each.copy(update={"meta": {"key": key}}) for key, each in expectations.items()])
    validated = _batches().get_batch({"dataframe": frame}).validate(suite, result_format={"result_format": form})
    by_key = {each.expectation_config.meta["key"]: each for each in validated.results}  # type: ignore[union-attr]
    return {key: by_key[key] for key in expectations}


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
    asset = context.data_sources.add_pandas("ebbwatch").add_dataframe_asset("frame")
    return asset.add_batch_definition_whole_dataframe("all")


def _by_key(expectations: Expectations) -> dict[str, Any]:
    return {_key(each.configuration): each for each in expectations}


def _key(configuration: Any) -> str:
    """An expectation in a line. Checks that expect the same share one result."""
    arguments = ", ".join(f"{name}={value}" for name, value in sorted(configuration.kwargs.items()))
    return f"{configuration.type}({arguments})"


def _finding(
    suite: Suite,
    check: Check,
    expectations: tuple[str, ...],
    failed: list[ExpectationValidationResult],
    frame: pd.DataFrame,
) -> Finding:
    if not failed:
        return Finding(check.name, True, check.severity, check.holds, expectations, len(frame))
    positions = sorted({position for result in failed for position in result.result.get("unexpected_index_list") or []})
    rows = frame.iloc[positions]
    if isinstance(rows.index, pd.DatetimeIndex | pd.PeriodIndex | pd.MultiIndex):
        rows = rows.sort_index(ascending=False, kind="stable")
    if frame.empty:
        places = ["there are no rows"]
    elif positions:
        places = _places(suite, check, rows.head(_NAMED_IN_DATA_DOCS))
    else:
        places = [_whole_column(check, failed[0], frame)]
    unnamed = max(len(positions) - _NAMED_IN_DATA_DOCS, 0)
    in_sentences = suite.whole_study and all(place.endswith(".") for place in places)
    found = " ".join(places) if in_sentences else some(places, _NAMED_IN_A_MESSAGE, unlisted=unnamed)
    said = f"{found.rstrip('.')}." if suite.whole_study else expected_but_found(check.holds, found)
    message = f"{said} {check.remedy}".strip()
    note = _is_note(check, rows)
    return Finding(check.name, False, check.severity, message, expectations, len(frame), len(rows), note, tuple(places))


def _is_note(check: Check, failing: pd.DataFrame) -> bool:
    if check.severity == "error" or failing.empty:
        return False
    return check.note if isinstance(check.note, bool) else bool(failing[check.note].all())


def _places(suite: Suite, check: Check, rows: pd.DataFrame) -> list[str]:
    labels = list(map(_label, rows.index))
    details = _details(check, rows)
    if suite.whole_study:
        return details
    named = (f"{label} ({detail})" if detail else label for label, detail in zip(labels, details, strict=True))
    return list(dict.fromkeys(named))


def _label(label: object) -> str:
    """A day, a month or a name; or a pair of a day and its market."""
    if isinstance(label, tuple):
        return " ".join(map(_label, reversed(label)))
    return f"{label:%Y-%m-%d}" if isinstance(label, pd.Timestamp) else str(label)


def _details(check: Check, rows: pd.DataFrame) -> list[str]:
    if callable(check.detail):
        return list(pd.Series(check.detail(rows)).astype("str").fillna(""))
    return [check.detail.format(**row) if check.detail else "" for row in rows.to_dict("records")]


def _whole_column(check: Check, result: ExpectationValidationResult, frame: pd.DataFrame) -> str:
    """Why an expectation failed, where no row is to blame."""
    arguments = result.expectation_config.kwargs  # type: ignore[union-attr]
    columns = [arguments[name] for name in ("column", "column_A", "column_B") if name in arguments]
    if absent := [column for column in columns if column not in frame]:
        return f"there is no {absent[0]} column"
    if "observed_value" not in result.result:
        return f"it could not be checked ({result.exception_info})"
    return _details(check, frame.tail(1))[0] or f"{', '.join(columns)}: {result.result['observed_value']}"
