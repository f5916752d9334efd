"""Stage outputs, stored at addresses that prove where they came from.

An address is a digest of the stage, the code, and every value that the stage is given: settings, the bytes of
data files, and its parents' contents. Only checked output is written, so whatever is found at today's address is
both checked and fresh.
"""

import json
import shutil
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from ebbwatch.errors import EbbwatchError, StaleInput
from ebbwatch.files import digest, write_json
from ebbwatch.findings import Checked
from ebbwatch.stages import Checker, Stage, Values
from ebbwatch.study import Study
from ebbwatch.versions import code_version
from ebbwatch.workspace.stored_output import StoredOutput

T = TypeVar("T")
_ADDRESSES_KEPT = 3
_CHECKED = TypeAdapter(Checked)


class Store:
    """A study's part of `.ebbwatch/store`, for the study and the data as they are when first asked."""

    def __init__(self, cache: Path, study: Study[Any, Any]) -> None:
        self.study, self.graph = study, study.graph
        self.folder = cache / "store" / study.name
        self._found: dict[str, StoredOutput] = {}
        self._outputs: dict[str, Any] = {}
        self._noted: dict[str, Checked] | None = None
        self.writes = 0

    @cached_property
    def data_hash(self) -> str:
        return self.study.data_hash()

    def address(self, stage: Stage[Any]) -> str:
        """Where the stage's output belongs. Its parents must exist."""
        self.require_same_data()
        given = {
            name: self.require(self.graph[name]).contents if name in self.graph else self.inputs[name]
            for name in stage.needs
        }
        return digest([stage.name, code_version(), to_jsonable_python(given, fallback=attrgetter("identity"))])[:32]

    def find(self, stage: Stage[Any]) -> StoredOutput | None:
        """The stage's current output, unless it is absent or damaged."""
        if stage.name not in self._found and (found := StoredOutput.at(self.folder / stage.name / self.address(stage))):
            self._found[stage.name] = found
        return self._found.get(stage.name)

    def require(self, stage: Stage[Any]) -> StoredOutput:
        if found := self.find(stage):
            return found
        raise StaleInput(
            f"{self.study.name}: there is no checked {stage.name} for the study file and the data as they are "
            f"now. Materialize {stage.name} first."
        )

    def read(self, stage: Stage[T]) -> T:
        """The stage's current output, or else an error."""
        if stage.name not in self._outputs:
            self._outputs[stage.name] = self.require(stage).read(stage.output)
        return self._outputs[stage.name]

    def peek(self, stage: Stage[T]) -> T | None:
        """The stage's current output, or nothing if it or anything before it is missing."""
        try:
            return self.read(stage)
        except EbbwatchError:
            return None

    def __getitem__(self, name: str) -> Any:
        """A stage's output or one of the study's inputs."""
        return self.read(self.graph[name]) if name in self.graph else self.inputs[name]

    def compute(self, stage: Stage[T], check: Checker) -> T:
        """Run the stage on its parents' stored outputs."""
        return stage.run({name: self[name] for name in stage.needs}, check)

    def write(self, stage: Stage[T], output: T, checked: Checked) -> StoredOutput:
        """Store checked output, and drop the stage's oldest."""
        folder = self.folder / stage.name / self.address(stage)
        self._found[stage.name] = StoredOutput.write(folder, output, checked)
        self.writes += 1
        for old in sorted(folder.parent.iterdir(), key=lambda each: each.stat().st_mtime)[:-_ADDRESSES_KEPT]:
            if old != folder:
                shutil.rmtree(old, ignore_errors=True)
        return self._found[stage.name]

    def require_same_data(self) -> None:
        if self.data_hash != self.study.data_hash():
            raise StaleInput(f"{self.study.name}: a data file changed while it was being read. Run again.")

    def note(self, step: str, checked: Checked) -> None:
        """Keep what a step's checks found when it last ran, whether or not anything was stored."""
        write_json(self.folder / "findings" / f"{step}.json", asdict(checked))
        self._noted = None

    def forget(self, step: str) -> None:
        (self.folder / "findings" / f"{step}.json").unlink(missing_ok=True)
        self._noted = None

    def noted(self) -> dict[str, Checked]:
        """Those notes by step, in the order of the pipeline."""
        if self._noted is None:
            self._noted = self._read_notes()
        return self._noted

    def _read_notes(self) -> dict[str, Checked]:
        notes = {}
        for step in ("study", *(stage.name for stage in self.graph), "test_evaluation", "forecasts", "monitoring"):
            with suppress(OSError, ValueError):
                notes[step] = _CHECKED.validate_json((self.folder / "findings" / f"{step}.json").read_bytes())
        return notes

    @property
    def last_refreshed(self) -> str | None:
        """The `data_hash` that a refresh last took up, whatever came of it."""
        with suppress(OSError, ValueError):
            return json.loads((self.folder / "refreshed.json").read_bytes())
        return None

    def note_refresh(self) -> None:
        write_json(self.folder / "refreshed.json", self.data_hash)

    @cached_property
    def inputs(self) -> Values:
        """Each data file among them is read at most once."""
        return self.study.inputs()
