"""A study file, parsed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from ebbwatch.errors import DataError, StudyError
from ebbwatch.evaluation.recipe import Recipe
from ebbwatch.files import digest, file_digest
from ebbwatch.firms.settings import FirmStudy
from ebbwatch.index.settings import IndexStudy
from ebbwatch.market.own_features import source_of
from ebbwatch.reading.source import FileSettings
from ebbwatch.settings import explain, read_toml, unknown
from ebbwatch.workspace.project import Project

KINDS: dict[str, type[IndexStudy | FirmStudy]] = {"index": IndexStudy, "firms": FirmStudy}
S = TypeVar("S", bound=IndexStudy | FirmStudy, covariant=True)


@dataclass(frozen=True)
class Study(Generic[S]):
    project: Project
    name: str
    text: str
    settings: S
    code: dict[str, str]

    @classmethod
    def load(cls, project: Project, name: str) -> "Study[Any]":
        path = project.require(name)
        text, tables = read_toml(path)
        kind = str(tables.get("kind", "index"))
        if kind not in KINDS:
            raise StudyError(f"{path}: {unknown('kind', kind, list(KINDS))}")
        try:
            # With these two tables present, an error names the missing key inside them.
            settings = KINDS[kind].model_validate({"data": {}, "sample": {}} | tables)
        except ValidationError as error:
            raise StudyError(explain(path, error)) from None
        return Study(project, name, text, settings, source_of(settings.own_features, project.studies))

    @property
    def title(self) -> str:
        return self.settings.title or self.name

    @cached_property
    def recipe(self) -> Recipe:
        settings = TypeAdapter(self.settings.recipe_type).dump_python(self.settings, mode="json")
        return parse_recipe(settings, self.code)

    def path_of(self, file: FileSettings) -> Path:
        return self.project.root / Path(file.path).expanduser()

    def data_hash(self) -> str:
        """One digest of the bytes of every data file, as they are now."""
        digests = {}
        for table, file in self.settings.files.items():
            path = self.path_of(file)
            try:
                digests[table] = file_digest(path)
            except OSError as error:
                raise DataError(
                    f"{path} cannot be read: {error.strerror}. "
                    f"Check {table}.path in studies/{self.name}.toml; it starts from the project folder."
                ) from None
        return digest(digests)


def parse_recipe(settings: dict[str, Any], code: dict[str, str]) -> Recipe:
    """Parse a recipe's JSON, so that a setting which it lacks takes its default."""
    return Recipe(KINDS[settings["kind"]].recipe_type.model_validate(settings), code)
