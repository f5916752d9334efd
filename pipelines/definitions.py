"""The code location that the Dagster UI and daemon load."""

from ebbwatch.startup import quick_imports

with quick_imports():
    import dagster as dg

    from ebbwatch.workspace.project import STUDY_NAME, Project
    from pipelines.automation import automate
    from pipelines.jobs import define


@dg.definitions
def defs() -> dg.Definitions:
    project = Project.find(ui=True)
    studies = [name for name in project.names() if STUDY_NAME.fullmatch(name)]
    return dg.Definitions.merge(define(project, studies), automate(project, studies))
