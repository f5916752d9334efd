"""Publishing a study's report, and the project's overview."""

from pathlib import Path
from typing import Any

from ebbwatch.live.attempts import history_of
from ebbwatch.live.readings import news
from ebbwatch.live.standings import leave_headline, standing_of
from ebbwatch.live.state import state_of_stored
from ebbwatch.records.openings import verdicts_of_all_tests
from ebbwatch.report import overview, page
from ebbwatch.report.contents import Material
from ebbwatch.report.periods import Period
from ebbwatch.scoring.wording import BACKFILLED, FLATTERED
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.stored_study import StoredStudy, records_of


def write_report(stored: StoredStudy) -> Path:
    """Write the report of whatever exists so far, and leave its summary for the overview."""
    months_so_far, readings = news(stored, state_of_stored(stored))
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
        log=stored.log,
        forecasts=stored.forecasts,
        periods={period.name: period for period in _periods(stored)},
        checks=stored.checks,
        warnings=stored.warnings,
        edits_since_test=None if stored.test else stored.gate.edits_since_test(),
        provenance=stored.provenance,
        output=stored.output,
        months_so_far=months_so_far,
        readings=readings,
    )
    contents = stored.study.page(material)
    report = page.write_report(stored.folder, material, contents)
    leave_headline(stored, contents.headline)
    return report


def write_overview(project: Project) -> Path:
    """Write the desk page. Only the studies that have changed since the last one are loaded."""
    with project.lock("overview"):
        standings = [standing_of(project, name) for name in project.names()]
        verdicts = verdicts_of_all_tests(records_of(project))
        return overview.write_overview(project.reports, project.root.name, standings, verdicts)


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
