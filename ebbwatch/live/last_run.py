"""What a study's last run left undone: its failure, and the forecasts that it held. No result depends on these."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from ebbwatch.errors import EbbwatchError
from ebbwatch.files import digest, write_json
from ebbwatch.live.holds import Hold
from ebbwatch.workspace.store import Store


@dataclass(frozen=True)
class Failure:
    """`cause` stopped a run at `step`, on the files whose digest is `files`. If `refused`, the gate stopped it."""

    step: str
    cause: str
    files: str
    in_refresh: bool
    refused: bool


_FAILURE, _HOLDS = TypeAdapter(Failure), TypeAdapter(list[Hold])


@dataclass(frozen=True)
class LastRun:
    """The notes lie beside the study's stored stages."""

    store: Store

    def note_failure(self, step: str, cause: str, *, in_refresh: bool, refused: bool) -> None:
        write_json(self._failure_file, asdict(Failure(step, cause, self._files(), in_refresh, refused)))

    def note_success(self, step: str, *, in_refresh: bool) -> None:
        """A failure is over once its step passes, or a run takes up other files: if they are bad too, that run fails.

        Only a refresh can end the failure of a refresh on the same files, since no other job downloads.
        """
        if not (failure := self._noted_failure()):
            return
        repeated = step == failure.step and (in_refresh or not failure.in_refresh)
        if repeated or self.files_changed_since(failure):
            self._failure_file.unlink(missing_ok=True)
            if step != failure.step:
                self.store.forget(failure.step)

    def failure(self) -> Failure | None:
        """The failure that stands. None does if the files were put back to some that have passed its step."""
        failure, graph = self._noted_failure(), self.store.graph
        if failure and failure.step in graph and self.files_changed_since(failure):
            with suppress(EbbwatchError):
                return None if self.store.find(graph[failure.step]) else failure
        return failure

    def files_changed_since(self, failure: Failure) -> bool:
        return failure.files != self._files()

    def note_holds(self, holds: list[Hold]) -> None:
        write_json(self.store.folder / "holds.json", [asdict(hold) for hold in holds])

    def holds(self) -> list[Hold]:
        with suppress(OSError, ValueError):
            return _HOLDS.validate_json((self.store.folder / "holds.json").read_bytes())
        return []

    @property
    def _failure_file(self) -> Path:
        return self.store.folder / "failure.json"

    def _noted_failure(self) -> Failure | None:
        with suppress(OSError, ValueError):
            return _FAILURE.validate_json(self._failure_file.read_bytes())
        return None

    def _files(self) -> str:
        """One digest of the study file, the user's code and the data."""
        study, data = self.store.study, None
        with suppress(EbbwatchError):
            data = study.data_hash()
        return digest([study.text, study.code, data])
