import tomllib

import numpy as np
import pandas as pd
import pytest

from ebbwatch.firms import panels, targets
from ebbwatch.firms.portfolios import portfolio_returns
from ebbwatch.firms.settings import Portfolio
from ebbwatch.firms.simulation import simulate


@pytest.fixture
def by_hand(desk):
    statements = """firm,period_end,published,net_income,total_assets,revenue
001,2015-12-31,,1,100,50
001,2016-12-31,2017-03-01,10,100,60
001,2016-12-31,2017-08-01,-99,100,60
002,2015-12-31,,2,100,40
002,2016-12-31,2017-04-29,20,100,80
003,2015-07-02,,1,100,10
003,2016-06-30,,30,100,15
003,2017-01-31,,99,100,99
004,2015-12-31,,1,100,-5
004,2016-12-31,2017-03-01,40,0,70
004,2014-12-31,,1,100,1
005,2016-12-31,2017-03-01,50,100,70
006,2016-12-31,2017-03-01,60,100,70
007,2016-12-31,2017-03-01,7,100,70
"""
    prices = "firm,date,close,adj_close,traded\n" + "".join(
        f"{firm},{date},1,{close},{traded}\n"
        for firm, date, close, traded in [
            *((firm, "2017-04-28", 10, 1) for firm in ("001", "002", "003", "004", "007")),
            ("001", "2017-04-03", 99, 1),
            ("005", "2017-04-28", 10, 0),
            ("006", "2017-04-12", 10, 1),
            ("002", "2017-09-14", 4, 1),
            *((firm, "2018-04-30", close, 1) for firm, close in [("001", 15), ("003", 10), ("007", 11)]),
        ]
    )
    return desk.panel(statements, prices, data={"interim": "twelve_months"}, sample={"start": "2017-01-01"})


def test_each_firm_enters_with_what_was_public_on_the_day(by_hand):
    year = by_hand.features().xs("2017-04-30", level="decided")
    # 001's restatement is later; 002 published after the last session; 003's January is inside the lag;
    # 004 has no usable ratio; 005 is suspended and 006 has gone; 007 takes the year's median growth.
    assert year["roa"].to_dict() == {"001": 0.10, "002": 0.02, "003": 0.30, "007": 0.07}
    assert year["growth"].tolist() == pytest.approx([0.2, 0.35, 0.5, 0.35])


def test_a_firm_that_stops_keeps_its_return_and_is_counted(by_hand):
    labels, monthly = by_hand.built("labels").rows, by_hand.built("prices").rows
    assert labels["y"].tolist() == pytest.approx([0.5, -0.6, 0.0, 0.1])
    assert labels["stopped"].tolist() == [False, True, False, False]
    assert targets.coverage(labels, monthly).iloc[0, 1:].tolist() == [4, 1, 5]


def test_codes_that_lost_their_zeros_in_one_file_still_match_unless_that_is_ambiguous():
    statements = pd.DataFrame({"firm": ["1", "600000", "0002", "3", "4"]})
    monthly = pd.DataFrame({"firm": ["000001", "600000", "2", "03", "003"]})
    assert panels.coded_like(statements, monthly)["firm"].tolist() == ["000001", "600000", "2", "3", "4"]


def test_portfolios_pay_for_the_firms_that_enter():
    rows = pd.DataFrame(
        {
            "entity": list("abcd") * 2,
            "decided": pd.to_datetime(["2010-04-30"] * 4 + ["2011-04-30"] * 4),
            "prediction": [1, 2, 3, 4, 1, 3, 2, 4],
            "y": [-0.2, 0.0, 0.1, 0.1, -0.1, 0.1, -0.1, 0.1],
        }
    )
    returns = portfolio_returns(rows, Portfolio(quantiles=2, trading_cost=0.01))
    np.testing.assert_allclose(returns, [[-0.12, 0.08, 0.16], [-0.11, 0.09, 0.18]])


@pytest.mark.parametrize(
    ("year", "calendar", "known"),
    [(2015, None, True), (2016, None, False), (2018, None, True), (2018, "XSHG", False)],
    ids=["a Thursday", "a Saturday", "a Monday", "that Monday was a holiday"],
)
@pytest.mark.parametrize("dated", [False, True])
def test_a_report_due_or_filed_on_the_30th_is_known_only_if_that_was_a_session(desk, year, calendar, known, dated):
    published = f"{year}-04-30" * dated
    statements = f"firm,period_end,published,x\na,{year - 2}-12-31,,1\na,{year - 1}-12-31,{published},2\n"
    desk.panel(statements, f"firm,date,close\na,{year}-04-30,10\n", ratios={}, features={"use": ["x"]})
    if calendar:
        desk.study(base=tomllib.loads(desk.load().text), prices={"calendar": calendar})
    assert desk.features()["x"].tolist() == [2 if known else 1]


def test_a_panel_that_no_firm_leaves_is_called_survivors(desk):
    monthly = desk.panel(*simulate(firms=60, years=8)).built("prices").rows
    assert targets.survivors_only(monthly) is None
    stayers = monthly.loc[monthly["month"] == monthly["month"].max(), "firm"]
    assert "only survivors" in targets.survivors_only(monthly[monthly["firm"].isin(stayers)])
