"""What a kind of study supplies: one subclass of `Study`, which the registry in `workspace/kinds.py` lists."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from ebbwatch.evaluation.graph import Graph
from ebbwatch.evaluation.history import Frames, History
from ebbwatch.evaluation.readings import Reading
from ebbwatch.evaluation.stages import LatestRows, table_of
from ebbwatch.evaluation.study_file import SettingsT, StudyFile
from ebbwatch.market.month_so_far import MonthSoFar
from ebbwatch.models.kinds import ModelSettings
from ebbwatch.records.openings import Tested
from ebbwatch.report.contents import Contents, Material
from ebbwatch.report.trust import Trust
from ebbwatch.scoring.scores import ScoresT
from ebbwatch.splits import Table
from ebbwatch.stages import Values, run_in_turn


@dataclass(frozen=True)
class DraftRequest:
    """What `init` was given. Each file is its path, and the text by which the study file is to name it."""

    data: tuple[Path, str]
    prices: tuple[Path, str] | None
    key: str | None
    symbol: str | None
    calendar: str | None
    label: str | None
    encoding: str | None = None
    more_data: tuple[tuple[Path, str], ...] = ()


class Study(StudyFile[SettingsT, ScoresT]):
    """A study file, with all that is particular to its kind."""

    kind: ClassVar[str]
    """The value of `kind` in the study file, and the name of the kind's module in `assets`."""

    months_between: ClassVar[int] = 1
    """From one forecast to the next."""

    graph: ClassVar[Graph]

    @classmethod
    @abstractmethod
    def draft(cls, request: DraftRequest) -> str | None:
        """The study file that `init` writes, or None if the request is for another kind."""

    def with_earlier_defaults(self) -> Self | None:
        """What the same file meant to an earlier release, if that is another recipe."""
        return None

    @property
    @abstractmethod
    def question(self) -> str:
        """What it forecasts, in words."""

    @property
    def event(self) -> object:
        """If its forecasts give the `probability` of an event, that event. Studies of the same one are compared."""
        return None

    @abstractmethod
    def own_inputs(self) -> Values:
        """What the kind's own stages can ask for, by name. One of them is the `span` of the sample."""

    @abstractmethod
    def history(self, frames: Frames) -> History: ...

    @abstractmethod
    def page(self, material: Material[ScoresT]) -> Contents:
        """Its part of the report."""

    def months_so_far(self, history: History) -> dict[str, MonthSoFar]:
        """By market, what has happened since the latest decision, if the study follows daily bars."""
        return {}

    def readings(self, history: History, candidate: ModelSettings, model: bytes) -> list[Reading]:
        """Each market's risk as of its latest bar, by a stored model, if that can be asked between month ends."""
        return []

    @property
    def market_titles(self) -> dict[str, str]:
        """By name, the markets that have readings."""
        return {}

    def trust(self, test: Tested[ScoresT], market: str) -> Trust | None:
        """How far to believe the reading of one of those."""
        return None

    def inputs(self) -> Values:
        task = self.task
        forecasters = {name: task.forecaster(candidate) for name, candidate in task.candidates.items()}
        return {"split": task.split, "task": task, "forecasters": forecasters, **self.own_inputs()}

    def build_table(self) -> Table:
        """The sample's table, straight from the files. Nothing is checked or stored."""
        outputs = run_in_turn(self.graph.table, self.inputs())
        return table_of(outputs["features"], outputs["labels"])

    def build_latest(self) -> LatestRows:
        """The same, to the end of the files."""
        return self.graph.latest_rows.run(self.inputs())
