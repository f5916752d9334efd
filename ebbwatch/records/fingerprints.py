"""Recognising a series by its monthly returns, whatever its name, vendor, scale or window."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from ebbwatch.records import schema
from ebbwatch.records.connections import add, rows

_COMMON_MONTHS = 12
_MEDIAN_GAP = 0.001
_CLOSE_CORRELATION = 0.8


def same(records: sa.Connection, returns: pd.Series) -> list[int]:
    """The recorded series that these returns, indexed by month, belong to.

    Two windows that never overlapped are recorded apart, and a longer one then belongs to both.
    """
    overlaps = _overlaps(records, returns)
    return [series for series, (own, other) in overlaps.items() if np.median(np.abs(own - other)) < _MEDIAN_GAP]


def correlated(records: sa.Connection, returns: pd.Series) -> dict[int, float]:
    """The recorded series that move closely with these returns, or against them, and their correlations."""
    correlations = {series: np.corrcoef(pair)[0, 1] for series, pair in _overlaps(records, returns).items()}
    return {series: value for series, value in correlations.items() if abs(value) >= _CLOSE_CORRELATION}


def register(records: sa.Connection, returns: pd.Series) -> list[int]:
    """As `same`, but a new series is recorded, and a known one gains the months that it lacked."""
    ids = same(records, returns) or [add(records, schema.series)]
    known = [month for row in rows(records, schema.returns, series=ids[0]) for month in row.by_month]
    if len(new := returns.drop(known, errors="ignore")):
        add(records, schema.returns, series=ids[0], by_month=new.to_dict())
    return ids


def _overlaps(records: sa.Connection, returns: pd.Series) -> dict[int, np.ndarray]:
    """For each recorded series with enough months in common, two rows: these returns and its own."""
    recorded: dict[int, dict[str, float]] = {}
    for row in rows(records, schema.returns):
        recorded.setdefault(row.series, {}).update(row.by_month)
    months, own = returns.index.tolist(), returns.to_numpy()
    overlaps = {}
    for series, by_month in recorded.items():
        other = np.array([by_month.get(month, np.nan) for month in months])
        if (common := ~np.isnan(other)).sum() >= _COMMON_MONTHS:
            overlaps[series] = np.array([own[common], other[common]])
    return overlaps
