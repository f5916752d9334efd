"""Scores, rivals and what is read off a distribution, each against another library or a value worked by hand."""

import numpy as np
import pandas as pd
import pytest
import scoringrules
from arch import arch_model
from scipy import stats

from ebbwatch.market.indicators import indicator
from ebbwatch.risk import garch, holding, quantiles, rivals
from ebbwatch.risk.columns import OUTCOMES
from ebbwatch.risk.gains import gain_over
from ebbwatch.risk.outcomes import outcomes_between
from ebbwatch.risk.table import sessions_ahead
from tests.desk import make_bars

NORMAL = stats.norm.ppf(quantiles.LEVELS)


def test_crps_agrees_with_scoringrules():
    draws = np.random.default_rng(0)
    forecasts, outcomes = np.sort(draws.normal(size=(50, 99))), draws.normal(size=50)
    expected = scoringrules.crps_quantile(outcomes, forecasts, quantiles.LEVELS, backend="numpy")
    assert quantiles.crps(forecasts, outcomes) == pytest.approx(expected)
    exact = scoringrules.crps_normal(outcomes, 0, 1, backend="numpy")
    assert quantiles.crps(np.tile(NORMAL, (50, 1)), outcomes) == pytest.approx(exact, rel=0.02)


def test_quantiles_of_a_sample_are_numpys():
    values = np.random.default_rng(0).normal(size=(3, 36))
    assert quantiles.of_sample(values) == pytest.approx(np.quantile(values, quantiles.LEVELS, axis=1).T)


@pytest.mark.parametrize("law", [stats.norm(), stats.t(5)], ids=["normal", "fat-tailed"])
def test_value_at_risk_shortfall_and_chance_are_those_of_the_distribution(law):
    forecast = law.ppf(quantiles.LEVELS)
    assert quantiles.value_at_risk(forecast) == pytest.approx(-law.ppf(0.05))
    assert quantiles.expected_shortfall(forecast) == pytest.approx(-law.expect(ub=law.ppf(0.05)) / 0.05, rel=0.02)
    assert quantiles.chance_above(forecast[None], [0.9]) == pytest.approx(law.sf(0.9), abs=0.001)


def test_outcomes_are_as_worked_by_hand():
    closes = pd.Series([100, 90, 99, 110, 88.0], pd.bdate_range("2020-01-01", periods=5))
    found = outcomes_between("m", closes, np.array([0, 2]), np.array([3, 4]))[OUTCOMES].to_numpy()
    volatilities = [np.std(returns, ddof=1) * 252**0.5 for returns in ([-0.1, 0.1, 1 / 9], [1 / 9, -0.2])]
    assert found == pytest.approx(np.array([[volatilities[0], 0.1, 0.1], [volatilities[1], 0.2, -1 / 9]]))


def test_sessions_ahead_come_from_the_calendar_and_never_show_a_closure():
    days = pd.bdate_range("2015-05-01", "2015-07-31")
    ends = pd.DatetimeIndex(["2015-05-29", "2015-06-30"])
    assert sessions_ahead(days, ends, "XNYS").tolist() == [22, 22]
    assert sessions_ahead(days, ends, "ASEX")[1] == 14  # Athens was shut for all of July.
    assert sessions_ahead(days[:-10], ends, None).tolist() == [21, 22]


def test_each_markets_gain_counts_alike_however_long_or_wild_it_is():
    rival = np.column_stack([np.full(24, 100.0), np.r_[np.full(12, np.nan), np.ones(12)]])
    assert gain_over(rival * [0.9, 0.7], rival).gain == pytest.approx(0.2)


def test_copies_of_a_market_add_no_evidence_and_recipes_opened_together_need_more():
    model, rival = np.random.default_rng(0).gamma(2, size=(2, 60, 1))
    alone = gain_over(model, rival)
    assert gain_over(model.repeat(30, 1), rival.repeat(30, 1)).interval == pytest.approx(alone.interval)
    widened = (gain_over(model, rival, together=5).interval[1] - alone.gain) / (alone.interval[1] - alone.gain)
    assert widened == pytest.approx(stats.t.ppf(0.995, 6) / stats.t.ppf(0.975, 6))
    assert gain_over(model[:11], rival[:11]).interval is None


def test_luck_that_is_shared_by_markets_and_lasts_for_months_is_seldom_called_a_gain():
    draws, clear = np.random.default_rng(0), []
    for _ in range(1000):
        shared = pd.Series(draws.standard_t(5, 80)).ewm(alpha=0.6).mean().to_numpy()[20:, None]
        rival = draws.gamma(4, size=(60, 20))
        clear.append(gain_over(rival + shared + draws.normal(size=(60, 20)), rival).is_clear)
    assert 0.01 < np.mean(clear) <= 0.05


def test_garch_variances_and_paths_agree_with_arch():
    returns = make_bars()["close"].pct_change().dropna().to_numpy()
    parameters = garch.estimate(returns)
    theirs = arch_model(100 * returns, p=1, o=1, q=1).fit(disp="off")
    assert parameters * [100, 1e4, 1, 1, 1] == pytest.approx(theirs.params.to_numpy(), abs=0.005)
    shocks = returns - parameters[0]
    variance = garch.variances(parameters, shocks)
    assert variance[500:-1] ** 0.5 == pytest.approx(theirs.conditional_volatility[500:] / 100, rel=0.01)

    draws = np.random.RandomState(0)
    paths = theirs.forecast(horizon=21, method="bootstrap", simulations=20_000, random_state=draws).simulations.values[
        -1
    ]
    prices = np.cumprod(1 + paths / 100, axis=1)
    drawdowns = (1 - prices / np.maximum.accumulate(prices, axis=1).clip(1)).max(axis=1)
    expected = np.quantile([paths.std(axis=1, ddof=1) * 252**0.5 / 100, drawdowns, prices[:, -1] - 1], [0.1, 0.9], 1)
    (ours,) = garch.simulate(parameters, shocks / variance[:-1] ** 0.5, variance[-1:], np.array([21]))
    assert ours[:, [9, 89]] == pytest.approx(expected.T, rel=0.08)


def test_the_trailing_rival_is_the_last_36_outcomes_known_on_the_day():
    ends = pd.date_range("2010-01-31", periods=41, freq="ME")
    rows = pd.DataFrame({"entity": "m", "decided": ends[:-1], "known": ends[1:]} | dict.fromkeys(OUTCOMES, range(40)))
    medians = rivals.trailing(rows, rows)[:, 0, 49]
    assert np.isnan(medians[:36]).all()
    assert medians[36:].tolist() == [17.5, 18.5, 19.5, 20.5]


def test_a_position_shrinks_as_the_forecast_rises_and_is_compared_at_the_same_mean_size():
    forecasts = np.array([0.1, 0.4])[:, None, None] * np.ones((3, 99))
    rows = pd.DataFrame({"entity": "m", "known": pd.to_datetime(["2020-01-31", "2020-02-28"]), "usual_volatility": 0.2})
    rows = rows.assign(quantiles=quantiles.pack(forecasts), **{"y[return]": [0.04, -0.2]})
    found = holding.summary(holding.monthly_returns(rows)).loc["m"]
    assert found[["size", "scaled_drawdown", "constant_worst_month"]].tolist() == pytest.approx([0.75, 0.1, -0.15])


def test_on_daily_rows_a_month_is_the_last_21_sessions():
    bars = make_bars("2011-06-30")
    volume = bars["volume"].rolling(21).sum()
    expected = {"momentum_3m": bars["close"].pct_change(63), "volume_growth": volume.pct_change(21)}
    for name, values in expected.items():
        assert indicator(name, daily=True).compute(bars)[90:].to_numpy() == pytest.approx(values[90:].to_numpy())


def test_the_true_range_takes_in_the_gap_and_falls_back_on_the_move():
    bars = pd.DataFrame({"high": [101, 112, 99.0], "low": [99, 108, 99.0], "close": [100, 110, 99.0]})
    found = indicator("true_range_1d", daily=True).compute(bars.set_axis(pd.bdate_range("2020", periods=3)))
    assert found[1:].tolist() == pytest.approx([np.log(1.12), (np.log(1.12) / 2 + 0.2) / 1.5])
