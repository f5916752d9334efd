"""Forecasting under the refit rule: the one way in which validation, the test and live months are predicted."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ebbwatch.evaluation.forecaster import Forecaster
from ebbwatch.splits import Split, Table, refit_blocks, without_features

CANDIDATE = "candidate"
"""The role of the model that is being judged. A rival's role is its name."""


@dataclass(frozen=True)
class Refit:
    """The model that serves one block of rows in one role, and the day on which its last label became known."""

    role: str
    block: str
    model: bytes
    fitted_through: str
    notes: list[str]


class Walk:
    """The refits that serve a table's rows from the month `start` on.

    A refit among those `at_hand` is never fitted again. `used` gathers each one that was asked for.
    """

    def __init__(self, table: Table, split: Split, start: str, at_hand: Iterable[Refit] = ()) -> None:
        self.table, self.split, self.start = table, split, start
        self.blocks = refit_blocks(table.rows["decided"], start, split.refit)
        self.at_hand = {(refit.role, refit.block): refit for refit in at_hand}
        self.used: dict[tuple[str, str], Refit] = {}

    @property
    def rows(self) -> pd.DataFrame:
        return self.table.rows

    def learning_from(self, rows: pd.DataFrame) -> Self:
        """This walk, for a forecaster that learns from other rows. Its refits are kept with this walk's."""
        other = copy(self)
        other.table = replace(self.table, learning_rows=rows)
        return other

    def blocks_of(self, wanted: pd.Index) -> dict[str, pd.DataFrame]:
        """The rows with the `wanted` labels, by block."""
        chosen = self.rows.index.isin(wanted)
        positions = {block: own[chosen[own]] for block, own in self.blocks.items()}
        return {block: self.rows.iloc[own] for block, own in positions.items() if len(own)}

    def first_day(self, block: str) -> pd.Timestamp:
        return self.rows["decided"].iloc[self.blocks[block]].min()

    def learned(self, block: str) -> np.ndarray:
        """The positions, among the table's learning rows, that were known before the block's first decision."""
        return self.split.learnable(self.table.learning, self.first_day(block))

    def refits(self, forecaster: Forecaster[Any], blocks: Iterable[str], role: str = CANDIDATE) -> list[Refit]:
        """Each block's refit. Those that are not at hand are fitted together."""
        keys = [(role, block) for block in blocks]
        if missing := [key for key in keys if key not in self.at_hand]:
            folds = [self.learned(block) for _, block in missing]
            models = forecaster.fit(self.table.learning, folds)
            for key, fold, model in zip(missing, folds, models, strict=True):
                last_known = self.table.learning["known"].iloc[fold].max()
                self.at_hand[key] = Refit(*key, model.to_bytes(), f"{last_known:%Y-%m-%d}", model.notes)
        self.used |= {key: self.at_hand[key] for key in keys}
        return [self.at_hand[key] for key in keys]

    def forecast(self, forecaster: Forecaster[Any], wanted: pd.Index, role: str = CANDIDATE) -> pd.DataFrame:
        """The wanted rows' keys and outcomes, their forecasts, and each model's `fitted_through`."""
        blocks, forecasts = self.blocks_of(wanted), []
        for refit in self.refits(forecaster, blocks, role):
            rows = blocks[refit.block]
            forecast = forecaster.forecast(forecaster.load(refit.model), rows)
            forecasts.append(
                without_features(rows).join(forecast).assign(fitted_through=pd.Timestamp(refit.fitted_through))
            )
        return pd.concat(forecasts).astype({"fitted_through": self.rows["known"].dtype})
