"""The stages that every kind of study shares: the split, the candidates' fits, and the choice on validation."""

import json
import math
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from ebbwatch.evaluation.forecaster import Forecaster
from ebbwatch.evaluation.task import Task
from ebbwatch.evaluation.validation import Validation
from ebbwatch.evaluation.walk_forward import Refit, Walk
from ebbwatch.market.months import monthly_returns
from ebbwatch.reading.source import BAR_COLUMNS
from ebbwatch.scoring.scores import ScoresT
from ebbwatch.splits import Outline, Split, Table, one_table
from ebbwatch.stages import Stage

WHOLE = ""
"""In place of a market's name, for a study that has one series or one panel."""


@dataclass(frozen=True)
class Fingerprint:
    """What the ledger recognises: a series by its `returns` by month, and a panel by its `firms`.

    `inputs` are the other series that are joined to it, by name and month. They tell one recipe from another.
    """

    returns: dict[str, float]
    firms: tuple[str, ...] = ()
    inputs: dict[str, dict[str, float]] = field(default_factory=dict)

    @classmethod
    def of_bars(cls, at_month_ends: pd.DataFrame) -> Self:
        others = at_month_ends.drop(columns=list(BAR_COLUMNS), errors="ignore").select_dtypes("number")
        by_month = others.set_axis(others.index.strftime("%Y-%m"))
        inputs = {name: values.dropna().to_dict() for name, values in by_month.items()}
        return cls(monthly_returns(at_month_ends["close"]), inputs=inputs)


Fingerprints = dict[str, Fingerprint]
"""By market, which is the `entity` of its rows; or one, under `WHOLE`."""


@dataclass(frozen=True, kw_only=True)
class Features:
    """`entity`, `decided` and the features, and those of any rows that are only learned from.

    `returns` are passed on to the table.
    """

    rows: pd.DataFrame
    learning_rows: pd.DataFrame | None = None
    returns: pd.DataFrame | None = None


@dataclass(frozen=True, kw_only=True)
class Labels:
    """`entity`, `decided`, `known` and the outcomes, likewise. The ledger knows the data by their `fingerprints`."""

    rows: pd.DataFrame
    learning_rows: pd.DataFrame | None = None
    fingerprints: Fingerprints


def table_of(features: Features, labels: Labels) -> Table:
    """Every row that has its features, whether or not its outcome is known."""
    if features.learning_rows is None or labels.learning_rows is None:
        return Table(one_table(features.rows, labels.rows))
    learning_rows = one_table(features.learning_rows, labels.learning_rows)
    return Table(one_table(features.rows, labels.rows), learning_rows, features.returns)


@dataclass(frozen=True)
class LatestRows:
    """The table to the end of the files, and the checked data behind it, as the frames of a `History`."""

    table: Table
    history: dict[str, pd.DataFrame]
    fingerprints: Fingerprints


@dataclass(frozen=True)
class Splits:
    """The labelled rows, with each one's part: train, validation, test, or purged."""

    table: Table
    parts: pd.Series
    outline: Outline
    fingerprints: Fingerprints

    def part(self, name: str) -> pd.DataFrame:
        return self.table.rows[self.parts == name]

    @property
    def development(self) -> Table:
        """The rows whose outcomes are known by the end of validation: all that may be seen before the test."""
        last_day = self.part("validation")["known"].max()
        return self.table.where(lambda rows: rows["known"] <= last_day)


@Stage
def splits(features: Features, labels: Labels, split: Split) -> Splits:
    """Training, validation and test rows. A row whose label crosses a boundary is purged."""
    table = table_of(features, labels).where(lambda rows: rows["known"].notna())
    parts = split.parts(table.rows)
    return Splits(table, parts, Outline.of(table.rows, parts), labels.fingerprints)


@dataclass(frozen=True)
class Models:
    """By candidate, the first refit: the one that learns from the training rows."""

    first: dict[str, Refit]


@Stage
def model(splits: Splits, split: Split, forecasters: dict[str, Forecaster[Any]]) -> Models:
    """Every candidate, fitted on the training rows. The months of training and validation are spent first."""
    first = {}
    for name, forecaster in forecasters.items():
        walk = Walk(splits.development, split, splits.outline.validation.start)
        (first[name],) = walk.refits(forecaster, list(walk.blocks)[:1])
    return Models(first)


def validation(splits: Splits, model: Models, task: Task[ScoresT]) -> Validation[ScoresT]:
    """The candidates on the validation months: one is chosen, and with it the alert's threshold."""
    table, held_out = splits.development, splits.part("validation")

    def walk_of(name: str) -> Walk:
        return Walk(table, task.split, splits.outline.validation.start, [model.first[name]])

    predictions = {name: task.predict(walk_of(name), held_out.index, own) for name, own in task.candidates.items()}
    leaderboard = _leaderboard(task, predictions)
    best = leaderboard["candidate"].iloc[0]
    candidate, first, walk = task.candidates[best], model.first[best], walk_of(best)

    chosen = task.condensed(task.beside_rivals(walk, predictions[best], candidate)).reset_index(drop=True)
    threshold, forecaster = task.threshold(chosen), task.forecaster(candidate)
    explanation = forecaster.explain(forecaster.load(first.model), table.learning, walk.learned(first.block), held_out)
    return Validation(
        model=best,
        settings=candidate.model_dump(mode="json"),
        threshold=threshold,
        scores=task.score(chosen, threshold),
        rule=task.rule,
        leaderboard=leaderboard,
        predictions=chosen,
        notes=first.notes,
        **vars(explanation),
    )


def _leaderboard(task: Task[Any], predictions: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each candidate, best first. Ties go by the settings: names and order are no part of a recipe."""
    ranked = []
    for name, candidate in task.candidates.items():
        loss, figures = task.validation_loss(predictions[name])
        settings = json.dumps(candidate.model_dump(mode="json"), sort_keys=True)
        ranked.append(
            ((math.inf if math.isnan(loss) else loss, settings), {"candidate": name, "kind": candidate.kind, **figures})
        )
    return pd.DataFrame(row for _, row in sorted(ranked, key=lambda pair: pair[0]))
