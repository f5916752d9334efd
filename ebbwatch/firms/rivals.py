"""The rivals that need no model: each feature as a plain sort, and the mean of those ranks."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ebbwatch.evaluation.forecaster import Forecaster
from ebbwatch.firms.ranks import rank_correlations
from ebbwatch.splits import feature_columns

SORT_BY, EQUAL_RANKS = "sort_by_", "equal_ranks"


@dataclass(frozen=True)
class Directions:
    """By feature, 1 if high values did better in the training years, and otherwise -1."""

    signs: dict[str, int]
    notes: list[str] = field(default_factory=list)

    def to_bytes(self) -> bytes:
        return json.dumps(self.signs).encode()


@dataclass(frozen=True)
class Sorts(Forecaster[Directions]):
    """Which way up to sort is learned from the years that the model learns from, so it is no hindsight."""

    def fit(self, rows: pd.DataFrame, folds: Sequence[np.ndarray]) -> Iterator[Directions]:
        for fold in folds:
            correlations = rank_correlations(rows.iloc[fold], feature_columns(rows)).mean()
            yield Directions({name: -1 if mean < 0 else 1 for name, mean in correlations.items()})

    def load(self, stored: bytes) -> Directions:
        return Directions(json.loads(stored))

    def forecast(self, model: Directions, rows: pd.DataFrame) -> pd.DataFrame:
        """Each firm's rank among its year's firms, the most promising highest."""
        ranks = (rows[list(model.signs)] * pd.Series(model.signs)).groupby(rows["decided"]).rank()
        return ranks.add_prefix(SORT_BY).assign(**{EQUAL_RANKS: ranks.mean(axis=1)})


def rival_columns(rows: pd.DataFrame) -> list[str]:
    return [column for column in rows if column == EQUAL_RANKS or column.startswith(SORT_BY)]
