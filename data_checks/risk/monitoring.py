"""The checks that watch a risk study run, over all its markets at once. They only warn."""

from dataclasses import replace

import numpy as np
import pandas as pd

from data_checks import gxe, monitoring
from data_checks.suite import Check, Suite
from ebbwatch.evaluation.history import History, Watched
from ebbwatch.market.monitoring import revisions
from ebbwatch.risk import quantiles
from ebbwatch.risk.columns import OUTCOMES, model_inputs
from ebbwatch.risk.markets import in_market_terms
from ebbwatch.risk.settings import RiskSettings

_FEWEST_LIVE_MONTHS = 12
# A mean over all history creeps past its own range for years, by less than this share of it.
_SLACK = 0.1


def _calendars(settings: RiskSettings) -> pd.DataFrame:
    one_of_each = {market.calendar: market for market in settings.markets.values()}
    return pd.concat(monitoring.CALENDAR.frame(market) for market in one_of_each.values())


def _revisions(history: History, watched: Watched, settings: RiskSettings) -> pd.DataFrame:
    """Every close of a market in which any has changed, and the last one of each other market."""
    tables = {}
    for name, market in history.markets.items():
        then = watched.first_seen[name]
        now = market.closes
        if then.equals(now):
            then = now = then.tail(1)
        table = revisions(then, now, settings.markets[name].accept)
        tables[name] = table.assign(size=table["change"].abs())
    return pd.concat(tables).swaplevel()


def _features(watched: Watched) -> pd.DataFrame:
    """A row for each feature and market."""
    names = model_inputs(watched.rows)
    latest = watched.rows.groupby("entity")[names].last().stack().to_frame("latest")
    features = latest.index.get_level_values(1)
    lowest, highest = watched.learned[names].min(), watched.learned[names].max()
    slack = _SLACK * (highest - lowest)
    ranges = latest.assign(lowest=(lowest - slack)[features].array, highest=(highest + slack)[features].array)
    ranges = ranges.assign(trained=[f"{lowest[name]:.3g} to {highest[name]:.3g}" for name in features])
    return ranges.set_axis([f"{feature} in {market}" for market, feature in ranges.index])


def _live_record(watched: Watched) -> pd.DataFrame:
    """The gain over the constant in volatility, once there are enough live months to judge it."""
    live = watched.live.dropna(subset="constant") if len(watched.live) else watched.live
    months, gain = live["decided"].dt.to_period("M").nunique() if len(live) else 0, np.nan
    if months >= _FEWEST_LIVE_MONTHS:
        outcomes = live[OUTCOMES].to_numpy()
        model, rival = (
            quantiles.crps(quantiles.unpack(live[name]), outcomes)[:, 0] for name in ("quantiles", "constant")
        )
        gain = 1 - model.sum() / rival.sum()
    return pd.DataFrame([{"months": months, "gain": gain}])


LIVE_RECORD = Suite(
    "live_record",
    _live_record,
    [
        Check(
            "live_record_holds",
            "The live forecasts of volatility are no worse than a constant.",
            lambda: [gxe.ExpectColumnValuesToBeBetween(column="gain", min_value=0)],
            "Consider a challenger.",
            "warning",
            "Over {months} live months the gain over a constant is {gain:+.1%}",
        )
    ],
    whole_study=True,
)

(_UNREVISED,) = monitoring.REVISIONS.checks
_IN_RANGE = monitoring.FEATURES.checks[0]

SUITES = [
    monitoring.FRESHNESS,
    replace(monitoring.CALENDAR, frame=_calendars),
    Suite("revisions", _revisions, [replace(_UNREVISED, remedy=in_market_terms(_UNREVISED.remedy))]),
    Suite("latest_features", _features, [replace(_IN_RANGE, detail="{latest:.3g}, trained on {trained}")]),
    LIVE_RECORD,
]
