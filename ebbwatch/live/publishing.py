"""Publishing a study's report, and the project's overview."""

from pathlib import Path
from typing import Any

from ebbwatch.errors import EbbwatchError
from ebbwatch.live.attempts import history_of
from ebbwatch.live.readings import news
from ebbwatch.live.standing_checks import checks_that_stand, stages_not_run
from ebbwatch.live.standings import leave_headline, standing_of
from ebbwatch.live.state import state_of, state_of_stored
from ebbwatch.records.openings import verdicts_of_all_tests
from ebbwatch.report import overview, page
from ebbwatch.report.contents import Material
from ebbwatch.report.periods import Period
from ebbwatch.report.stamping import stamp_report, write_state_alone
from ebbwatch.scoring.wording import BACKFILLED, FLATTERED
from ebbwatch.workspace.kinds import study_as_tested
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.stored_study import StoredStudy, records_of


def write_report(stored: StoredStudy) -> Path:
    """Write the report of whatever exists so far, and leave its summary for the overview.

    Where a failure has left nothing to report, the last good report is kept under it.
    """
    state, path = state_of_stored(stored), stored.folder / "report.html"
    not_run = stages_not_run(stored) if state.name == "failed" else []
    if state.name == "failed" and not stored.output("validation") and stamp_report(path, state, not_run):
        return path
    falls, readings = news(stored, state)
    material = Material(
        study=stored.study,
        question=stored.study.question,
        split=stored.split,
        validation=stored.validation,
        test=stored.test,
        running_verdict=stored.running_verdict,
        tally=stored.attempts,
        attempts=history_of(stored.records, stored.study.name),
        retired=stored.retired,
        state=state,
        not_run=not_run,
        as_tested=_as_tested(stored) if state.name == "edited" else [],
        log=stored.log,
        forecasts=stored.forecasts,
        periods={period.name: period for period in _periods(stored)},
        checks=checks_that_stand(stored, state),
        warnings=stored.warnings,
        edits_since_test=None if stored.test else stored.gate.edits_since_test(),
        provenance=stored.provenance,
        output=stored.output,
        falls=falls,
        readings=readings,
    )
    contents = stored.study.page(material)
    report = page.write_report(stored.folder, material, contents)
    leave_headline(stored, contents.headline)
    return report


def write_state(project: Project, name: str) -> None:
    """Bring a report's state up to date outside a run, even if the study file cannot be read."""
    path = project.reports / name / "report.html"
    try:
        write_report(StoredStudy.load(project, name))
    except EbbwatchError:
        if not stamp_report(path, state := state_of(project, name), []):
            write_state_alone(path, name, state)


def write_overview(project: Project) -> Path:
    """Write the desk page. Only the studies that have changed since the last one are loaded."""
    with project.lock("overview"):
        standings = [standing_of(project, name) for name in project.names()]
        verdicts = verdicts_of_all_tests(records_of(project))
        return overview.write_overview(project.reports, project.root.name, standings, verdicts)


def _as_tested(stored: StoredStudy) -> list[str]:
    """The verdict and the latest forecasts of the recipe that an edited study had tested."""
    study = study_as_tested(stored.project, stored.study.name)
    if not study or not (test := (tested := StoredStudy(stored.project, study)).test):
        return []
    forecasts = [
        f"Its last forecast, for {f'{market} in ' if market else ''}{forecast.month}: {summary.words()}."
        for market, (forecast, summary, _) in tested.latest.items()
    ]
    return [f"The test of that recipe: {test.scores.sentences()[0]} {test.reuse_note}".strip(), *forecasts]


def _periods(stored: StoredStudy) -> list[Period[Any]]:
    periods = []
    if validation := stored.validation:
        periods.append(Period("validation", validation.predictions, validation.scores, FLATTERED))
    if test := stored.test:
        periods.append(Period("test", test.predictions, test.scores, test.reuse_note))
    for name, scores in stored.track_record.items():
        if scores:
            periods.append(
                Period(name, stored.scored(live=name == "live"), scores, "" if name == "live" else BACKFILLED)
            )
    return periods
