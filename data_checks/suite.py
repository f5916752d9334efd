"""How checks are declared.

A suite makes one frame from what a stage took and made, indexed by what a failure should name: a day, a month or
a feature. Wherever Great Expectations can state the rule, the frame holds the real columns. Only an audit, whose
rule it cannot state, brings a column of findings. The functions here take a stage's values by name, as stages do.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

import pandas as pd

from data_checks import gxe
from ebbwatch.findings import Checked, Severity
from ebbwatch.stages import Values

Expectations = list[Any]


@dataclass(frozen=True)
class Check:
    """A rule in the user's words. It holds if every expectation that `expect` makes is met.

    `detail` says what is wrong with the failing rows: it is a function of them, or a template over their columns.
    An expectation on a whole column has no failing rows, and then `detail` is given the last row.
    A warning is only a `note` on history if that is True, or names a column that is true in every failing row.
    """

    name: str
    holds: str
    expect: Callable[..., Expectations]
    remedy: str = ""
    severity: Severity = "error"
    detail: str | Callable[[pd.DataFrame], Any] | None = None
    note: bool | str = False


@dataclass(frozen=True)
class Suite:
    """Checks on one frame. Great Expectations passes an empty frame, so each also expects it to have rows.

    The details of a suite about the `whole_study` are sentences, and are all that its failures say.
    """

    name: str
    frame: Callable[..., pd.DataFrame]
    checks: Sequence[Check]
    whole_study: bool = False

    def run(self, values: Values) -> Checked:
        from data_checks.adapter import validate  # This imports Great Expectations.

        return validate(self, values)


def filled(*columns: str) -> Expectations:
    """Other expectations skip nulls, so a column that must have values says so."""
    return [gxe.ExpectColumnValuesToNotBeNull(column=column) for column in columns]


def finite(column: str, *, above: float | None = None) -> Expectations:
    low, high = -sys.float_info.max if above is None else above, sys.float_info.max
    return [gxe.ExpectColumnValuesToBeBetween(column=column, min_value=low, strict_min=True, max_value=high)]


def ordered(earlier: str, later: str, *, or_equal: bool) -> Expectations:
    """One column below another, in the rows that have both."""
    return [
        gxe.ExpectColumnPairValuesAToBeGreaterThanB(
            column_A=later, column_B=earlier, or_equal=or_equal, ignore_row_if="either_value_is_missing"
        )
    ]


def equal(column: str, other: str) -> Expectations:
    return [gxe.ExpectColumnPairValuesToBeEqual(column_A=column, column_B=other)]


def none_found(column: str) -> Expectations:
    """For an audit's column, which is null but where it says what is wrong."""
    return [gxe.ExpectColumnValuesToBeNull(column=column)]


def concerns(
    name: str, watched: Mapping[str, tuple[str, str]], found: Callable[..., Mapping[str, str | None]]
) -> Suite:
    """Warnings about a study as a whole, each with what should hold and its remedy. `found` says what is wrong."""

    def warning(check: str, holds: str, remedy: str) -> Check:
        return Check(check, holds, lambda: none_found(check), remedy, "warning", f"{{{check}}}")

    @wraps(found)
    def frame(**values: Any) -> pd.DataFrame:
        return pd.DataFrame({check: [concern or None] for check, concern in found(**values).items()})

    return Suite(name, frame, [warning(check, *words) for check, words in watched.items()], whole_study=True)
