"""The code location that the Dagster UI and daemon load."""

import os

from ebbwatch.startup import quick_imports

with quick_imports():
    import dagster as dg

    from ebbwatch.workspace.examples import project_to_serve
    from ebbwatch.workspace.project import STUDY_NAME
    from pipelines.automation import automate
    from pipelines.badges import RELOADED, read_badges
    from pipelines.jobs import define


@dg.definitions
def defs() -> dg.Definitions:
    project = project_to_serve()
    studies = [name for name in project.names() if STUDY_NAME.fullmatch(name)]
    badges = read_badges(project) if os.environ.get(RELOADED) else {}
    return dg.Definitions.merge(define(project, studies, badges), automate(project, studies))
