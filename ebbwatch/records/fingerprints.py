"""Recognising data, whatever their name, vendor, scale or window: a series by its returns, a panel by its firms."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import compress

import numpy as np
import pandas as pd
import sqlalchemy as sa

from ebbwatch.evaluation.stages import Fingerprint
from ebbwatch.records import schema
from ebbwatch.records.connections import add, as_text

_FIRST_MONTH = np.datetime64(f"{pd.Timestamp.min.year}-01")
_MONTHS = 12 * (pd.Timestamp.max.year + 1 - pd.Timestamp.min.year)
_COMMON_MONTHS = 12
_MEDIAN_GAP = 0.001
_CLOSE_CORRELATION = 0.8
# Two panels are one if they share this much of the smaller. Other markets reuse codes, but move differently.
_SHARED_FIRMS, _SAME_MARKET = 0.2, 0.5
# The rank correlation of an input's monthly changes with those on record.
_SAME_INPUT, _REVISED_INPUT = 0.99, 0.7
_AROUND_A_CODE = re.compile(r"^(?:s[hz]|bj)\.?(?=\d)|(?<=\d)\.[a-z]+$")


Inputs = dict[str, dict[str, float]]


def same_inputs(then: Inputs, now: Inputs, *, revised: bool) -> bool:
    """Whether each other series moves as it did, in any unit. If it may be `revised`, a likeness is enough."""
    for name in then.keys() & now.keys():
        changes = pd.DataFrame({"then": then[name], "now": now[name]}).dropna().sort_index().diff()
        if changes.rank().corr().iloc[0, 1] < (_REVISED_INPUT if revised else _SAME_INPUT):
            return False
    return True


class KnownSeries:
    """Every series in the records, with all the returns and firms that they have seen of it.

    Its returns have a place for every month that a date can fall in.
    """

    def __init__(self, records: sa.Connection) -> None:
        self.records = records
        self.returns: dict[int, np.ndarray] = defaultdict(lambda: np.full(_MONTHS, np.nan))
        self.firms: dict[int, set[str]] = defaultdict(set)
        table = schema.returns
        for row in records.execute(sa.select(table.c.series, as_text(table.c.by_month), table.c.firms).order_by("id")):
            months, returns = _parsed(row.by_month)
            self.returns[row.series][months] = returns
            self.firms[row.series].update(row.firms or ())

    def same(self, fingerprint: Fingerprint) -> list[int]:
        """The series that these data belong to. Windows that never overlapped are two, and a longer one is in both."""
        own, others = self._beside(fingerprint)
        common = (~np.isnan(others)).sum(axis=0)
        close = (np.abs(others - own[:, None]) < _MEDIAN_GAP).sum(axis=0)
        by_returns = np.array(list(self.returns), dtype=int)[(common >= _COMMON_MONTHS) & (2 * close > common)]
        return sorted({*by_returns.tolist(), *self._same_panels(fingerprint)})

    def correlated(self, fingerprint: Fingerprint) -> dict[int, float]:
        """The series that move closely with these data, or against them, and their correlations."""
        correlations = self._correlations(fingerprint)
        return correlations[correlations.abs() >= _CLOSE_CORRELATION].to_dict()

    def register(self, fingerprint: Fingerprint) -> list[int]:
        """As `same`, but a new series is recorded, and a known one gains the months and firms that it lacked."""
        ids = self.same(fingerprint) or [add(self.records, schema.series)]
        returns, firms, months = self.returns[ids[0]], self.firms[ids[0]], _positions(fingerprint.returns)
        new_returns = dict(compress(fingerprint.returns.items(), np.isnan(returns[months])))
        new_firms = sorted(set(fingerprint.firms) - firms)
        if new_returns or new_firms:
            add(self.records, schema.returns, series=ids[0], by_month=new_returns, firms=new_firms)
            returns[_positions(new_returns)] = list(new_returns.values())
            firms.update(new_firms)
        return ids

    def _same_panels(self, fingerprint: Fingerprint) -> list[int]:
        if not (own := _bare(fingerprint.firms)):
            return []
        panels = {series: _bare(firms) for series, firms in self.firms.items() if firms}
        sharing = [
            one for one, firms in panels.items() if len(own & firms) >= _SHARED_FIRMS * min(len(own), len(firms))
        ]
        correlations = self._correlations(fingerprint)
        return [series for series in sharing if not correlations[series] < _SAME_MARKET]

    def _correlations(self, fingerprint: Fingerprint) -> pd.Series:
        """With each series. Null where too few months are in common."""
        own, others = self._beside(fingerprint)
        common = ~np.isnan(others)
        months = np.where(common.sum(axis=0) >= _COMMON_MONTHS, common.sum(axis=0), np.nan)
        x, y = (np.where(common, values, 0) for values in (own[:, None], others))
        x, y = (np.where(common, values - values.sum(axis=0) / months, 0) for values in (x, y))
        with np.errstate(invalid="ignore", divide="ignore"):
            return pd.Series((x * y).sum(axis=0) / np.sqrt((x**2).sum(axis=0) * (y**2).sum(axis=0)), list(self.returns))

    def _beside(self, fingerprint: Fingerprint) -> tuple[np.ndarray, np.ndarray]:
        """The fingerprint's returns, and on the same months a column for each series."""
        months = _positions(fingerprint.returns)
        others = np.array([returns[months] for returns in self.returns.values()])
        return np.array(list(fingerprint.returns.values())), others.reshape(len(self.returns), len(months)).T


def _positions(months: Iterable[str]) -> np.ndarray:
    return (np.array(list(months), dtype="datetime64[M]") - _FIRST_MONTH).astype(int)


@lru_cache(maxsize=4096)
def _parsed(by_month: str) -> tuple[np.ndarray, np.ndarray]:
    """A run looks at the ledger a dozen times, and each time at every series of the project."""
    returns = json.loads(by_month)
    return _positions(returns), np.array(list(returns.values()), dtype=float)


def _bare(codes: Iterable[str]) -> set[str]:
    """Codes without what vendors and spreadsheets add or drop: sh.600000, 600000.SH and 600000 are one firm."""
    return {_AROUND_A_CODE.sub("", code.casefold()).lstrip("0") for code in codes}
