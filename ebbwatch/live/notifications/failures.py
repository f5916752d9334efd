"""Announcing a run that failed, or a process that died, when nobody was there to see it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from uuid import uuid4

from filelock import FileLock, Timeout

from ebbwatch import clock
from ebbwatch.errors import EbbwatchError, GateRefusal, StaleInput, StudyError
from ebbwatch.live.notifications.configured import receivers
from ebbwatch.live.notifications.delivery import deliver, send_now
from ebbwatch.live.notifications.outbox import message, queue
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.records import records_of


def is_news(error: Exception, *, refresh: bool, at_keyboard: bool) -> bool:
    """A refusal answers whoever asked. It is news only if it stops the forecasts, and nobody has read it."""
    is_refusal = isinstance(error, GateRefusal | StudyError | StaleInput)
    return not at_keyboard and (refresh or not is_refusal)


def announce_failure(project: Project, study: str, text: str, occasion: object = None) -> None:
    """Once a month for each text, unless an `occasion` is given. This never hides the failure behind another."""
    body = message(study, "run_failed", occasion or [text, f"{clock.now():%Y-%m}"], text)
    try:
        project.require_names()
        queue(records_of(project), body)
    except (EbbwatchError, OSError):
        # A folder that has gone, or records that cannot be written, are what most needs telling.
        send_now(body)
        return
    with suppress(EbbwatchError, OSError):
        deliver(records_of(project))


def announce_stopped_run(project: Project, job: str, run_id: str) -> None:
    announce_failure(project, job, f"A run of {job} in {project.root} stopped before it could finish.", run_id)


@contextmanager
def announcing_crashes(project: Project) -> Iterator[None]:
    """Around an unattended refresh. One that is killed can say nothing, so the next one speaks for it."""
    if not receivers():
        yield
        return
    try:
        with _marked_as_running(project) if project.names() else nullcontext():
            yield
    except Exception as error:
        cause = error if isinstance(error, EbbwatchError | OSError) else f"It crashed with {type(error).__name__}."
        announce_failure(project, "refresh", f"The refresh of {project.root} failed. {cause}")
        raise


@contextmanager
def _marked_as_running(project: Project) -> Iterator[None]:
    """A mark is locked for as long as its process lives, and is removed at any ending but a kill."""
    folder = project.cache / "refreshing"
    folder.mkdir(parents=True, exist_ok=True)
    for mark in folder.glob("*.running"):
        with suppress(Timeout, FileNotFoundError), FileLock(mark.with_suffix(".lock"), blocking=False):
            text = f"The refresh of {project.root} that began at {mark.read_text()} was killed before it could finish."
            announce_failure(project, "refresh", text, mark.stem)
            mark.unlink()
    own = folder / f"{uuid4().hex}.running"
    with ExitStack() as ending:
        ending.callback(own.with_suffix(".lock").unlink, missing_ok=True)
        ending.enter_context(FileLock(own.with_suffix(".lock")))
        ending.callback(own.unlink, missing_ok=True)
        own.write_text(f"{clock.now():%Y-%m-%d %H:%M} UTC")
        yield
