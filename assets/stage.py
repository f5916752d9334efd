"""The one wrapper that turns a stage into a Dagster asset: find its address, compute, check, then write."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import dagster as dg

from assets.step import Request, Step
from data_checks.adapter import Suite
from data_checks.data_docs import write_data_docs
from ebbwatch.errors import DataError, EbbwatchError, StudyError, exit_status_of
from ebbwatch.evaluation.study import Study
from ebbwatch.files import digest
from ebbwatch.findings import Checked, Finding
from ebbwatch.live import webhook
from ebbwatch.live.clock import this_month
from ebbwatch.models.fitting import cache_compilations
from ebbwatch.report.page import write_overview, write_report
from ebbwatch.results import Results
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.store import STAGES, Product, code_version

Compute = Callable[[Step[Any]], Product]
_SEVERITIES = {"error": dg.AssetCheckSeverity.ERROR, "warning": dg.AssetCheckSeverity.WARN}


@dataclass(frozen=True)
class Stage:
    """A stage named in `store.STAGES` is stored, and computed only when its address is empty.

    Any other runs every time, after the stages in `after`, and returns its own metadata.
    `first` runs before the address is looked up, and `show` turns a stored output into metadata.
    """

    compute: Compute
    suites: Sequence[Suite] = ()
    show: Callable[[Step[Any], Product], Product] = lambda step, product: product
    first: Callable[[Step[Any]], object] = lambda step: None
    after: Sequence[str] = ()
    freshness: dg.FreshnessPolicy | None = None

    @property
    def name(self) -> str:
        return self.compute.__name__

    def asset(self, project: Project, study: str, kind: str, siblings: Sequence[str]) -> dg.AssetsDefinition:
        """This stage of one study. `siblings` names the stages that its kind of study has."""
        key, source = dg.AssetKey([study, self.name]), STAGES[kind].get(self.name)
        parents = [*(source.parents if source else ()), *self.after]

        @dg.asset(
            key=key,
            description=inspect.getdoc(self.compute),
            deps=[dg.AssetKey([study, parent]) for parent in parents if parent in siblings],
            group_name=study,
            code_version=code_version(),
            freshness_policy=self.freshness,
            check_specs=[
                dg.AssetCheckSpec(check.name, asset=key, description=check.holds, blocking=check.severity == "error")
                for suite in self.suites
                for check in suite.checks
            ],
        )
        def run(request: Request) -> Iterator[Any]:
            step = None
            try:
                step = Step(_load(project, study, kind), request)
                result = self._materialize(step)
            except Exception as error:
                self._mourn(project, study, step, error)
                yield from _check_results(step.checked) if step else ()
                if isinstance(error, EbbwatchError | OSError):
                    status = exit_status_of(error)
                    raise dg.Failure(str(error), {"exit_status": status}, allow_retries=False) from None
                raise
            yield result
            yield from _check_results(step.checked)

        return run

    def _materialize(self, step: Step[Any]) -> dg.MaterializeResult[Any]:
        cache_compilations(step.study.project.cache / "jax")
        self.first(step)
        if self.name in step.store.stages:
            stored = step.store.find(self.name)
            product = stored.read() if stored else self.compute(step)
            entry = stored or step.store.write(self.name, product, step.checked)
            step.checked, version = entry.checked, entry.address
            metadata = {**self.show(step, product), "path": dg.MetadataValue.path(entry.folder)}
            metadata["computed"] = not stored
        else:
            metadata = dict(self.compute(step))
            version = digest(repr(metadata))[:32]
        step.store.note(self.name, step.checked)
        return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(version))

    def _mourn(self, project: Project, study: str, step: Step[Any] | None, error: Exception) -> None:
        """Leave word of a failure in the report and at the webhook, without hiding it behind another."""
        with suppress(EbbwatchError, OSError):
            text = f"{study}: the run failed at {self.name}. {error}"
            webhook.announce(project, study, "run_failed", [text, this_month()], text)
            webhook.deliver(project)
        if step and isinstance(error, DataError | StudyError):
            cause = Checked([] if step.checked.blocks else [Finding(self.name, False, "error", str(error))])
            with suppress(EbbwatchError, OSError):
                step.store.note(self.name, step.checked + cause)
                publish(step.results())


def stage(**options: Any) -> Callable[[Compute], Stage]:
    """Declare a stage. Its function's name and docstring are the asset's."""
    return lambda compute: Stage(compute, **options)


def publish(results: Results) -> None:
    """Write the study's Data Docs and report, and the page that lists all studies."""
    write_data_docs(results.folder / "data_docs" / "index.html", results.study.title, results.store.noted())
    write_report(results)
    write_overview(results.study.project)


def _load(project: Project, name: str, kind: str) -> Study[Any]:
    study = Study.load(project, name)
    if study.settings.kind != kind:
        raise StudyError(f"studies/{name}.toml has changed its kind. Reload the definitions.")
    return study


def _check_results(checked: Checked) -> Iterator[dg.AssetCheckResult]:
    for finding in checked.findings:
        yield dg.AssetCheckResult(
            check_name=finding.name,
            passed=finding.passed,
            severity=_SEVERITIES[finding.severity],
            description=finding.message,
        )
