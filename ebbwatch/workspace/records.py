"""Where a project's records are, and what loading a study file needs to ask them."""

from typing import Any

import sqlalchemy as sa

from ebbwatch.records import schema
from ebbwatch.records.connections import rows
from ebbwatch.records.database import Records
from ebbwatch.records.openings import last_opened
from ebbwatch.redaction import without_secrets
from ebbwatch.study import Study
from ebbwatch.workspace.project import Project


def records_of(project: Project) -> Records:
    cluster = project.cluster
    return Records(project.records_file, project.cache, sa.make_url(cluster.database_url) if cluster else None)


def was_tested(project: Project, study: Study[Any, Any]) -> bool:
    """Whether this recipe's test was opened under the study's name, or from the same text under another."""
    with records_of(project).connection() as records:
        same_text = rows(records, schema.openings, text=without_secrets(study.text))
        opened = [recipe for opening in same_text for recipe in rows(records, schema.recipes, id=opening.recipe)]
        opened += filter(None, [last_opened(records, study.name)])
    return any(not study.recipe.changes_since(row.settings, row.code, partial=row.partial) for row in opened)
