"""Retiring a study, whose file may have gone."""

from contextlib import suppress

from ebbwatch.errors import StudyError
from ebbwatch.live.publishing import write_overview, write_report
from ebbwatch.records import retirements
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.stored_study import StoredStudy, records_of


def retire_study(project: Project, name: str, *, undo: bool) -> None:
    """No refresh will come to rewrite its pages, so that is done here."""
    records = records_of(project)
    if not retirements.has_run(records, name):
        project.require(name)
    retirements.retire(records, name, undo=undo)
    with suppress(StudyError):
        write_report(StoredStudy.load(project, name))
    write_overview(project)
