"""A data file as the input of a stage."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from ebbwatch.files import file_digest
from ebbwatch.reading.source import FileSettings
from ebbwatch.stages import External

SettingsT = TypeVar("SettingsT", bound=FileSettings)
T = TypeVar("T")


class DataFile(External, Generic[SettingsT, T]):
    """A file and the settings to read it by. It is read at most once, for a stage and its checks alike."""

    def __init__(self, path: Path, settings: SettingsT, read: Callable[..., T], *options: object) -> None:
        self._path, self.settings, self._read, self._options = path, settings, read, options

    @property
    def identity(self) -> object:
        return [file_digest(self._path), self.settings, self._options]

    @cached_property
    def contents(self) -> T:
        return self._read(self._path, self.settings, *self._options)
