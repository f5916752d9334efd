"""An index study's suites, by stage, and the checks on its labels.

Each label is worked out again here, by other means than the stage's: a mistake that both shared would pass. A failure
names a month, and never its label.
"""

import numpy as np
import pandas as pd

from data_checks import bars, features, models, monitoring, months, series, splits
from data_checks.suite import Check, Suite, equal, filled, ordered
from ebbwatch.evaluation.stages import Labels
from ebbwatch.index.settings import Label
from ebbwatch.market.bars import DailyBars

# An outcome this close to the level can round to either side of it.
_TIE = 1e-12


def _labels(labels: Labels, daily_bars: DailyBars, label: Label) -> pd.DataFrame:
    rows, closes = labels.rows.reset_index(drop=True), daily_bars.bars["close"]
    last_bars = closes.index.to_series().groupby(closes.index.to_period("M")).max()
    decided, known = rows["decided"].dt.to_period("M"), rows["known"].dt.to_period("M")
    beyond_level = _beyond_level(_paths(rows, closes), label).reindex(rows.index)
    return rows.assign(
        known_in=known.astype(str),
        due_in=(decided + label.horizon).astype(str),
        decision_month_end=last_bars.reindex(decided).array,
        known_month_end=last_bars.reindex(known).array,
        from_prices=(beyond_level > 0)
        .astype(float)
        .where(beyond_level.notna())
        .mask(beyond_level.abs() < _TIE, rows["y"]),
    ).set_axis(decided)


def _paths(rows: pd.DataFrame, closes: pd.Series) -> pd.Series:
    """Each row's closes from its decision to the day it is known, under the row's number."""
    dated = rows[rows["decided"] < rows["known"]]
    starts, stops = closes.index.searchsorted(dated["decided"]), closes.index.searchsorted(dated["known"], "right")
    positions = np.concatenate([np.arange(0), *map(np.arange, starts, stops)])
    return pd.Series(closes.to_numpy()[positions], dated.index.repeat(stops - starts))


def _beyond_level(paths: pd.Series, label: Label) -> pd.Series:
    """How far each path went past the label's level: above zero is an event."""
    by_row = paths.groupby(level=0)
    match label.kind:
        case "return":
            return label.level - (by_row.last() / by_row.first() - 1)
        case "drawdown":
            return (1 - paths / by_row.cummax()).groupby(level=0).max() - label.level
        case "volatility":
            return (paths / by_row.shift() - 1).groupby(level=0).std() * 252**0.5 - label.level


_REMEDY = "Each label needs the complete months after its decision: give a longer sample if there are none."

LABELS = Suite(
    "labels",
    _labels,
    [
        Check(
            "labels_known_on_time",
            "Each label is known exactly `horizon` calendar months after its decision.",
            lambda: (
                filled("decided", "known") + ordered("decided", "known", or_equal=False) + equal("known_in", "due_in")
            ),
            _REMEDY,
            detail="known in {known_in}",
        ),
        Check(
            "labels_at_month_ends",
            "Each label is decided and known on a month's last bar.",
            lambda: equal("decided", "decision_month_end") + equal("known", "known_month_end"),
            _REMEDY,
        ),
        Check(
            "labels_match_prices",
            "Each label is the outcome between its own two dates.",
            lambda: filled("y") + equal("y", "from_prices"),
            _REMEDY,
        ),
    ],
)

SUITES = {
    "daily_bars": [bars.BARS, bars.SESSIONS, bars.READING, series.SERIES, series.TIMING],
    "monthly_bars": [months.MONTHS],
    "features": [features.AUDIT, features.VALUES],
    "labels": [LABELS],
    "splits": [splits.ROWS, splits.SIZES, splits.COPIES],
    "model": [models.SCALERS, models.FITS],
    "validation": [models.predictions("prediction", "probability")],
    "monitoring": [
        monitoring.FRESHNESS,
        monitoring.CALENDAR,
        monitoring.REVISIONS,
        monitoring.FEATURES,
        monitoring.LIVE_RECORD,
    ],
}
