"""A study's history of attempts, from the records alone: its file may have gone."""

from ebbwatch.errors import StudyError
from ebbwatch.evaluation.recipe import changes_between
from ebbwatch.records.attempts import attempts_of
from ebbwatch.records.database import Records
from ebbwatch.records.openings import files_of
from ebbwatch.report.contents import Attempt
from ebbwatch.scoring.wording import OTHER_DATA
from ebbwatch.settings import unknown
from ebbwatch.workspace.kinds import kind_named


def history_of(records: Records, study: str) -> list[Attempt]:
    with records.connection() as connection:
        found = attempts_of(connection, study)
    attempts = []
    for before, row in zip([None, *found], found, strict=False):
        kind = kind_named(row.settings["kind"])
        changes = []
        if before:
            changes = changes_between(kind.recipe_type, (before.settings, before.code), (row.settings, row.code))
            changes = changes or [OTHER_DATA]
        scores = kind.scores_type.model_validate(row.scores) if row.scores else None
        attempts.append(Attempt(row.at, row.tag, changes, scores))
    return attempts


def files_of_attempt(records: Records, study: str, recipe: str) -> dict[str, str]:
    """The study file, and the feature code that it reached, by path."""
    with records.connection() as connection:
        by_tag = {row.tag: row for row in attempts_of(connection, study) if row.text}
    if recipe not in by_tag:
        raise StudyError(f"The records keep no such file of {study}: {unknown('recipe', recipe, list(by_tag))}")
    return files_of(study, by_tag[recipe])
