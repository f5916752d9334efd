"""Fetching a market's bars before they are read."""

from assets.step import Step
from ebbwatch.live.downloads import download_once
from ebbwatch.reading.source import DataSettings


def download_if_due(step: Step, data: DataSettings) -> None:
    """In a refresh, or where there is no file yet."""
    request, path = step.request, step.study.path_of(data)
    if (request.refresh and request.download) or not path.exists():
        download_once(step.project, data, path, request.command or step.run.run_id)
