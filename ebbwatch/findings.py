"""The outcome of a check, in a form that needs no checking library to read."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Finding:
    """A failed error stops the data; a failed warning is shown and lets them through."""

    name: str
    passed: bool
    severity: Severity
    message: str

    @property
    def blocks(self) -> bool:
        return not self.passed and self.severity == "error"
