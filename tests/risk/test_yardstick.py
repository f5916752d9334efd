"""The default recipe on the reference markets, and its verdict where there is nothing to find."""

import pytest

from benchmarks import risk

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def markets(shared):
    return risk.reference_markets(shared)


def test_the_pooled_model_beats_the_reference_garch_and_is_calibrated(markets, shared, tmp_path):
    (scores,) = risk.yardstick_scores(tmp_path, markets)
    gains, garch = risk.beside_reference([scores], shared)
    assert (gains.mean() >= [0.095, 0.015, 0]).all()
    assert (gains["volatility"] > 0).sum() >= 28
    assert all(0.87 <= own.coverage <= 0.93 for own in scores.measures.values())
    assert 0.035 <= scores.var_95_broken <= 0.065
    assert ((garch - 1).abs().mean() < 0.03).all()


def test_markets_fitted_alone_beat_it_too(markets, shared, tmp_path):
    gains, _ = risk.beside_reference(risk.yardstick_scores(tmp_path, markets, alone=True), shared)
    assert gains["volatility"].mean() >= 0.075


def test_simulated_markets_with_nothing_to_forecast_are_seldom_called_skill():
    assert risk.share_called_skill(risk.unforecastable, 100) <= 0.05


def test_shuffled_real_months_are_seldom_called_skill_though_the_real_order_is(markets):
    assert risk.share_called_skill(lambda draws: risk.shuffled(draws, markets), 100) <= 0.05
    assert risk.says_skill({name: bars["2000":"2021"] for name, bars in markets.items()}, "2015-01")
