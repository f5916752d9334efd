"""AkShare's second source: China Securities Index, the publisher of the CSI and the Shanghai indices.

Sina's and Tencent's index bars have no turnover. These have all of Eastmoney's columns, but volume and turnover are
rounded and in other units. So they only add days to a file from Eastmoney, in the units that shared days show it has.
"""

import re
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.reading.bars import BarFile
from ebbwatch.reading.retries import Failure, with_retries
from ebbwatch.reading.source import ACTIVITY

NAME = "China Securities Index"

_COLUMNS = {"开盘": "open", "收盘": "close", "最高": "high", "最低": "low", "成交量": "volume", "成交金额": "turnover"}
_EASTMONEY_HEADERS = ["date", "open", "close", "high", "low", "volume", "amount"]
_DAYS_COMPARED = 10
_PRICE_TOLERANCE, _ACTIVITY_TOLERANCE = 1e-4, 1e-2


def extended(akshare: ModuleType, symbol: str, path: Path, old: BarFile, seconds: float) -> pd.DataFrame:
    """The file's own rows, text for text, and then those of later days."""
    rows = _eastmoney_rows(path)
    known = old.frame.dropna().groupby("date").last().tail(_DAYS_COMPARED)
    if rows is None or known.empty:
        raise DataError(f"{NAME} can only add to a file that came from Eastmoney.")
    bars = with_retries(lambda: _bars_since(akshare, symbol, known.index[0]), NAME, seconds)
    last = old.frame.index[-1]
    later = _in_units_of(known, bars)[bars.index > last]
    if later.empty:
        return rows
    complete = later[known.columns].gt(0).all(axis="columns")
    if not complete.all():
        raise DataError(f"{NAME} lacks some values for {complete.idxmin():%Y-%m-%d}.")
    # Rows after `last` were set aside as unfinished. In a file saved later they would pass for whole.
    finished = rows[rows["date"] <= f"{last:%Y-%m-%d}"]
    added = later.astype({"volume": "int64"}).reset_index().astype(str).set_axis(_EASTMONEY_HEADERS, axis="columns")
    return pd.concat([finished, added])


def _eastmoney_rows(path: Path) -> pd.DataFrame | None:
    try:
        rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    except ValueError:
        return None
    as_saved = list(rows) == _EASTMONEY_HEADERS and rows["date"].str.fullmatch(r"\d{4}-\d\d-\d\d").all()
    return rows if as_saved else None


def _bars_since(akshare: ModuleType, symbol: str, first: pd.Timestamp) -> pd.DataFrame:
    code, today = re.sub("^(sh|sz|bj|csi)", "", symbol), pd.Timestamp.now("Asia/Shanghai")
    try:
        bars = akshare.stock_zh_index_hist_csindex(code, start_date=f"{first:%Y%m%d}", end_date=f"{today:%Y%m%d}")
    except OSError:  # requests' errors, some of which are ValueErrors too
        raise
    except ValueError:  # AkShare names the columns of an empty answer
        raise Failure(f"it has no bars for {code!r}", can_pass=False) from None
    days = pd.DatetimeIndex(bars["日期"], name="date")
    return bars[list(_COLUMNS)].rename(columns=_COLUMNS).set_axis(days).groupby("date").last()


def _in_units_of(known: pd.DataFrame, bars: pd.DataFrame) -> pd.DataFrame:
    """Scale volume and turnover by a power of ten. Refuse bars that then differ from the known ones."""
    # A column that the file leaves empty has no unit to match.
    bars = bars.assign(**dict.fromkeys(bars.columns.difference(known.columns), 0))
    for column, ours in known.items():
        if column in ACTIVITY and 0 < (ratio := (ours / bars[column]).median()) < np.inf:
            bars[column] = (bars[column] * 10.0 ** round(np.log10(ratio))).round()
        tolerance = _ACTIVITY_TOLERANCE if column in ACTIVITY else _PRICE_TOLERANCE
        agrees = np.isclose(bars[column].reindex(known.index), ours, rtol=tolerance)
        if not agrees.all():
            raise DataError(f"{NAME} and the file differ in the {column} of {known.index[~agrees][-1]:%Y-%m-%d}.")
    return bars
