"""The forecast log. A month's forecast and its outcome are each written once."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ebbwatch.records import schema
from ebbwatch.records.database import add, reading, rows, writing
from ebbwatch.workspace.project import Project


@dataclass(frozen=True)
class Forecast:
    """One month's predictions, a row for each entity. `y` is null until the month is scored."""

    month: str
    issued_at: str
    live: bool
    data_hash: str
    predictions: pd.DataFrame
    shares: dict[str, float]

    @property
    def scored(self) -> bool:
        return bool(self.predictions["y"].notna().any())


@dataclass(frozen=True)
class Log:
    """The log of the recipe that was tested in `opening`."""

    project: Project
    opening: int

    def forecasts(self) -> list[Forecast]:
        with reading(self.project) as records:
            labels = {row.month: row.labels for row in rows(records, schema.outcomes, opening=self.opening)}
            issued = rows(records, schema.forecasts, opening=self.opening)
        return [
            Forecast(
                row.month, row.at, row.live, row.data_hash, _with(row.predictions, labels.get(row.month)), row.shares
            )
            for row in issued
        ]

    def issue(self, forecasts: dict[str, dict[str, Any]]) -> int:
        """Add the forecasts, by month, that are not there yet, and count them."""
        return self._append(schema.forecasts, forecasts)

    def settle(self, labels: dict[str, pd.DataFrame]) -> int:
        """Add each month's `entity`, `known` and `y`, unless it has them, and count the months."""
        return self._append(schema.outcomes, {month: {"labels": own} for month, own in labels.items()})

    def first_seen(self, closes: pd.Series) -> pd.Series:
        """Record the closes of new days, and return every day's close as it was when first seen."""
        with writing(self.project) as records:
            stored = [row.closes for row in rows(records, schema.closes, opening=self.opening)]
            seen = {day: close for batch in stored for day, close in batch.items()}
            now = dict(zip(closes.index.strftime("%Y-%m-%d"), closes.tolist(), strict=True))
            if new := {day: close for day, close in now.items() if day not in seen}:
                add(records, schema.closes, opening=self.opening, closes=new)
        return pd.Series(now | seen).rename(pd.Timestamp).sort_index()

    def _append(self, table: Any, by_month: dict[str, dict[str, Any]]) -> int:
        with writing(self.project) as records:
            present = table.select().with_only_columns(table.c.month).filter_by(opening=self.opening)
            new = sorted(set(by_month) - set(records.scalars(present)))
            for month in new:
                add(records, table, opening=self.opening, month=month, **by_month[month])
        return len(new)


def _with(predictions: pd.DataFrame, labels: pd.DataFrame | None) -> pd.DataFrame:
    if labels is None:
        return predictions.assign(known=pd.NaT, y=float("nan"))
    return predictions.merge(labels, on="entity", how="left")
