"""The stages from the markets' bars to a risk study's features and labels: by month to score, by day to learn from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ebbwatch import calendars
from ebbwatch.errors import StudyError
from ebbwatch.evaluation.stages import Features, Fingerprint, Labels
from ebbwatch.market.audit import audit_daily
from ebbwatch.market.features import Feature, FeatureSet
from ebbwatch.market.indicators import ROLLING_MONTH, indicator
from ebbwatch.risk.columns import HAR_INPUTS, SESSIONS
from ebbwatch.risk.markets import Markets, daily_bars
from ebbwatch.risk.outcomes import outcomes_between
from ebbwatch.stages import Stage

# Neighbouring days share nearly all of their outcome, so every third one teaches as much as all.
STRIDE = 3
# Calendars record emergency closures after the fact, so a shorter month than this would be hindsight.
_FEWEST_SESSIONS = 14
_CUTS_OF_OWN, _CUTS_OF_BUILT_IN = 48, 6

Calendars = dict[str, str | None]


@dataclass(frozen=True, kw_only=True)
class AuditedFeatures(Features):
    """With a row of the look-ahead `audit` for each feature and each market on which it was audited."""

    audit: pd.DataFrame


def complete(bars: pd.DataFrame, month_ends: pd.DatetimeIndex) -> pd.DataFrame:
    """The bars of the complete months."""
    return bars.loc[month_ends[0].replace(day=1) : month_ends[-1]]


def daily_values(functions: list[Feature], market: str, bars: pd.DataFrame) -> pd.DataFrame:
    """`entity`, `decided`, the features and the `har` rival's inputs, for each day."""
    columns: dict[str, object] = {"entity": market, "decided": bars.index}
    for feature in functions:
        columns |= {name: own for name, own in feature.columns_by_day(bars).items() if name not in columns}
    for column, name in HAR_INPUTS.items():
        columns.setdefault(column, indicator(name, daily=True).values(bars)[name])
    return pd.DataFrame(columns, bars.index)


def at_month_ends(daily: pd.DataFrame, month_ends: pd.DatetimeIndex, calendar: str | None) -> pd.DataFrame:
    return daily.loc[month_ends].assign(**{SESSIONS: sessions_ahead(daily.index, month_ends, calendar)})


def sessions_ahead(days: pd.DatetimeIndex, month_ends: pd.DatetimeIndex, calendar: str | None) -> np.ndarray:
    """For each month end, the next month's sessions by the calendar, or else the mean of the last twelve months."""
    so_far = pd.Series(np.diff(days.searchsorted(month_ends, side="right"), prepend=0))
    expected = so_far.rolling(12, min_periods=1).mean().round().to_numpy()
    if calendar:
        ahead = month_ends.to_period("M") + 1
        first, last = ahead.to_timestamp(), (ahead + 1).to_timestamp() - pd.Timedelta(days=1)
        sessions = calendars.sessions(calendar, first[0], last[-1])
        known = calendars.covers(calendar, first).to_numpy() & calendars.covers(calendar, last).to_numpy()
        expected = np.where(known, sessions.searchsorted(last, side="right") - sessions.searchsorted(first), expected)
    return np.maximum(expected, _FEWEST_SESSIONS)


@Stage
def features(daily_bars: Markets, feature_set: FeatureSet, calendars: Calendars) -> AuditedFeatures:
    """Each feature on each market's days, audited by computing it again on the data cut inside months."""
    markets = daily_bars.each()
    bars = {market: complete(*own) for market, own in markets.items()}
    longest = max(bars, key=lambda market: len(bars[market]))
    audit, monthly, learning, returns = {}, [], [], []
    with feature_set.imported(daily=True) as functions:
        for market, (_, month_ends) in markets.items():
            try:
                # The audit goes first: a feature that had seen all the bars could remember them.
                for feature in functions:
                    is_own = feature.name in feature_set.own
                    if is_own or market == longest:
                        cuts = _CUTS_OF_OWN if is_own else _CUTS_OF_BUILT_IN
                        audit[f"{feature.name} in {market}"] = audit_daily(feature, bars[market], cuts)
                daily = daily_values(functions, market, bars[market])
            except StudyError as error:
                raise StudyError(f"markets.{market}: {error}") from None
            monthly.append(at_month_ends(daily, month_ends, calendars[market]))
            learning.append(daily.iloc[::STRIDE])
            returns.append(_returns(market, bars[market]["close"]))
    return AuditedFeatures(
        rows=pd.concat(monthly, ignore_index=True),
        learning_rows=pd.concat(learning, ignore_index=True),
        returns=pd.concat(returns, ignore_index=True),
        audit=pd.DataFrame.from_dict(audit, orient="index", columns=["unrepeatable", "looks_ahead", "first"]),
    )


def _returns(market: str, closes: pd.Series) -> pd.DataFrame:
    days, values = closes.index[1:], closes.to_numpy()
    return pd.DataFrame({"entity": market, "decided": days, "known": days, "return": values[1:] / values[:-1] - 1})


@Stage
def labels(daily_bars: Markets) -> Labels:
    """The volatility, drawdown and return of the month after each month's end, and of the 21 sessions after a day."""
    monthly, learning, fingerprints = [], [], {}
    for market, (bars, month_ends) in daily_bars.each().items():
        closes = complete(bars, month_ends)["close"]
        ends, days = closes.index.get_indexer(month_ends), np.arange(0, len(closes) - ROLLING_MONTH, STRIDE)
        # A month in which the exchange was shut has no outcome, and one with a single session no volatility.
        measurable = (np.diff(month_ends.to_period("M").asi8) == 1) & (np.diff(ends) > 1)
        monthly.append(outcomes_between(market, closes, ends[:-1][measurable], ends[1:][measurable]))
        learning.append(outcomes_between(market, closes, days, days + ROLLING_MONTH))
        fingerprints[market] = Fingerprint.of_bars(bars.loc[month_ends])
    rows, learning_rows = (pd.concat(own, ignore_index=True) for own in (monthly, learning))
    return Labels(rows=rows, learning_rows=learning_rows, fingerprints=fingerprints)


STAGES = (daily_bars, features, labels)
