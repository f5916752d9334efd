"""The code location that the Dagster UI and daemon load."""

from ebbwatch.startup import quick_imports

with quick_imports():
    import dagster as dg

    from ebbwatch.workspace.examples import project_to_serve
    from ebbwatch.workspace.project import STUDY_NAME
    from pipelines.automation import automate
    from pipelines.jobs import define


@dg.definitions
def defs() -> dg.Definitions:
    project = project_to_serve()
    studies = [name for name in project.names() if STUDY_NAME.fullmatch(name)]
    return dg.Definitions.merge(define(project, studies), automate(project, studies))
