"""The runs that a schedule or a sensor asks for."""

from collections.abc import Sequence
from uuid import uuid4

import dagster as dg
from joblib import cpu_count

from ebbwatch.workspace.project import Project
from pipelines.jobs import keys_of, run_config, study_tag


def refreshes(project: Project, studies: Sequence[str], *, download: bool = True) -> list[dg.RunRequest]:
    """A run for each study, or for each core where the studies are more: every run is a process, and none queues.

    A study that fails stops only its own steps, and a file that several share is downloaded once.
    """
    runs = min(len(studies), cpu_count())
    command = uuid4().hex
    config = run_config("refresh", download=download, command=command)
    return [
        dg.RunRequest(
            run_key=f"{share[0]} {command[:8]}",
            asset_selection=keys_of(project, share, "refresh"),
            run_config=config,
            tags=study_tag(share),
        )
        for share in (studies[first::runs] for first in range(runs))
    ]
