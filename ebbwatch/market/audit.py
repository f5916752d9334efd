"""The look-ahead audit: a feature at month t must be the same when the data are cut at t."""

import numpy as np
import pandas as pd
from tqdm import tqdm

from ebbwatch.errors import StudyError
from ebbwatch.market.features import Feature

TOLERANCE = 1e-9


def values_when_cut(feature: Feature, bars: pd.DataFrame, month_ends: pd.DatetimeIndex) -> pd.DataFrame:
    """The feature in each month, computed from the bars up to that month's end.

    Call this before the feature has seen the whole data: one that remembers them would pass otherwise.
    """
    stops = bars.index.searchsorted(month_ends, side="right")
    rows: list[dict[str, float]] = []
    for stop in tqdm(stops, f"Auditing {feature.name}", unit="month", delay=2, leave=False):
        try:
            rows.append(feature.latest(bars.iloc[:stop]))
        except StudyError:
            # A function may fail on less history than its window. That is no value, unless it had one before.
            if any(rows) or stop == stops[-1]:
                raise
            rows.append({})
    return pd.DataFrame(rows, index=month_ends.to_period("M"), dtype=float)


def audit(features: list[Feature], bars: pd.DataFrame, month_ends: pd.DatetimeIndex) -> pd.DataFrame:
    """For each feature, the months in which it is `unrepeatable` or `looks_ahead`, with the first one's values."""
    rows = {}
    for feature in features:
        cut = values_when_cut(feature, bars, month_ends)
        whole, again = (feature.by_month(bars).reindex(cut.index) for _ in range(2))
        unrepeatable, why = _differences(whole, again, "on a second call")
        if unrepeatable:
            rows[feature.name] = (unrepeatable, 0, why)
        else:
            rows[feature.name] = (0, *_differences(whole, cut, "on the data cut at that month's end"))
    return pd.DataFrame.from_dict(rows, orient="index", columns=["unrepeatable", "looks_ahead", "first"])


def _differences(whole: pd.DataFrame, other: pd.DataFrame, where: str) -> tuple[int, str]:
    columns = whole.columns.union(other.columns, sort=False)
    a, b = (frame.reindex(columns=columns).to_numpy() for frame in (whole, other))
    # Rounding leaves a value that is truly zero near zero, where no relative tolerance can hold.
    sizes = np.abs(a[np.isfinite(a)])
    noise = TOLERANCE * 1e-3 * np.median(sizes) if sizes.size else 0.0
    differs = ~np.isclose(a, b, rtol=TOLERANCE, atol=noise, equal_nan=True)
    if not differs.any():
        return 0, ""
    month, column = np.argwhere(differs)[0]
    values = f"{a[month, column]:.12g} on the whole data, {b[month, column]:.12g} {where}"
    return int(differs.any(axis=1).sum()), f"first in {whole.index[month]}: {values}"
