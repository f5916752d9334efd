"""The look-ahead audit: a feature at month t must be the same when the data are cut at t."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from ebbwatch.errors import DataError, StudyError
from ebbwatch.market.features import Feature
from ebbwatch.market.indicators import month_ends as last_bars

TOLERANCE = 1e-9
REPEATABLE = "Seed its random numbers, and keep the clock and any state out of it."
PAST_ONLY = "Use only past bars: no negative shift, centred window, backfill or statistic of the whole sample."


@dataclass(frozen=True)
class Audit:
    """Whether a feature passed, and in a sentence or two what was found. It is true if it passed."""

    passed: bool
    message: str

    def __bool__(self) -> bool:
        return self.passed


def audit(feature: Callable[[pd.DataFrame], Any], bars: pd.DataFrame) -> Audit:
    """Audit a function of daily bars as a study would: each month, it must give the same on the bars cut there.

    `bars` is a frame indexed by date, as `read_bars` gives it.
    """
    if not isinstance(bars.index, pd.DatetimeIndex) or bars.empty or not bars.index.is_monotonic_increasing:
        raise DataError("The bars must be indexed by date, oldest first. `ebbwatch.read_bars` gives them so.")
    bars = bars.tz_localize(None)
    audited = Feature(getattr(feature, "__name__", "feature"), feature)
    month_ends = bars.index[last_bars(bars.index)]
    found = audit_features([audited], bars, month_ends).iloc[0]
    if found["unrepeatable"]:
        return Audit(False, f"{audited.name} is not repeatable, {found['first']}. {REPEATABLE}")
    if found["looks_ahead"]:
        months = f"{found['looks_ahead']} of {len(month_ends)} months"
        return Audit(False, f"{audited.name} looks ahead in {months}, {found['first']}. {PAST_ONLY}")
    if not audited.by_month(bars).count().any():
        return Audit(False, f"{audited.name} has no value in any month, so there is nothing to audit.")
    return Audit(True, f"{audited.name} is the same when the bars are cut at each of {len(month_ends)} month ends.")


def values_when_cut(feature: Feature, bars: pd.DataFrame, month_ends: pd.DatetimeIndex) -> pd.DataFrame:
    """The feature in each month, computed from the bars up to that month's end.

    Call this before the feature has seen the whole data: one that remembers them would pass otherwise.
    """
    stops = bars.index.searchsorted(month_ends, side="right")
    built_in = feature.on_arrays(bars)
    rows = built_in.latest_when_cut(bars, stops) if built_in else _latest_when_cut(feature, bars, stops)
    return pd.DataFrame(rows, index=month_ends.to_period("M"), dtype=float)


def _latest_when_cut(feature: Feature, bars: pd.DataFrame, stops: np.ndarray) -> list[dict[str, float]]:
    rows: list[dict[str, float]] = []
    for stop in tqdm(stops, f"Auditing {feature.name}", unit="month", delay=2, leave=False):
        try:
            rows.append(feature.latest(bars.iloc[:stop]))
        except StudyError:
            # A function may fail on less history than its window. That is no value, unless it had one before.
            if any(rows) or stop == stops[-1]:
                raise
            rows.append({})
    return rows


def audit_features(features: list[Feature], bars: pd.DataFrame, month_ends: pd.DatetimeIndex) -> pd.DataFrame:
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


def audit_daily(feature: Feature, bars: pd.DataFrame, cuts: int) -> tuple[int, int, str]:
    """The days on which a feature of daily rows is unrepeatable, those on which it looks ahead, and the first one.

    The bars are cut on days spread over the history and over the month, and every day up to each cut is compared.
    """
    # Irregular steps keep the cuts from falling on one day of the week or of the month.
    places = (np.arange(cuts) + np.random.default_rng(0).random(cuts)) / cuts
    on_cut_bars: list[pd.DataFrame] = []
    for stop in np.unique(np.ceil(places * (len(bars) - 1)).astype(int).clip(1)):
        try:
            on_cut_bars.append(feature.by_day(bars.iloc[:stop]))
        except StudyError:
            if any(earlier.count().any() for earlier in on_cut_bars):
                raise
    whole, again = feature.by_day(bars), feature.by_day(bars)
    unrepeatable, why = _differences(whole, again, "on a second call")
    if unrepeatable:
        return unrepeatable, 0, why
    for cut in on_cut_bars:
        days, why = _differences(whole.iloc[: len(cut)], cut, f"on the data cut at {cut.index[-1]:%Y-%m-%d}")
        if days:
            return 0, days, why
    return 0, 0, ""


def _differences(whole: pd.DataFrame, other: pd.DataFrame, where: str) -> tuple[int, str]:
    if whole.equals(other):
        return 0, ""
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
    place = whole.index[month]
    when = f"on {place:%Y-%m-%d}" if isinstance(place, pd.Timestamp) else f"in {place}"
    return int(differs.any(axis=1).sum()), f"first {when}: {values}"
