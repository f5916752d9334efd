"""The one wrapper that makes a step of a study into a Dagster asset, with its checks and its failures."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import dagster as dg

from assets import state_checks
from assets.step import Request, Step
from assets.ui_terms import in_ui_terms
from assets.workbench import Workbench
from data_checks.data_docs import write_data_docs
from data_checks.suite import Suite
from ebbwatch.errors import DataError, EbbwatchError, GateRefusal, StaleInput, StudyError, exit_status_of
from ebbwatch.exchanges import keep_exchanges
from ebbwatch.files import digest
from ebbwatch.findings import Checked, Finding
from ebbwatch.live.last_run import LastRun
from ebbwatch.live.notifications.failures import announce_failure, is_news
from ebbwatch.live.publishing import write_overview, write_report, write_state
from ebbwatch.live.standings import leave_standing
from ebbwatch.models.fitting import cache_compilations
from ebbwatch.versions import code_version
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.stored_study import StoredStudy

Metadata = dict[str, Any]
Phase = Literal["always", "fitting", "test", "live"]
"""What a job chooses its assets by."""

_SEVERITIES = {"error": dg.AssetCheckSeverity.ERROR, "warning": dg.AssetCheckSeverity.WARN}


@dataclass(frozen=True)
class Asset:
    """`materialize` does the work, runs the `suites`, and returns metadata. It follows the assets in `after`."""

    name: str
    description: str | None
    materialize: Callable[[Step], Metadata]
    after: Sequence[str]
    suites: Sequence[Suite]
    phase: Phase

    def definition(self, project: Project, study: str, kind: str, badges: Sequence[str] = ()) -> dg.AssetsDefinition:
        """The study's `badges` are worn by the asset that has the checks of its state."""
        key = dg.AssetKey([study, self.name])
        of_state = state_checks.CHECKS if self.name == state_checks.ASSET else {}

        @dg.asset(
            key=key,
            description=self.description,
            deps=[dg.AssetKey([study, parent]) for parent in self.after],
            group_name=study,
            kinds=set(badges) if of_state else None,
            code_version=code_version(),
            # A run of several studies finishes one before it starts the next.
            op_tags={"dagster/priority": int(bool(self.after))},
            check_specs=[
                dg.AssetCheckSpec(check.name, asset=key, description=check.holds, blocking=check.severity == "error")
                for suite in self.suites
                for check in suite.checks
            ]
            + [dg.AssetCheckSpec(name, asset=key, description=holds) for name, holds in of_state.items()],
        )
        def run(
            context: dg.AssetExecutionContext, request: Request, workbench: dg.ResourceParam[Workbench]
        ) -> Iterator[Any]:
            step = None
            try:
                step = Step(project, workbench.store_of(project, study), workbench, request, context)
                if step.study.kind != kind:
                    step = None
                    raise StudyError(f"studies/{study}.toml has changed its kind. Reload the definitions.")
                result = self._materialize(step)
            except Exception as error:
                if step:
                    self._note_failure(step, error)
                self._report_failure(project, study, step, error)
                if is_news(error, refresh=request.refresh, at_keyboard=request.at_keyboard):
                    announce_failure(project, study, f"{study}: the run failed at {self.name}. {error}")
                yield from _check_results(step.checked) if step else ()
                if isinstance(error, EbbwatchError | OSError):
                    told: Metadata = {"exit_status": exit_status_of(error), "on the command line": str(error)}
                    raise dg.Failure(in_ui_terms(str(error)), told, allow_retries=False) from None
                raise
            yield result
            yield from _check_results(step.checked)
            yield from state_checks.results(step.stored()) if of_state else ()

        return run

    def _materialize(self, step: Step) -> dg.MaterializeResult[Any]:
        cache_compilations(step.project.cache / "jax")
        keep_exchanges(step.project.cache)
        metadata = self.materialize(step)
        step.store.note(self.name, step.checked)
        LastRun(step.store).note_success(self.name, in_refresh=step.request.refresh)
        version = metadata.get("address") or digest(repr(metadata))[:32]
        return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(version))

    def _note_failure(self, step: Step, error: Exception) -> None:
        """A selection that lacks its inputs, or a refusal to open the test, leaves the study as it was."""
        refused = isinstance(error, GateRefusal)
        if isinstance(error, StaleInput) or (refused and step.request.open_test):
            return
        cause = str(error) if isinstance(error, EbbwatchError | OSError) else f"An unexpected error: {error!r}"
        with suppress(OSError):
            LastRun(step.store).note_failure(self.name, cause, in_refresh=step.request.refresh, refused=refused)

    def _report_failure(self, project: Project, study: str, step: Step | None, error: Exception) -> None:
        """Leave word of a failure in the report, without hiding it behind another."""
        if step and isinstance(error, DataError | StudyError):
            cause = Checked([] if step.checked.blocks else [Finding(self.name, False, "error", str(error))])
            with suppress(EbbwatchError, OSError):
                step.store.note(self.name, step.checked + cause)
                publish(step.stored(), overview=step.request.overview)
        elif not isinstance(error, StaleInput):
            with suppress(EbbwatchError, OSError):
                write_state(project, study)
                if not step or step.request.overview:
                    write_overview(project)


def asset(
    *, after: Sequence[str], phase: Phase, suites: Sequence[Suite] = ()
) -> Callable[[Callable[[Step], Metadata]], Asset]:
    """Declare an asset that stores nothing and so runs every time. Its function's name and docstring are its own."""
    return lambda work: Asset(work.__name__, inspect.getdoc(work), work, after, suites, phase)


def publish(stored: StoredStudy, *, overview: bool) -> None:
    """Write the study's Data Docs and report, and the page that lists all studies."""
    write_data_docs(stored.folder / "data_docs" / "index.html", stored.study.title, stored.store.noted())
    write_report(stored)
    leave_standing(stored)
    if overview:
        write_overview(stored.project)


def _check_results(checked: Checked) -> Iterator[dg.AssetCheckResult]:
    for finding in checked.findings:
        yield dg.AssetCheckResult(
            check_name=finding.name,
            passed=finding.passed,
            severity=_SEVERITIES[finding.severity],
            description=finding.message,
            metadata={
                "rows checked": finding.rows,
                "unexpected rows": finding.unexpected,
                "note on history": finding.note,
                "expectations": "\n".join(finding.expectations),
            },
        )
