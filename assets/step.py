"""What an asset is given to work with."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import dagster as dg
from pydantic import Field

from assets.workbench import Workbench
from data_checks.suite import Suite
from ebbwatch.errors import DataError, GateRefusal
from ebbwatch.findings import Checked
from ebbwatch.reading.files import some
from ebbwatch.records.gate import Gate
from ebbwatch.stages import Values
from ebbwatch.study import Study
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.records import records_of
from ebbwatch.workspace.store import Store
from ebbwatch.workspace.stored_study import StoredStudy


class Request(dg.ConfigurableResource[Any]):
    """What the user asked of a run. The defaults leave the test sealed."""

    open_test: bool = Field(default=False, description="Score the test, once. Only in the job NAME_open_test.")
    together: list[str] = Field(default=[], description="The other studies whose tests the same command opens.")
    reuse_test: str | None = Field(default=None, description="A reason to use months that are spent or sealed.")
    refresh: bool = Field(default=False, description="Insist on the tested recipe, and download new data.")
    download: bool = Field(default=True, description="If false, a refresh takes the data files as they are.")
    accept: str | None = Field(default=None, description="A reason to issue forecasts that are held.")
    overview: bool = Field(default=True, description="If false, whoever launched the run writes the desk page.")
    at_keyboard: bool = Field(default=False, description="Someone sees the run end, so a failure sends no message.")
    command: str | None = Field(default=None, description="Runs that share this text download a file only once.")


@dataclass
class Step:
    """One asset of one study, in one run."""

    project: Project
    store: Store
    workbench: Workbench
    request: Request
    context: dg.AssetExecutionContext
    checked: Checked = field(default_factory=Checked)

    @property
    def run(self) -> dg.DagsterRun:
        return self.context.run

    @property
    def study(self) -> Study[Any, Any]:
        return self.store.study

    @cached_property
    def gate(self) -> Gate:
        """For writing, so it needs the checked split of the data as they are now."""
        fingerprints = self.store.read(self.study.graph.splits).fingerprints
        return Gate(records_of(self.project), self.study, fingerprints, _reason(self.request.reuse_test))

    @property
    def opens_test(self) -> bool:
        """That takes both the study's own job and a request in so many words."""
        job = f"{self.study.name}_open_test"
        if self.request.open_test and self.run.job_name != job:
            raise GateRefusal(
                f"The test of {self.study.name} opens only in the job {job}. Here, leave open_test false."
            )
        return self.request.open_test

    @property
    def accepted(self) -> str | None:
        return _reason(self.request.accept)

    def stored(self) -> StoredStudy:
        """The study with its records as they are at this moment."""
        return self.workbench.stored(self.project, self.store)

    def check(self, suites: Iterable[Suite], values: Values) -> None:
        """Run the suites in turn, and stop at the first in which an error fails."""
        for suite in suites:
            checked = suite.run(values)
            self.checked += checked
            if checked.blocks:
                files = some(list(dict.fromkeys(file.path for file in self.study.settings.files.values())), 3)
                failed = [f"  {finding.name}: {finding.message}" for finding in checked.findings if finding.blocks]
                raise DataError("\n".join([f"{self.study.name}: a check failed on {files}.", *failed]))


def _reason(text: str | None) -> str | None:
    return (text or "").strip() or None
