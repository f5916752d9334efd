import statistics

import pandas as pd
import pytest

from ebbwatch.index.labels import make_labels
from ebbwatch.index.settings import Label
from ebbwatch.market.months import complete_months, resample
from ebbwatch.market.series import Publication, as_of
from tests.desk import make_bars


@pytest.mark.parametrize(
    ("first", "reaches", "calendar", "expected"),
    [
        ("2023-01-10", "2023-09-28", "XSHG", ("2023-01", "2023-09")),  # the 29th was a holiday
        ("2023-01-11", "2023-09-28", None, ("2023-02", "2023-08")),
        ("2023-01-03", "2023-10-09", None, ("2023-01", "2023-09")),
        ("2023-01-03", "2023-12-29", None, ("2023-01", "2023-12")),  # a Friday
        ("2023-01-03", "2023-12-28", "XSHG", ("2023-01", "2023-11")),
        ("2023-01-03", "2040-03-30", "XSHG", ("2023-01", "2040-03")),  # past the calendar
    ],
)
def test_only_complete_months_count(first, reaches, calendar, expected):
    months = complete_months(pd.to_datetime([first, reaches]), pd.Timestamp(reaches), calendar)
    assert (str(months[0]), str(months[-1])) == expected


def test_a_monthly_bar_has_the_last_close_and_the_summed_volume():
    bars = make_bars("2010-03-15")
    monthly = resample(bars, pd.period_range("2010-01", "2010-02", freq="M"))
    assert monthly.index.strftime("%m-%d").tolist() == ["01-29", "02-26"]
    assert monthly["close"].tolist() == bars.loc[["2010-01-29", "2010-02-26"], "close"].tolist()
    assert monthly["volume"].iloc[1] == bars.loc["2010-02", "volume"].sum()


def by_hand(kind, closes):
    if kind == "return":
        return closes[-1] < closes[0]
    if kind == "drawdown":
        return any(later < 0.95 * peak for i, peak in enumerate(closes) for later in closes[i:])
    return statistics.stdev(closes[i + 1] / closes[i] - 1 for i in range(len(closes) - 1)) * 252**0.5 > 0.25


@pytest.mark.parametrize("horizon", [1, 3])
@pytest.mark.parametrize("kind", ["return", "drawdown", "volatility"])
def test_labels_agree_with_a_brute_force(kind, horizon):
    closes, ends = make_bars()["close"], pd.date_range("2010-01", "2020-12-31", freq="BME")
    labels = make_labels(closes, ends, Label(kind=kind, horizon=horizon))
    expected = [by_hand(kind, closes[ends[i] : ends[i + horizon]].tolist()) for i in range(len(ends) - horizon)]
    assert labels["y"].tolist() == expected
    assert 0 < sum(expected) < len(expected)
    assert labels["known"].iloc[-1] == pd.Timestamp("2020-12-31")


def test_another_series_arrives_on_its_publication_day_and_expires():
    values = pd.Series([1.0, 2.0], pd.to_datetime(["2020-03-31", "2020-06-30"]))
    days = pd.to_datetime(["2020-04-19", "2020-04-20", "2020-06-19", "2020-06-20", "2020-07-20"])
    joined = as_of(days, values, Publication(lag_days=20, max_age_days=60))
    assert joined.fillna(0).tolist() == [0, 1, 1, 0, 2]
