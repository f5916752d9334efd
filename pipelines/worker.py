"""A Celery worker for a project that runs on a cluster."""

from uuid import uuid4

from ebbwatch.errors import StudyError
from ebbwatch.workspace.project import Project


def work(project: Project, processes: int | None) -> None:
    """Take steps from the project's broker until interrupted."""
    if not (cluster := project.cluster):
        raise StudyError(f"{project.root} has no cluster.toml, so there is no broker to take work from.")
    from dagster_celery.app import app

    # Imported here, these are shared by the worker's processes and ready for the first step.
    import data_checks.adapter  # noqa: F401
    import pipelines.jobs  # noqa: F401
    from pipelines.cluster import QUEUE

    app.conf.update(broker_url=cluster.broker_url, result_backend=cluster.broker_url)
    size = [f"--concurrency={processes}"] if processes else []
    app.worker_main(["worker", f"--queues={QUEUE}", "--loglevel=INFO", f"--hostname={uuid4().hex[:8]}@%h", *size])
