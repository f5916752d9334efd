"""Each market's risk as of its latest bar, beside what the same model says of its earlier days."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ebbwatch.evaluation.bar_history import BarHistory
from ebbwatch.evaluation.readings import Reading
from ebbwatch.market.features import Feature
from ebbwatch.market.indicators import ROLLING_MONTH
from ebbwatch.market.month_so_far import MonthSoFar, drawdown_of, month_so_far
from ebbwatch.risk import quantiles
from ebbwatch.risk.arrays import Arrays
from ebbwatch.risk.columns import SESSIONS, model_inputs
from ebbwatch.risk.forecaster import PooledForecaster
from ebbwatch.risk.history import MarketsHistory
from ebbwatch.risk.outcomes import SESSIONS_A_YEAR
from ebbwatch.risk.settings import RiskSettings
from ebbwatch.risk.table import daily_values

_WEEK = 5
_YEARS_OF_USUAL = 10


def months_so_far(history: MarketsHistory) -> dict[str, MonthSoFar]:
    levels = history.settings.alert_levels
    return {market: _month_so_far(own, levels[market]) for market, own in _each(history)}


def readings(history: MarketsHistory, forecaster: PooledForecaster, model: Arrays) -> list[Reading]:
    """A market has none while its features have yet to warm up."""
    so_far, found = months_so_far(history), []
    with history.feature_set.imported(daily=True) as functions:
        for market, own in _each(history):
            if len(rows := _rows(functions, market, own)):
                by_age = _by_age(rows)
                forecasts = _forecasts(forecaster.quantiles(model, by_age), by_age.index, history.settings, market)
                found.append(_reading(market, by_age.at[0, "decided"], forecasts, so_far[market], history.settings))
    return found


def _each(history: MarketsHistory) -> Iterator[tuple[str, BarHistory]]:
    return ((market, own) for market, own in history.markets.items() if isinstance(own, BarHistory))


def _month_so_far(history: BarHistory, level: float) -> MonthSoFar:
    closes = history.closes_since_decision
    return month_so_far(closes, f"a drawdown over {100 * level:g}%", happened=drawdown_of(closes.to_numpy()) > level)


def _rows(functions: list[Feature], market: str, history: BarHistory) -> pd.DataFrame:
    """The days that have every feature. The bars start where the table's do, so that a month's end gives its row."""
    rows = daily_values(functions, market, history.bars.loc[history.decision_days[0].replace(day=1) :])
    return rows[np.isfinite(rows[model_inputs(rows)]).all(axis=1)].assign(**{SESSIONS: ROLLING_MONTH})


def _by_age(rows: pd.DataFrame) -> pd.DataFrame:
    """The newest row, one for each week before it, and that of a month ago, by their age in sessions."""
    newest_first = rows.iloc[::-1].head(_YEARS_OF_USUAL * SESSIONS_A_YEAR + 1).reset_index(drop=True)
    age = newest_first.index
    return newest_first[(age % _WEEK == 0) | (age == ROLLING_MONTH)]


def _forecasts(distributions: np.ndarray, ages: pd.Index, settings: RiskSettings, market: str) -> pd.DataFrame:
    volatility, drawdown, returns = distributions.swapaxes(0, 1)
    columns = {
        "volatility": quantiles.at(volatility, 50),
        "low": quantiles.at(volatility, 5),
        "high": quantiles.at(volatility, 95),
        "chance": quantiles.chance_above(drawdown, np.full(len(ages), settings.alert_levels[market])),
        "var_95": quantiles.value_at_risk(returns),
        "es_95": quantiles.expected_shortfall(returns),
    }
    return pd.DataFrame(columns, ages)


def _reading(
    market: str, day: pd.Timestamp, by_age: pd.DataFrame, so_far: MonthSoFar, settings: RiskSettings
) -> Reading:
    now, volatility = by_age.loc[0].to_dict(), by_age["volatility"].to_dict()
    weekly = by_age[by_age.index % _WEEK == 0]
    return Reading(
        market=market,
        title=settings.markets[market].title or market,
        as_of=day.date(),
        volatility=now["volatility"],
        volatility_interval=(now["low"], now["high"]),
        drawdown_level=settings.alert_levels[market],
        drawdown_probability=now["chance"],
        var_95=now["var_95"],
        es_95=now["es_95"],
        alert=now["chance"] >= settings.alert.threshold,
        month_so_far=so_far,
        usual_volatility=float(weekly["volatility"].median()),
        usual_drawdown_probability=float(weekly["chance"].mean()),
        years=float(by_age.index[-1] / SESSIONS_A_YEAR),
        rank=float((weekly["volatility"] < now["volatility"]).mean()),
        volatility_a_week_ago=volatility.get(_WEEK),
        volatility_a_month_ago=volatility.get(ROLLING_MONTH),
        past_year=weekly.loc[:SESSIONS_A_YEAR, "volatility"].round(4).tolist()[::-1],
    )
