"""What a stage is given to work with."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic

import dagster as dg
from pydantic import Field

from data_checks.adapter import Suite
from ebbwatch.errors import DataError
from ebbwatch.evaluation.study import S, Study
from ebbwatch.findings import Checked
from ebbwatch.records.gate import Gate
from ebbwatch.results import Results
from ebbwatch.workspace.store import Product, Store


class Request(dg.ConfigurableResource[Any]):
    """What the user asked of a run. The defaults leave the test sealed."""

    open_test: bool = Field(default=False, description="Score the test, once.")
    reuse_test: str | None = Field(default=None, description="A reason to use months that are spent or sealed.")
    refresh: bool = Field(default=False, description="Download new data, and insist on the tested recipe.")


@dataclass
class Step(Generic[S]):
    """One stage of one study, in one run."""

    study: Study[S]
    request: Request
    checked: Checked = field(default_factory=Checked)

    @property
    def settings(self) -> S:
        return self.study.settings

    @cached_property
    def store(self) -> Store:
        return Store(self.study)

    @cached_property
    def gate(self) -> Gate:
        returns = self.load("splits")["returns"].set_index("month")["return"]
        return Gate(self.study, returns, (self.request.reuse_test or "").strip() or None)

    def load(self, stage: str) -> Product:
        """A stage's output for the study and the data as they are now, or else an error."""
        return self.store.require(stage).read()

    def results(self) -> Results:
        return Results(self.study)

    def check(self, suite: Suite, *inputs: object) -> None:
        """Run a suite, and stop the stage if one of its errors fails."""
        checked = suite.run(*inputs)
        self.checked += checked
        if checked.blocks:
            files = ", ".join(file.path for file in self.settings.files.values())
            failed = [f"  {finding.name}: {finding.message}" for finding in checked.findings if finding.blocks]
            raise DataError("\n".join([f"{self.study.name}: a check failed on {files}.", *failed]))
