import numpy as np
import pandas as pd
import pytest

from ebbwatch.errors import StudyError
from ebbwatch.index.recommended import recipe_for
from ebbwatch.market.indicators import FAMILIES, indicator, month_ends

NAMES = [pattern.replace("N", "10") for pattern in FAMILIES]
NAMES += [f"log_{name}" for name, family in zip(NAMES, FAMILIES.values(), strict=True) if family.positive]


@pytest.fixture
def bars():
    days = pd.bdate_range("2018-01-01", "2019-12-31", name="date")
    random = np.random.default_rng(1)
    close = 100 * np.exp(random.normal(0, 0.01, len(days)).cumsum())
    up, down, volume = random.uniform(0.001, 0.02, (3, len(days)))
    columns = {"high": close * (1 + up), "low": close * (1 - down), "volume": 1e6 * volume}
    return pd.DataFrame({"close": close, **columns, "turnover": volume * close}, days)


def weighted(values, half_life):
    def mean(past):
        past = past[~np.isnan(past)]
        return np.average(past, weights=0.5 ** (np.arange(len(past))[::-1] / half_life))

    return values.expanding(half_life).apply(mean, raw=True)


IN_PLAIN_PANDAS = {
    "monthly_return": lambda b: b.close.resample("ME").last().pct_change(),
    "momentum_3m": lambda b: b.close.resample("ME").last().pct_change(3),
    "realized_volatility": lambda b: b.close.pct_change().rolling(20).std() * 20**0.5,
    "log_realized_volatility_60d": lambda b: np.log(b.close.pct_change().rolling(60).std() * 20**0.5),
    "ewm_volatility_30d": lambda b: (20 * weighted(b.close.pct_change() ** 2, 30)) ** 0.5,
    "downside_volatility_5d": lambda b: (20 * weighted(b.close.pct_change().clip(upper=0) ** 2, 5)) ** 0.5,
    "range_volatility_5d": lambda b: (20 * weighted(np.log(b.high / b.low) ** 2, 5) / np.log(16)) ** 0.5,
    "average_range_5d": lambda b: weighted(np.log(b.high / b.low), 5),
    "average_move_5d": lambda b: weighted(b.close.pct_change().abs(), 5),
    "fall_from_peak_250d": lambda b: 1 - b.close / b.close.rolling(250).max(),
    "distance_from_average_50d": lambda b: b.close / b.close.rolling(50).mean() - 1,
    "turnover_growth": lambda b: b.turnover.resample("ME").sum().pct_change(),
    "volume_growth": lambda b: b.volume.resample("ME").sum().pct_change(),
    "turnover_per_session": lambda b: b.turnover.resample("ME").mean(),
    "volume_per_session_growth": lambda b: b.volume.resample("ME").mean().pct_change(),
}


@pytest.mark.parametrize("name", IN_PLAIN_PANDAS)
def test_values_agree_with_plain_pandas(bars, name):
    expected = IN_PLAIN_PANDAS[name](bars).resample("ME").last()
    np.testing.assert_allclose(indicator(name).compute(bars), expected, rtol=1e-9, atol=1e-14)


@pytest.mark.parametrize("name", NAMES)
def test_a_feature_reads_only_what_it_needs_and_nothing_later(bars, name):
    feature = indicator(name)
    whole = feature.compute(bars)
    for months, end in enumerate(month_ends(bars.index), start=1):
        cut = feature.compute(bars[sorted(feature.needs | feature.prefers)].iloc[: end + 1])
        np.testing.assert_allclose(cut, whole.iloc[:months], rtol=1e-12)


@pytest.mark.parametrize("name", NAMES)
def test_flat_prices_and_blank_trading_give_no_infinity(bars, name):
    bars.loc[:"2018-06", ["close", "high", "low"]] = 100.0
    bars.loc[:"2018-06", ["volume", "turnover"]] = 0.0
    bars.loc["2019-03", ["low", "volume"]] = [0.0, np.nan]
    values = indicator(name).compute(bars).to_numpy()
    assert not np.isinf(values).any()
    assert np.isfinite(values[-1]).all()


def test_days_without_a_range_count_by_their_return(bars):
    bars["high"] = bars["low"] = bars["close"]
    expected = indicator("ewm_volatility_5d").compute(bars)
    np.testing.assert_allclose(indicator("range_volatility_5d").compute(bars), expected)


def test_a_month_without_trading_has_no_growth(bars):
    bars.loc["2019-03", "volume"] = 0
    growth = indicator("volume_growth").compute(bars)
    assert list(growth.index[growth.isna()].strftime("%Y-%m")) == ["2018-01", "2019-03", "2019-04"]


def test_a_daily_window_counts_lags_back_from_the_month_end(bars):
    row = indicator("daily_window_20d").compute(bars).loc["2019-05-31"]
    returns = bars["close"].pct_change()
    assert len(row) == 40
    assert row["return[t-0]"] == pytest.approx(returns["2019-05-31"])
    assert row["absolute_return[t-5]"] == pytest.approx(abs(returns["2019-05-24"]))


def test_march_is_a_quarter_turn(bars):
    assert list(indicator("month_of_year").compute(bars).loc["2019-03-29"]) == pytest.approx([1, 0])


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_month_ends_skip_absent_months(unit):
    days = pd.DatetimeIndex(["1969-12-01", "1969-12-31", "1970-01-01", "1970-04-02", "1970-04-03"])
    assert list(month_ends(days.as_unit(unit))) == [1, 2, 4]


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("momentun_6m", "'momentum_6m'"),
        ("momentum_6", "'momentum_6m'"),
        ("momentum_Nm", "unknown feature"),
        ("realised_volatility", "'realized_volatility'"),
        ("log_monthly_return", "'monthly_return'"),
        ("momentum_0m", "from 1 to"),
        ("fall_from_peak_99999999999d", "from 2 to"),
    ],
)
def test_a_wrong_name_is_refused_with_a_hint(name, hint):
    with pytest.raises(StudyError, match=hint):
        indicator(name)


@pytest.mark.parametrize("label", ["return", "drawdown", "volatility"])
@pytest.mark.parametrize("extra", [(), ("volume",), ("high",), ("high", "low", "turnover")])
def test_a_recipe_needs_only_the_columns_at_hand(label, extra):
    columns = frozenset({"close", *extra})
    assert all(indicator(name).needs <= columns for name in recipe_for(label, columns).features)
