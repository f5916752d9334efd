"""Running a job for several studies, on every core, without importing Dagster until a study needs it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from ebbwatch.errors import EbbwatchError, exit_status_of
from ebbwatch.findings import Finding
from ebbwatch.startup import quick_imports
from ebbwatch.workspace.project import Project


@dataclass(frozen=True)
class Outcome:
    """How one study's run ended."""

    study: str
    checks: list[Finding] = field(default_factory=list)
    exit_status: int = 0
    error: str | None = None
    issued: int = 0
    held: list[dict[str, Any]] = field(default_factory=list)
    webhook: str | None = None

    def raise_any_error(self) -> None:
        if self.error:
            error = EbbwatchError(self.error)
            error.exit_status = self.exit_status
            raise error


def outcomes(project: Project, studies: Sequence[str], job: str, **request: object) -> Iterator[Outcome]:
    """Each study's outcome, in order. One that fails does not stop the others."""
    request["command"] = uuid4().hex
    if len(studies) == 1:
        return iter([_run(project, studies[0], job, request)])
    from joblib import Parallel, cpu_count, delayed

    parallel = Parallel(min(len(studies), cpu_count()), return_as="generator", batch_size=1)
    return parallel(delayed(_run)(project, study, job, request) for study in studies)


def _run(project: Project, study: str, job: str, request: dict[str, object]) -> Outcome:
    try:
        project.require(study)
        with quick_imports():
            from pipelines.launch import launch
        return launch(project, study, job, request)
    except (EbbwatchError, OSError) as error:
        return Outcome(study, exit_status=exit_status_of(error), error=str(error))
