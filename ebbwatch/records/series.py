"""Recognising a series by its monthly returns, whatever its name, vendor, scale or window."""

import pandas as pd
import sqlalchemy as sa

from ebbwatch.records import schema
from ebbwatch.records.database import add, rows

_COMMON_MONTHS = 12
_MEDIAN_GAP = 0.001
_CLOSE_CORRELATION = 0.8


def same(records: sa.Connection, returns: pd.Series) -> list[int]:
    """The recorded series that these returns, indexed by month, belong to.

    Two windows that never overlapped are recorded apart, and a longer one then belongs to both.
    """
    gaps = _recorded(records).sub(returns, axis=0).abs()
    return gaps.columns[(gaps.count() >= _COMMON_MONTHS) & (gaps.median() < _MEDIAN_GAP)].tolist()


def correlated(records: sa.Connection, returns: pd.Series) -> dict[int, float]:
    """The recorded series that move closely with these returns, or against them, and their correlations."""
    correlations = _recorded(records).corrwith(returns, min_periods=_COMMON_MONTHS)
    return correlations[correlations.abs() >= _CLOSE_CORRELATION].to_dict()


def register(records: sa.Connection, returns: pd.Series) -> list[int]:
    """As `same`, but a new series is recorded, and a known one gains the months that it lacked."""
    ids = same(records, returns) or [add(records, schema.series)]
    known = [month for row in rows(records, schema.returns, series=ids[0]) for month in row.by_month]
    if len(new := returns.drop(known, errors="ignore")):
        add(records, schema.returns, series=ids[0], by_month=new.to_dict())
    return ids


def _recorded(records: sa.Connection) -> pd.DataFrame:
    """Months by series."""
    recorded: dict[int, dict[str, float]] = {}
    for row in rows(records, schema.returns):
        recorded.setdefault(row.series, {}).update(row.by_month)
    return pd.DataFrame(list(recorded.values()), index=list(recorded), dtype=float).T
