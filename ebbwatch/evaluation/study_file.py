"""A study file, parsed: its settings, the user's code that it reaches, and the task that it sets."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from pydantic import TypeAdapter

from ebbwatch.errors import DataError
from ebbwatch.evaluation.recipe import Recipe, RecipeSettings
from ebbwatch.evaluation.task import Task
from ebbwatch.files import digest, file_digest
from ebbwatch.reading.source import FileSettings
from ebbwatch.scoring.scores import Scores, ScoresT
from ebbwatch.settings import Settings


class StudySettings(Settings, ABC):
    """What a study file holds beside its recipe. A kind's settings extend both this and their recipe's class."""

    title: str | None = None

    @property
    @abstractmethod
    def files(self) -> dict[str, FileSettings]:
        """Every data file, by its table in the study file."""

    @property
    @abstractmethod
    def calendar(self) -> str | None:
        """The exchange whose clock dates the study's forecasts."""

    def calendar_of(self, market: str) -> str | None:
        return self.calendar

    @property
    def own_features(self) -> Sequence[str]:
        """The user's own features, written "module:function"."""
        return ()


SettingsT = TypeVar("SettingsT", bound=StudySettings)


@dataclass(frozen=True)
class StudyFile(ABC, Generic[SettingsT, ScoresT]):
    """`root` is the project folder, and `code` the source of the user's own features by module.

    `is_example` is true of a bundled example whose settings have not been edited.
    """

    root: Path
    name: str
    text: str
    settings: SettingsT
    code: dict[str, str]
    is_example: bool = False

    settings_type: ClassVar[type[StudySettings]]
    recipe_type: ClassVar[type[RecipeSettings]]
    scores_type: ClassVar[type[Scores]]

    @property
    @abstractmethod
    def task(self) -> Task[ScoresT]: ...

    @property
    def title(self) -> str:
        return self.settings.title or self.name

    @property
    def built_in_recipe_years(self) -> tuple[int, int] | None:
        """If its recipe is one that ebbwatch recommends, the first and last year on which that was chosen."""
        return None

    @cached_property
    def recipe(self) -> Recipe:
        tables = TypeAdapter(self.recipe_type).dump_python(self.settings, mode="json")  # type: ignore[arg-type]
        return Recipe.of(self.recipe_type.model_validate(tables), self.code)

    def path_of(self, file: FileSettings) -> Path:
        return self.root / Path(file.path).expanduser()

    def can_do_without(self, table: str) -> bool:
        """Whether the study can go on while the file of this table is missing."""
        return False

    def data_hash(self) -> str:
        """One digest of the bytes of every data file, as they are now."""
        digests = {}
        for table, file in self.settings.files.items():
            path = self.path_of(file)
            try:
                digests[table] = file_digest(path)
            except OSError as error:
                if self.can_do_without(table):
                    continue
                raise DataError(
                    f"{path} cannot be read: {error.strerror}. "
                    f"Check {table}.path in studies/{self.name}.toml; it starts from the project folder."
                ) from None
        return digest(digests)
