"""Downloading for a project, where several studies may share a file. Providers ban callers who ask too often."""

import json
from contextlib import suppress
from pathlib import Path

from ebbwatch.errors import DataError
from ebbwatch.files import digest, write_json
from ebbwatch.reading.download import download
from ebbwatch.reading.source import DataSettings
from ebbwatch.workspace.project import Project


def download_once(project: Project, settings: DataSettings, path: Path, command: str) -> None:
    """Bring the file up to date, unless this `command` has tried already: then end as that attempt did."""
    if not (settings.url or settings.provider):
        return
    name = f"download-{digest(str(path.resolve()))[:16]}"
    note = project.cache / "downloads" / f"{name}.json"
    with project.lock(name):
        last = {}
        with suppress(OSError, ValueError):
            last = json.loads(note.read_bytes())
        if last.get("command") != command:
            last = {"command": command, "error": None}
            try:
                download(settings, path)
            except DataError as error:
                last["error"] = str(error)
            write_json(note, last)
    if last["error"]:
        raise DataError(last["error"])
