import pandas as pd
import pytest

from ebbwatch.index.backtest import backtest


def test_trades_happen_at_the_close_after_the_decision():
    close = pd.Series(
        {
            "2020-01-31": 50.0,  # no alert
            "2020-02-03": 100.0,
            "2020-02-28": 110.0,  # alert
            "2020-03-02": 99.0,  # sold, after this day's fall
            "2020-03-31": 60.0,  # alert off
            "2020-04-01": 80.0,  # bought, after this day's rise
            "2020-04-30": 88.0,
            "2020-05-04": 1.0,  # beyond the last decision's month
        }
    ).rename(pd.Timestamp)
    alerts = pd.Series([False, True, False], close.index[[0, 2, 4]])
    summary = backtest(close, alerts, 0.01).summary
    assert list(summary["total_return"]) == pytest.approx([-0.12, 0.99 * 0.99 * 0.99 * 1.1 - 1])
    assert list(summary["largest_drawdown"]) == pytest.approx([1 - 60 / 110, 1 - 0.9 * 0.99 * 0.99])
    assert list(summary["time_in_market"]) == pytest.approx([1, 3 / 5])
    assert list(summary["trades"]) == [0, 2]
