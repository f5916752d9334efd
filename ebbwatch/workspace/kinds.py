"""The registry of the kinds of study, and loading a study file as its kind."""

import tomllib
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from pydantic import ValidationError

from ebbwatch.errors import StudyError
from ebbwatch.evaluation.study_file import StudySettings
from ebbwatch.market.own_features import source_of
from ebbwatch.records.openings import last_opened
from ebbwatch.settings import explain, read_toml, unknown
from ebbwatch.study import DraftRequest, Study
from ebbwatch.workspace.project import BUNDLED, Project
from ebbwatch.workspace.records import records_of, was_tested

KINDS = {
    "risk": "ebbwatch.risk.study:RiskStudy",
    "index": "ebbwatch.index.study:IndexStudy",
    "firms": "ebbwatch.firms.study:FirmStudy",
}
_UNLESS_NAMED = "index"


def kind_named(name: str) -> type[Study[Any, Any]]:
    """Each is imported when it is first needed, since most commands need only one."""
    return resolve_name(KINDS[name])


def load_study(project: Project, name: str) -> Study[Any, Any]:
    path = project.require(name)
    text, tables = read_toml(path)
    named = str(tables.get("kind", _UNLESS_NAMED))
    if named not in KINDS:
        raise StudyError(f"{path}: {unknown('kind', named, list(KINDS))}")
    kind = kind_named(named)
    try:
        settings = _settings_of(kind, tables)
    except ValidationError as error:
        raise StudyError(explain(path, error)) from None
    code = source_of(settings.own_features, project.studies)
    study = kind(project.root, name, text, settings, code, _is_example(project, name, settings))
    earlier = study.with_earlier_defaults()
    return earlier if earlier and was_tested(project, earlier) else study


def study_as_tested(project: Project, name: str) -> Study[Any, Any] | None:
    """The study as the records have it from its last opening, unless this release cannot read that file."""
    with records_of(project).connection() as records:
        opened = last_opened(records, name)
    if opened:
        with suppress(ValueError):
            kind = kind_named(opened.settings["kind"])
            return kind(project.root, name, opened.text, _settings_of(kind, tomllib.loads(opened.text)), opened.code)
    return None


def _settings_of(kind: type[Study[Any, Any]], tables: dict[str, Any]) -> StudySettings:
    # With these tables present, an error names the key that is missing inside them.
    required: dict[str, Any] = {table: {} for table in ("data", "sample") if table in kind.settings_type.model_fields}
    return kind.settings_type.model_validate(required | tables)


def _is_example(project: Project, name: str, settings: StudySettings) -> bool:
    bundled = Project(BUNDLED)
    if project == bundled or not bundled.study_file(name).is_file():
        return False
    return load_study(bundled, name).settings.model_dump(exclude={"title"}) == settings.model_dump(exclude={"title"})


def kind_of(project: Project, name: str) -> str:
    """The kind of a study, even if its file is wrong."""
    try:
        named = str(read_toml(project.study_file(name))[1].get("kind"))
    except StudyError:
        return _UNLESS_NAMED
    return named if named in KINDS else _UNLESS_NAMED


def draft(request: DraftRequest) -> str:
    """The study file of the first kind that takes the request."""
    return next(text for kind in map(kind_named, KINDS) if (text := kind.draft(request)))
