"""A tested recipe's log: its forecasts and their outcomes, and the models that issue them. Each is written once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from ebbwatch.evaluation.snapshots import Snapshot
from ebbwatch.evaluation.walk_forward import Refit
from ebbwatch.records import schema
from ebbwatch.records.connections import StoredFrame, add, as_text, rows, stack
from ebbwatch.records.database import Records
from ebbwatch.splits import is_outcome

Key = tuple[str, str]
"""A month and a market."""


@dataclass(frozen=True)
class NewForecast:
    """One month's predictions, a row for each entity: of one `market`, if the study forecasts its markets apart.

    `notes` say what its inputs lacked, and `accepted` is the reason for which a hold on it was released.
    """

    month: str
    market: str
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
        forecasts, labels = schema.forecasts, schema.outcomes
        plain = forecasts.c["month", "market", "live", "data_hash", "contributions", "notes", "accepted", "at"]
        query = (
            sa.select(*plain, as_text(forecasts.c.predictions), as_text(labels.c.labels))
            .outerjoin(labels, sa.and_(*(column == labels.c[column.name] for column in forecasts.primary_key)))
            .where(forecasts.c.opening == self.opening)
            .order_by(*forecasts.primary_key)
        )
        with self.records.connection() as records:
            issued = records.execute(query).all()
            predictions = _with_outcomes(issued, outcomes)
        return [
            Forecast(
                month=row.month,
                market=row.market,
                live=row.live,
                data_hash=row.data_hash,
                predictions=predictions[_key(row)],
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
            present = self._keys(records, schema.forecasts)
            new = [forecast for forecast in forecasts if _key(forecast) not in present]
            for forecast in new:
                later = [name for name in forecast.predictions if name == "known" or is_outcome(name)]
                values = vars(forecast) | {"predictions": forecast.predictions.drop(columns=later)}
                add(records, schema.forecasts, opening=self.opening, **values)
        return len(new)

    def settle(self, labels: dict[Key, pd.DataFrame]) -> None:
        """Add each month's and market's `entity`, `known` and outcomes, unless it has them."""
        with self.records.transaction() as records:
            for month, market in sorted(labels.keys() - self._keys(records, schema.outcomes)):
                add(
                    records,
                    schema.outcomes,
                    opening=self.opening,
                    month=month,
                    market=market,
                    labels=labels[month, market],
                )

    def closes_first_seen(self, today: dict[str, pd.Series]) -> dict[str, pd.Series]:
        """By market and day, each close as it was first seen. Those of `today` that are new are kept from now on."""
        with self.records.transaction() as records:
            seen, first_seen = self._closes(records), {}
            for market, closes in today.items():
                earlier = pd.Series(list(seen[market].values()), _days(seen[market]), float)
                earlier.index = earlier.index.rename(closes.index.name).as_unit(closes.index.unit)
                if len(new := closes[~closes.index.isin(earlier.index)]):
                    by_day = dict(zip(new.index.strftime("%Y-%m-%d"), new.tolist(), strict=True))
                    add(records, schema.closes, opening=self.opening, market=market, closes=by_day)
                first_seen[market] = pd.concat([earlier, new]).sort_index()
        return first_seen

    def days_seen(self) -> dict[str, pd.DatetimeIndex]:
        """By market, the days that have had a close."""
        with self.records.connection() as records:
            return {market: _days(closes).sort_values() for market, closes in self._closes(records).items()}

    def _closes(self, records: sa.Connection) -> dict[str, dict[str, float]]:
        seen: dict[str, dict[str, float]] = defaultdict(dict)
        for batch in rows(records, schema.closes, opening=self.opening):
            seen[batch.market].update(batch.closes)
        return seen

    def _keys(self, records: sa.Connection, table: sa.Table) -> set[Key]:
        return set(map(_key, records.execute(sa.select(*table.c["month", "market"]).filter_by(opening=self.opening))))


def _with_outcomes(issued: Sequence[Any], outcomes: Sequence[str]) -> dict[Key, pd.DataFrame]:
    """Each forecast's predictions, joined to its labels. All those that have the same columns are joined at once."""
    alike: dict[object, list[tuple[Key, StoredFrame, StoredFrame | None]]] = defaultdict(list)
    for row in issued:
        predicted, labels = StoredFrame(row.predictions), StoredFrame(row.labels) if row.labels else None
        alike[predicted.dtypes, None if labels is None else labels.dtypes].append((_key(row), predicted, labels))

    joined = {}
    for group in alike.values():
        keys, all_predicted, all_labels = zip(*group, strict=True)
        if all_labels[0] is None:
            whole = stack(all_predicted).assign(known=pd.NaT, **dict.fromkeys(outcomes, np.nan))
        else:
            whole = stack(all_predicted).merge(stack(all_labels), on=["number", "entity"], how="left")
        bounds = whole.pop("number").searchsorted(range(len(keys) + 1))
        for key, (start, stop) in zip(keys, pairwise(bounds), strict=True):
            joined[key] = whole.iloc[start:stop].reset_index(drop=True)
    return joined


def last_change(records: Records) -> int:
    """Grows with all that a study's results rest on. The closes that every refresh adds are left out."""
    with records.connection() as connection:
        return max(serial for table, serial in schema.last_serials(connection).items() if table is not schema.closes)


def _days(closes: dict[str, float]) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.array(list(closes), "datetime64[D]"))


def _key(row: Any) -> Key:
    return row.month, row.market


def keep_models(records: sa.Connection, opening: int, refits: Iterable[Refit], snapshot: Snapshot | None) -> None:
    """Add the refits that are not there yet, and any new snapshot."""
    models = schema.models
    present = records.execute(sa.select(models.c.role, models.c.block).filter_by(opening=opening)).all()
    for (role, block), refit in {(each.role, each.block): each for each in refits}.items():
        if (role, block) not in present:
            add(records, models, opening=opening, role=role, block=block, refit=refit)
    if snapshot:
        add(records, schema.snapshots, opening=opening, snapshot=snapshot)
