"""A tested recipe's log: its forecasts and their outcomes, and the models that issue them. Each is written once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from ebbwatch.evaluation.snapshots import Snapshot
from ebbwatch.evaluation.walk_forward import Refit
from ebbwatch.records import schema
from ebbwatch.records.connections import add, rows
from ebbwatch.records.database import Records
from ebbwatch.splits import is_outcome


@dataclass(frozen=True)
class NewForecast:
    """One month's predictions, a row for each entity.

    `notes` say what its inputs lacked, and `accepted` is the reason for which a hold on it was released.
    """

    month: str
    live: bool
    data_hash: str
    predictions: pd.DataFrame
    contributions: dict[str, float]
    notes: list[str]
    accepted: str | None


@dataclass(frozen=True)
class Forecast(NewForecast):
    """A forecast in the log. `known` and the outcomes of its predictions are null until it is scored."""

    issued_at: str

    @property
    def scored(self) -> bool:
        return bool(self.predictions["known"].notna().any())


@dataclass(frozen=True)
class Log:
    """The log of the recipe that was tested in `opening`."""

    records: Records
    opening: int

    def forecasts(self, outcomes: Sequence[str]) -> list[Forecast]:
        """Every forecast, oldest first. `outcomes` names the study's outcome columns."""
        with self.records.connection() as records:
            labels = {row.month: row.labels for row in rows(records, schema.outcomes, opening=self.opening)}
            issued = rows(records, schema.forecasts, opening=self.opening)
        unknown = {"known": pd.NaT} | dict.fromkeys(outcomes, float("nan"))
        return [
            Forecast(
                month=row.month,
                live=row.live,
                data_hash=row.data_hash,
                predictions=row.predictions.merge(labels[row.month], on="entity", how="left")
                if row.month in labels
                else row.predictions.assign(**unknown),
                contributions=row.contributions,
                notes=row.notes,
                accepted=row.accepted,
                issued_at=row.at,
            )
            for row in issued
        ]

    def refits(self) -> list[Refit]:
        with self.records.connection() as records:
            return [Refit(**row.refit) for row in rows(records, schema.models, opening=self.opening)]

    def snapshot(self) -> Snapshot | None:
        """The latest one. A test that was opened under format 1 has none until it is first refreshed."""
        newest = schema.snapshots.select().filter_by(opening=self.opening).order_by(schema.snapshots.c.id.desc())
        with self.records.connection() as records:
            row = records.execute(newest.limit(1)).first()
        return Snapshot(**row.snapshot) if row else None

    def issue(self, forecasts: Iterable[NewForecast], refits: Iterable[Refit], snapshot: Snapshot | None) -> int:
        """Add the forecasts that are not there yet, together with their models, and count them."""
        with self.records.transaction() as records:
            keep_models(records, self.opening, refits, snapshot)
            present = self._months(records, schema.forecasts)
            new = [forecast for forecast in forecasts if forecast.month not in present]
            for forecast in new:
                later = [name for name in forecast.predictions if name == "known" or is_outcome(name)]
                values = vars(forecast) | {"predictions": forecast.predictions.drop(columns=later)}
                add(records, schema.forecasts, opening=self.opening, **values)
        return len(new)

    def settle(self, labels: dict[str, pd.DataFrame]) -> None:
        """Add each month's `entity`, `known` and outcomes, unless it has them."""
        with self.records.transaction() as records:
            for month in sorted(labels.keys() - self._months(records, schema.outcomes)):
                add(records, schema.outcomes, opening=self.opening, month=month, labels=labels[month])

    def closes_first_seen(self) -> pd.Series:
        """By day, each close as it was when `note_closes` first saw it."""
        with self.records.connection() as records:
            seen = self._closes(records)
        return pd.Series(list(seen.values()), pd.to_datetime(list(seen)), dtype=float).sort_index()

    def note_closes(self, closes: pd.Series) -> None:
        today = dict(zip(closes.index.strftime("%Y-%m-%d"), closes.tolist(), strict=True))
        with self.records.transaction() as records:
            seen = self._closes(records)
            if new := {day: close for day, close in today.items() if day not in seen}:
                add(records, schema.closes, opening=self.opening, closes=new)

    def _closes(self, records: sa.Connection) -> dict[str, float]:
        batches = rows(records, schema.closes, opening=self.opening)
        return {day: close for batch in batches for day, close in batch.closes.items()}

    def _months(self, records: sa.Connection, table: sa.Table) -> set[str]:
        return set(records.scalars(sa.select(table.c.month).filter_by(opening=self.opening)))


def keep_models(records: sa.Connection, opening: int, refits: Iterable[Refit], snapshot: Snapshot | None) -> None:
    """Add the refits that are not there yet, and any new snapshot."""
    models = schema.models
    present = records.execute(sa.select(models.c.role, models.c.block).filter_by(opening=opening)).all()
    for (role, block), refit in {(each.role, each.block): each for each in refits}.items():
        if (role, block) not in present:
            add(records, models, opening=opening, role=role, block=block, refit=refit)
    if snapshot:
        add(records, schema.snapshots, opening=opening, snapshot=snapshot)
