"""A project's Dagster home: one instance for the command line and the UI."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ebbwatch.files import digest, replacing
from ebbwatch.workspace.project import Project

# The folder that holds our packages. As Dagster's working directory, it keeps a user's own `assets` out.
PACKAGES = Path(__file__).parents[1]

_SETTINGS: dict[str, Any] = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    # The default queue adds seconds to a launch, and fills up with runs that were killed.
    "run_coordinator": {"module": "dagster.core.run_coordinator", "class": "DefaultRunCoordinator"},
    "compute_logs": {"module": "dagster.core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
    "retention": {"sensor": {"purge_after_days": 7}, "schedule": {"purge_after_days": 400}},
}

# Dagster puts its home's path into SQLite URLs and glob patterns as it is, where these have a meaning.
_SPECIAL = re.compile(r"[%?*\[]")


def prepare_home(project: Project) -> Path:
    """Write the instance's settings, and return their folder."""
    home, cluster = _by_a_plain_path(project.cache / "dagster"), project.cluster
    storage = {"storage": {"postgres": {"postgres_url": cluster.database_url}}} if cluster else _history_in(home)
    with replacing(home / "dagster.yaml") as draft:
        draft.write_text(json.dumps(_SETTINGS | storage, indent=2, ensure_ascii=False), encoding="utf-8")
    return home


def _history_in(home: Path) -> dict[str, Any]:
    ours = {"module": "pipelines.history", "config": {"base_dir": str(home / "history")}}
    return {"event_log_storage": ours | {"class": "EventLog"}, "run_storage": ours | {"class": "RunLog"}}


def _by_a_plain_path(home: Path) -> Path:
    """The folder itself or, if Dagster would misread its path, a link to it in the user's cache."""
    if not _SPECIAL.search(str(home)):
        return home
    home.mkdir(parents=True, exist_ok=True)
    link = Path.home() / ".cache" / "ebbwatch" / digest(str(home))[:16]
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(home, target_is_directory=True)
    return link
