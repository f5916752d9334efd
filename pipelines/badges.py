"""The words that mark a study in the UI's list of assets, which shows definitions and no checks."""

import json
from contextlib import suppress

from ebbwatch.files import write_json
from ebbwatch.workspace.project import Project

Badges = dict[str, list[str]]
"""By study. One that is current and calm has none."""

RELOADED = "EBBWATCH_UI_RELOADS"
"""`ebbwatch ui` sets this variable. Any other server would go on showing a badge that has ceased to be true."""


def read_badges(project: Project) -> Badges:
    with suppress(OSError, ValueError):
        return json.loads((project.cache / "badges.json").read_bytes())
    return {}


def write_badges(project: Project, badges: Badges) -> None:
    write_json(project.cache / "badges.json", {study: own for study, own in badges.items() if own})
