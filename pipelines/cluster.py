"""Running steps on Celery workers. Celery waits for ever for a step whose worker has gone, so a run watches its own."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import dagster as dg
from celery import Celery
from celery.exceptions import WorkerLostError
from celery.signals import after_task_publish
from dagster_celery.executor import CeleryExecutor
from kombu.exceptions import ChannelError, OperationalError

from ebbwatch.workspace.project import Cluster

QUEUE = "dagster"
# A step is lost once no worker has owned it in this many rounds on end. Workers have as long to start.
ROUND_SECONDS, ROUNDS = 10.0, 9


def executor_for(cluster: Cluster) -> dg.ExecutorDefinition:
    """The broker's URL may hold a password, so it is kept out of the configuration that Dagster stores."""

    @dg.executor(name="celery", requirements=dg.multiple_process_executor_requirements())
    def celery(_: dg.InitExecutorContext) -> dg.Executor:
        return _WatchedExecutor(cluster.broker_url)

    return celery


class _WatchedExecutor(CeleryExecutor):
    def __init__(self, broker: str) -> None:
        no_retries = CeleryExecutor.for_cli().retries
        super().__init__(no_retries, broker=broker, backend=broker)

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        with _failing_lost_steps(Celery(broker=self.broker, backend=self.backend, set_as_current=False)):
            yield from super().execute(plan_context, execution_plan)


@contextmanager
def _failing_lost_steps(app: Celery) -> Iterator[None]:
    tasks: list[str] = []
    done = threading.Event()

    def remember(headers: dict[str, Any], **_: Any) -> None:
        tasks.append(headers["id"])

    def watch() -> None:
        rounds_unowned: Counter[str] = Counter()
        while not done.wait(ROUND_SECONDS):
            with suppress(OperationalError):  # Without the broker, the run fails by itself.
                unowned, cause = _unowned(app, [task for task in tasks if not app.AsyncResult(task).ready()])
                rounds_unowned = Counter({task: rounds_unowned[task] + 1 for task in unowned})
                for task in [task for task, rounds in rounds_unowned.items() if rounds >= ROUNDS]:
                    app.backend.mark_as_failure(task, WorkerLostError(cause))

    after_task_publish.connect(remember)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        after_task_publish.disconnect(remember)


def _unowned(app: Celery, tasks: list[str]) -> tuple[list[str], str]:
    """The tasks that no worker has, or is going to take, and why."""
    if not tasks:
        return [], ""
    if not (by_worker := app.control.inspect(timeout=ROUND_SECONDS / 2).query_task(*tasks)):
        return tasks, "No worker answers. Start one with `ebbwatch worker`, and run again."
    owned = {task for own in by_worker.values() for task in own}
    lost = [] if _is_queue_busy(app) else [task for task in tasks if task not in owned]
    return lost, "The worker that had this step has gone. Run again."


def _is_queue_busy(app: Celery) -> bool:
    # Redis keeps no trace of an empty queue.
    with suppress(ChannelError), app.connection_for_read() as connection:
        return connection.default_channel.queue_declare(QUEUE, passive=True).message_count > 0
    return False
