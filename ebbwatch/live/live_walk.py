"""Walking forward after the test, when some of the markets may be new, late or gone."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from ebbwatch.evaluation.forecaster import Forecaster
from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.evaluation.walk_forward import CANDIDATE, Refit, Walk
from ebbwatch.reading.files import some
from ebbwatch.records.openings import Tested
from ebbwatch.splits import Split, Table


class LiveWalk(Walk):
    """Only the markets that were tested teach a refit. The table's entities have their names in the records."""

    def __init__(self, table: Table, split: Split, tested: Tested[Any], at_hand: Iterable[Refit]) -> None:
        self.teachers = set(tested.markets_at_opening) - {WHOLE}
        if self.teachers:
            taught = table.where(lambda rows: rows["entity"].isin(self.teachers))
            table = replace(taught, rows=table.rows, learning_rows=taught.learning)
        super().__init__(table, split, tested.split.validation.start, at_hand)

    def first_day(self, block: str) -> pd.Timestamp:
        """A late market's decision may turn out to be the earliest, so then nothing of that month is learned."""
        day = super().first_day(block)
        return day.replace(day=1) if self._absent(block) else day

    def refits(self, forecaster: Forecaster[Any], blocks: Iterable[str], role: str = CANDIDATE) -> list[Refit]:
        keys = [(role, block) for block in blocks]
        new = [key for key in keys if key not in self.at_hand]
        for refit in super().refits(forecaster, [block for _, block in new], role):
            if absent := self._absent(refit.block):
                note = f"The refit for {refit.block} went ahead without the latest data of {some(absent)}."
                self.at_hand[role, refit.block] = replace(refit, notes=[*refit.notes, note])
        return super().refits(forecaster, [block for _, block in keys], role)

    def _absent(self, block: str) -> list[str]:
        """The tested markets that have no decision in the block's first month."""
        rows = self.rows.iloc[self.blocks[block]]
        month = rows["decided"].dt.to_period("M")
        return sorted(self.teachers - set(rows.loc[month == month.min(), "entity"]))
