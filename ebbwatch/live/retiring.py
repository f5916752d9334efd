"""Retiring a study, whose file may have gone."""

from ebbwatch.live.publishing import write_overview, write_state
from ebbwatch.records import retirements
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.stored_study import records_of


def retire_study(project: Project, name: str, *, undo: bool) -> None:
    """No refresh will come to rewrite its pages, so that is done here."""
    records = records_of(project)
    if not retirements.has_run(records, name):
        project.require(name)
    retirements.retire(records, name, undo=undo)
    if project.study_file(name).is_file():
        write_state(project, name)
    write_overview(project)
