"""A user's project folder."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from filelock import FileLock
from pydantic import Field, ValidationError

from ebbwatch.errors import StudyError
from ebbwatch.files import lock
from ebbwatch.settings import Settings, explain, read_toml, unknown

BUNDLED = Path(__file__).parents[1] / "examples"
STUDY_NAME = re.compile(r"[A-Za-z0-9_]+")


class Cluster(Settings):
    """The servers in `cluster.toml`: PostgreSQL for the records and Dagster, Redis for the workers."""

    database: str = Field(pattern="^postgresql://")
    broker: str = Field(pattern="^rediss?://")

    @property
    def database_url(self) -> str:
        """With the driver that dagster-postgres installs."""
        return self.database.replace("postgresql", "postgresql+psycopg2", 1)

    @property
    def broker_url(self) -> str:
        """Over TLS, Celery must be told whether to verify the server. It does, unless the URL says otherwise."""
        if self.broker.startswith("redis://") or "ssl_cert_reqs=" in self.broker:
            return self.broker
        return f"{self.broker}{'&' if '?' in self.broker else '?'}ssl_cert_reqs=required"


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def at(cls, folder: Path | str | None = None) -> Self:
        """The folder given, else `EBBWATCH_PROJECT`, else the current folder.

        One that has no studies of its own stands for a project in its `ebbwatch-examples`, if there is one.
        """
        project = cls(Path(folder or os.environ.get("EBBWATCH_PROJECT") or ".").expanduser().resolve())
        inside = cls(project.root / "ebbwatch-examples")
        return inside if inside.studies.is_dir() and not project.studies.is_dir() else project

    @property
    def studies(self) -> Path:
        return self.root / "studies"

    @property
    def records_file(self) -> Path:
        return self.root / "records" / "records.db"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def cache(self) -> Path:
        return self.root / ".ebbwatch"

    @property
    def cluster(self) -> Cluster | None:
        path = self.root / "cluster.toml"
        if not path.exists():
            return None
        if not find_spec("dagster_celery"):
            raise StudyError(f"{path} needs ebbwatch installed with its `cluster` extra.")
        try:
            return Cluster.model_validate(read_toml(path)[1])
        except ValidationError as error:
            raise StudyError(explain(path, error)) from None

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.studies.glob("[!.]*.toml"))

    def study_file(self, name: str) -> Path:
        path = self.studies / f"{name}.toml"
        if not STUDY_NAME.fullmatch(name):
            raise StudyError(
                f"{name!r} cannot name a study: use only letters, digits and underscores in the file's name. "
                "The title inside the file is free text."
            )
        return path

    def require(self, name: str) -> Path:
        path = self.study_file(name)
        if not path.is_file():
            raise StudyError(f"{self.studies}: {unknown('study', name, self.require_names())}")
        return path

    def require_names(self) -> list[str]:
        if not (names := self.names()):
            raise StudyError(
                f"{self.root} has no study. Start one with `ebbwatch init NAME --data FILE`, give another folder "
                f"with --project, or run an example: {', '.join(Project(BUNDLED).names())}."
            )
        return names

    def locate(self, path: Path) -> Path:
        """A path from the command line: from the current folder, or else from the project's."""
        return self.root / path if not path.exists() and (self.root / path).exists() else path

    def relative(self, path: Path) -> str:
        """A path as a study file should hold it: from the project folder if it is inside, else absolute."""
        whole = Path(os.path.abspath(path))  # noqa: PTH100 (a link must stay a link: it may be repointed)
        return (whole.relative_to(self.root) if whole.is_relative_to(self.root) else whole).as_posix()

    def lock(self, name: str) -> FileLock:
        return lock(self.cache, name)
