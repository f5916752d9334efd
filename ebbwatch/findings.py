"""The outcome of a check, in a form that needs no checking library to read."""

from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Finding:
    """A failed error stops the data; a failed warning is shown and lets them through.

    `expectations` names what was expected of how many `rows`, and `unexpected` counts the rows that failed, which
    are at `places`, newest first. A failed warning that is a `note` is about history, and needs no action.
    """

    name: str
    passed: bool
    severity: Severity
    message: str
    expectations: tuple[str, ...] = ()
    rows: int = 0
    unexpected: int = 0
    note: bool = False
    places: tuple[str, ...] = ()

    def as_json(self) -> dict[str, str | bool]:
        told: dict[str, str | bool] = {
            "name": self.name,
            "passed": self.passed,
            "severity": self.severity,
            "message": self.message,
        }
        return told | {"needs_action": self.needs_action}

    @property
    def needs_action(self) -> bool:
        return not self.passed and not self.note

    @property
    def blocks(self) -> bool:
        return not self.passed and self.severity == "error"


@dataclass(frozen=True)
class Checked:
    """The findings of one or more suites, and their part of the Data Docs page."""

    findings: list[Finding] = field(default_factory=list)
    docs: str = ""

    def __add__(self, other: "Checked") -> "Checked":
        return Checked(self.findings + other.findings, self.docs + other.docs)

    @property
    def blocks(self) -> bool:
        return any(finding.blocks for finding in self.findings)


def expected_but_found(holds: str, found: str) -> str:
    """A failure in words, from the sentence that should have held."""
    return f"Expected: {holds[0].lower()}{holds[1:]} Found: {found}."
