"""Running a job for several studies, on every core, without importing Dagster until a study needs it."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from uuid import uuid4

from ebbwatch.errors import EbbwatchError, exit_status_of
from ebbwatch.findings import Finding
from ebbwatch.live.notifications.failures import announce_failure, is_news
from ebbwatch.startup import collecting_seldom, quick_imports
from ebbwatch.workspace.project import Project

Part = Literal["whole", "before the test", "the test"]
"""How much of a job to run."""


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
    return _run_each(project, studies, job, request | _this_command(), "whole")


def openings(project: Project, studies: Sequence[str], **request: object) -> Iterator[Outcome]:
    """Open the studies' tests. Every recipe is fixed, and its months of development spent, before any is scored."""
    request |= _this_command() | {"open_test": True}
    if len(studies) == 1:
        yield from _run_each(project, studies, "open_test", request, "whole")
        return
    fitted = list(_run_each(project, studies, "open_test", request, "before the test"))
    together = [outcome.study for outcome in fitted if not outcome.error]
    tested = _run_each(project, together, "open_test", request | {"together": together}, "the test")
    for before in fitted:
        yield before if before.error else replace(after := next(tested), checks=before.checks + after.checks)


def at_keyboard() -> bool:
    """Whether an error would be shown on a terminal. Under cron or a service it would not."""
    return sys.stderr.isatty()


def _this_command() -> dict[str, object]:
    return {"command": uuid4().hex, "at_keyboard": at_keyboard()}


def _run_each(
    project: Project, studies: Sequence[str], job: str, request: dict[str, object], part: Part
) -> Iterator[Outcome]:
    if len(studies) <= 1:
        return (_run(project, study, job, request, part) for study in studies)
    from joblib import Parallel, cpu_count, delayed

    parallel = Parallel(min(len(studies), cpu_count()), return_as="generator", batch_size=1)
    return parallel(delayed(_run)(project, study, job, request, part) for study in studies)


def _run(project: Project, study: str, job: str, request: dict[str, object], part: Part) -> Outcome:
    try:
        project.require(study)
        with quick_imports():
            from pipelines.launch import launch
        with nullcontext() if project.cluster else collecting_seldom():
            return launch(project, study, job, request, part)
    except (EbbwatchError, OSError) as error:
        if is_news(error, refresh=job == "refresh", at_keyboard=bool(request["at_keyboard"])):
            announce_failure(project, study, f"{study}: the run could not start. {error}")
        return Outcome(study, exit_status=exit_status_of(error), error=str(error))
