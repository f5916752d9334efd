"""The bundled examples. Naming one copies it into the project, beside the user's own studies."""

import filecmp
from collections.abc import Collection
from pathlib import Path

from ebbwatch.errors import StudyError
from ebbwatch.files import write_whole
from ebbwatch.workspace.kinds import load_study
from ebbwatch.workspace.project import BUNDLED, Project


def add_examples(project: Project, names: Collection[str]) -> None:
    """Copy those of the names that are examples, and not yet studies of the project, with their data."""
    bundled = Project(BUNDLED)
    examples, present = bundled.names(), project.names()
    copied_before = {file for name in set(examples) & set(present) for file in _files_of(bundled, name)}
    for name in [name for name in examples if name in names and name not in present]:
        for file in _files_of(bundled, name):
            source, target = bundled.root / file, project.root / file
            if not target.exists():
                write_whole(target, source.read_bytes())
            elif file not in copied_before and not filecmp.cmp(source, target, shallow=False):
                raise StudyError(f"The example {name} needs the place of your file {target}. Run it in another folder.")
        write_whole(project.study_file(name), bundled.study_file(name).read_bytes())


def project_to_serve(folder: Path | None = None) -> Project:
    """The project for the UI. One with no studies folder gets every example, so that there is something to see."""
    project = Project.at(folder)
    if not project.studies.is_dir():
        add_examples(project, Project(BUNDLED).names())
    return project


def _files_of(bundled: Project, name: str) -> list[Path]:
    return [Path(file.path) for file in load_study(bundled, name).settings.files.values()]
