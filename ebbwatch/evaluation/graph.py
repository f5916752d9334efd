"""A kind of study's stages. Its own make the table; those from the split on are the same for every kind."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ebbwatch.evaluation.history import Frames
from ebbwatch.evaluation.stages import LatestRows, model, splits, table_of, validation
from ebbwatch.evaluation.validation import Validation
from ebbwatch.scoring.scores import Scores
from ebbwatch.stages import Checker, Span, Stage, Values, call_with, run_in_turn


class Graph:
    """`table` ends in the stages `features` and `labels`. `history` takes the outputs of any of them, by name."""

    def __init__(self, table: Sequence[Stage[Any]], history: Callable[..., Frames], scores: type[Scores]) -> None:
        self.table, self.history = table, history
        self.splits, self.model = splits, model
        self.validation: Stage[Validation[Any]] = Stage(validation, Validation[scores])  # type: ignore[valid-type]
        self.latest_rows = _CarriedOn(table, history)
        self._by_name = {stage.name: stage for stage in (*table, splits, model, self.validation, self.latest_rows)}

    def __iter__(self) -> Iterator[Stage[Any]]:
        return iter(self._by_name.values())

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Stage[Any]:
        return self._by_name[name]

    def parents(self, stage: Stage[Any]) -> list[str]:
        return [name for name in stage.needs if name in self]

    def read_history(self, inputs: Values) -> Frames:
        """The history to the end of the files, unchecked. Only the stages that it takes are run, and so no feature."""
        taken = inspect.signature(self.history).parameters
        last = max(position for position, stage in enumerate(self.table) if stage.name in taken)
        return call_with(self.history, run_in_turn(self.table[: last + 1], _open_ended(inputs)))


def _open_ended(inputs: Values) -> Values:
    return {**inputs, "span": Span(start=inputs["span"].start)}


class _CarriedOn(Stage[LatestRows]):
    """The table's stages again, checks included, with no end to the span."""

    def __init__(self, table: Sequence[Stage[Any]], history: Callable[..., Frames]) -> None:
        def latest_rows(outputs: Values) -> LatestRows:
            """The first stages again, with the same checks, carried past the sample to the end of the files."""
            labels = outputs["labels"]
            return LatestRows(table_of(outputs["features"], labels), call_with(history, outputs), labels.fingerprints)

        super().__init__(latest_rows)
        self.table = table
        self.checked_as = tuple(stage.name for stage in table)
        inputs = [name for stage in table for name in stage.needs if name not in self.checked_as]
        # It reads nothing of the split, but runs only on a sample that is sound.
        self.needs = (splits.name, *dict.fromkeys(inputs))

    def run(self, values: Values, check: Checker | None = None) -> LatestRows:
        return self.compute(run_in_turn(self.table, _open_ended(values), check))
