"""Statements and prices in vendors' own layouts. Every value is made up."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ebbwatch.errors import DataError
from ebbwatch.firms.items import common_items, nature_of
from ebbwatch.firms.price_file import read_prices
from ebbwatch.firms.settings import Prices, StatementSettings
from ebbwatch.firms.simulation import simulate
from ebbwatch.firms.statement_file import read_statements

CASES = {path.stem: path.read_text("utf-8") for path in (Path(__file__).parent / "cases").iterdir()}
ROE = {"roe": {"divide": "net_income", "by": "equity"}}


@pytest.mark.parametrize(
    ("statements", "prices"),
    [
        ("annual", "firm_prices"),
        ("annual", "firm_prices_unadjusted"),
        ("ytd", "firm_prices"),
        ("restated_only", "firm_prices"),
        ("restated_both", "firm_prices"),
        ("parent", "firm_prices"),
    ],
)
def test_each_layout_gives_the_plain_files_values(desk, statements, prices):
    desk.panel(CASES[f"statements_{statements}"], CASES[prices], ratios=ROE)
    rows = desk.load().build_table().rows.set_index(["entity", "decided"])
    assert rows.loc[("900001.SZ", "2015-04-30"), "y"] == pytest.approx(0.086, abs=0.001)
    assert rows.loc[("900001.SZ", "2016-04-30"), "roe"] == pytest.approx(0.120)
    assert rows.loc[("900012.SZ", "2016-04-30"), "roe"] == pytest.approx(0.164)
    assert desk.failures("statements") == desk.failures("prices") == {}


@pytest.fixture
def read(tmp_path):
    def rows_of(text):
        (tmp_path / "s.csv").write_text(text, "utf-8")
        rows = read_statements(tmp_path / "s.csv", StatementSettings(path="s"), ["x"]).rows
        days = rows[["period_end", "published"]].apply(lambda own: own.dt.strftime("%Y-%m-%d")).fillna("")
        return sorted(zip(rows["firm"], days["period_end"], days["published"], rows["x"], strict=True))

    return rows_of


def test_tushares_versions_of_a_period(read):
    assert read("""ts_code,ann_date,f_ann_date,end_date,report_type,x,update_flag
same_day,20160420,20160420,20151231,1,2,1
same_day,20160420,20160420,20151231,1,1,0
kept,20160420,20160420,20151231,1,2,0
kept,20160420,20160420,20151231,5,1,0
later,20160420,,20151231,1,1,0
later,20160420,20170420,20151231,4,2,0
group,20160420,20160420,20151231,2,7,0
group,20160420,20160420,20151231,6,8,0
group,20160420,20160420,20151231,1,1,0
group,20160420,20160901,20151231,9,9,0
parent,20160420,20160420,20151231,6,1,0
parent,20160420,20160901,20151231,1,2,0
""") == [
        ("group", "2015-12-31", "2016-04-20", 1),
        ("kept", "2015-12-31", "2016-04-20", 1),
        ("later", "2015-12-31", "2016-04-20", 1),
        ("later", "2015-12-31", "2017-04-20", 2),
        ("parent", "2015-12-31", "2016-04-20", 1),
        ("parent", "2015-12-31", "2016-09-01", 2),
        ("same_day", "2015-12-31", "2016-04-20", 1),
    ]


def test_csmars_opening_rows_go_and_a_correction_dates_its_row(read):
    assert read("""Stkcd,Accper,Typrep,IfCorrect,DeclareDate,x
证券代码,统计截止日期,报表类型,是否发生差错更正,差错更正披露日期,资产总计
没有单位,没有单位,没有单位,没有单位,没有单位,元
000001,2015-12-31,A,0,,1
000001,2016-01-01,A,0,,9
000001,2016-12-31,A,1,"2017-08-01,2018-03-05",2
000002,2016-12-31,B,0,,3
""") == [("000001", "2015-12-31", "", 1), ("000001", "2016-12-31", "2018-03-05", 2), ("000002", "2016-12-31", "", 3)]


def test_a_year_of_whole_weeks_may_end_on_the_first_of_january(read):
    assert len(read("firm,period_end,x\na,2010-01-02,1\na,2011-01-01,2\n")) == 2


@pytest.mark.parametrize(
    ("dates", "ends"),
    [
        (["2010-01-01", "2011-01-01"], ["2010-12-31", "2011-12-31"]),
        (["2010-01-01", "2010-04-01"], ["2010-03-31", "2010-06-30"]),
        (["2010-01-01", "2010-07-01"], ["2010-06-30", "2010-12-31"]),
        (["2010-06-01", "2011-06-01"], ["2010-06-30", "2011-06-30"]),
    ],
)
def test_a_period_dated_on_a_first_counts_from_its_end(read, dates, ends):
    assert [row[1] for row in read("firm,date,x\na,{},1\na,{},2\n".format(*dates))] == ends


@pytest.mark.parametrize("header", ["NOTICE_DATE", "信息发布日期_InfoPubDt", "info_date", "rdq", "最新公告日期"])
def test_other_vendors_days_of_publication(read, header):
    assert read(f"firm,period_end,{header},x\na,2010-12-31,2011-06-15,1\n") == [("a", "2010-12-31", "2011-06-15", 1)]


@pytest.mark.parametrize("day", ["20110615", "2011-06-15 18:00", "06/15/2011", "15 Jun 2011"])
def test_days_that_could_be_of_publication_are_named_if_none_is_read(tmp_path, day):
    (tmp_path / "s.csv").write_text(f"firm,period_end,listed,out,x\na,2010-12-31,1999-01-04,{day},20000000\n")
    statements = read_statements(tmp_path / "s.csv", StatementSettings(path="s"), ["x"])
    assert statements.unread_days == ("out",)
    named = StatementSettings(path="s", columns={"published": "out"})
    assert read_statements(tmp_path / "s.csv", named, ["x"]).unread_days == ()


@pytest.mark.parametrize(
    ("header", "flags"),
    [("S_DQ_TRADESTATUS", "交易 XD 停牌"), ("paused", "0 0.0 1"), ("traded", "True - False"), ("是否停牌", "否 - 是")],
)
def test_a_suspension_is_read_however_it_is_flagged(tmp_path, header, flags):
    rows = "".join(f"a,2015-06-0{day},1,{flag}\n" for day, flag in enumerate(flags.split(), 1))
    (tmp_path / "p.csv").write_text(f"firm,date,close,{header}\n{rows}", "utf-8")
    assert read_prices(tmp_path / "p.csv", Prices(path="p")).rows["traded"].tolist() == [True, True, False]


def test_a_column_that_the_first_release_passed_over_is_noted_so_that_its_tests_are_checked(tmp_path):
    (tmp_path / "f.csv").write_text("firm,date,Clsprc,Adjprcwd,paused,Annodt\na,2015-06-30,1,2,0,2015-08-20\n")
    assert read_prices(tmp_path / "f.csv", Prices(path="f")).notes == [
        "Prices: Adjprcwd is read as adj_close.",
        "Prices: paused is read as suspended.",
    ]
    notes = read_statements(tmp_path / "f.csv", StatementSettings(path="f"), ["Clsprc"]).notes
    assert notes == ["Statements: Annodt is read as published."]


def test_a_prices_stamp_is_dated_at_the_exchange(tmp_path):
    (tmp_path / "p.csv").write_text("firm,date,close\na,2015-06-29T16:00:00Z,1\n")
    assert read_prices(tmp_path / "p.csv", Prices(path="p", calendar="XSHG")).rows["date"][0].day == 30


def test_a_figure_derived_from_an_item_is_not_the_item():
    headers = ["净利润(元)", "净利润TTM", "净利润(单季)", "净利润(同比增长率)", "营业收入YOY"]
    assert [nature_of(header, StatementSettings(path="s")) for header in headers] == ["flow", "stock", None, None, None]
    assert common_items(headers[:1] + headers[2:]) == {"net_income": "净利润(元)"}


@pytest.mark.parametrize("types", [("2", "4"), ("10-Q", "10-K")])
def test_a_report_type_that_means_something_else_chooses_no_row(read, types):
    assert len(read("firm,period_end,report_type,x\na,2010-06-30,{},1\na,2010-12-31,{},2\n".format(*types))) == 2


def test_an_unknown_report_type_among_known_ones_is_named(read):
    with pytest.raises(DataError, match="line 3 has 'C'"):
        read("firm,period_end,Typrep,x\na,2010-12-31,A,1\na,2010-12-31,C,2\n")


@pytest.mark.parametrize(
    ("headers", "before", "after"),
    [
        ("close,adj_factor", "40,2", "11,8"),
        ("close,adj_factor", "10,2", "11,8"),
        ("close,adj_factor", "40,4", "11,1"),
        ("close,adj_close,adj_factor", "40,10,2", "11,11,8"),
        ("Clsprc,Adjprcwd", "40,100", "11,110"),
    ],
    ids=["multiplies", "already applied", "divides", "beside an adjusted close", "CSMAR"],
)
def test_a_split_is_taken_out_exactly_once(tmp_path, headers, before, after):
    (tmp_path / "p.csv").write_text(f"firm,date,{headers}\na,2015-06-30,{after}\na,2015-05-29,{before}\n")
    closes = read_prices(tmp_path / "p.csv", Prices(path="p"))
    assert closes.adjusted
    assert closes.rows["close"].pct_change().iloc[-1] == pytest.approx(0.1)


def test_a_close_without_its_factor_is_named(tmp_path):
    (tmp_path / "p.csv").write_text("firm,date,close,adj_factor\na,2015-05-29,40,2\na,2015-06-30,11,\n")
    with pytest.raises(DataError, match=r"line 3 .* cannot be adjusted"):
        read_prices(tmp_path / "p.csv", Prices(path="p"))


def test_a_jump_blocks_unless_it_ends_a_suspension_or_is_accepted(desk):
    statements, prices = simulate(firms=20, years=3)
    own, prices["traded"] = prices["firm"] == "SIM0001", 1
    prices.loc[own & (prices["date"] >= "2002-07-31"), "adj_close"] *= 50
    assert "2002-07-31 (SIM0001)" in desk.panel(statements, prices).failures("prices")["no_bad_prints"]
    accept = {"accept": {"SIM0001": {"2002-07-31": "a takeover"}}}
    desk.study(base=tomllib.loads(desk.load().text), prices=accept)
    assert desk.failures("prices") == {}

    suspended = own & prices["date"].between("2002-04-01", "2002-06-30")
    assert desk.panel(statements, prices[~suspended]).failures("prices") == {}
    assert desk.panel(statements, prices.assign(traded=1 - suspended)).failures("prices") == {}


def test_a_split_in_plain_closes_blocks_until_they_are_vouched_for(desk):
    prices = CASES["firm_prices_unadjusted"].replace("adj_factor", "other")
    desk.panel(CASES["statements_annual"], prices, ratios=ROE)
    assert "2015-06-30 (900001.SZ)" in desk.failures("prices")["splits_adjusted"]
    desk.study(base=tomllib.loads(desk.load().text), prices={"adjusted": True})
    assert set(desk.failures("prices")) == {"no_missed_splits"}


def drafted(desk, statements, prices):
    desk.panel(statements, prices)
    desk.ok("init", "f", "--data", desk.root / "statements.csv", "--prices", desk.root / "prices.csv")
    return desk.load("f")


def test_init_takes_no_bookkeeping_for_a_feature(desk):
    statements = pd.read_csv(Path(__file__).parent / "cases/statements_annual.csv")
    statements = statements.assign(report_type=1, comp_type=1, end_type=4, list_date=20010101)
    study = drafted(desk, statements.rename(columns={"net_income": "gain"}), CASES["firm_prices"])
    assert study.settings.features.use == ("gain", "equity")


@pytest.mark.parametrize(
    "headers",
    [
        ["n_income", "total_assets", "total_liab", "total_revenue"],
        ["B002000000", "A001000000", "A002000000", "B001101000"],
        ["净利润", "资产总计", "负债合计", "营业收入"],
    ],
)
def test_init_knows_vendors_items_and_leaves_out_what_some_year_lacks(desk, headers):
    statements, prices = simulate(firms=30, years=10)
    statements["total_liabilities"] *= np.where(statements.index < 200, 1, np.nan)
    ours = ["net_income", "total_assets", "total_liabilities", "revenue"]
    study = drafted(desk, statements.rename(columns=dict(zip(ours, headers, strict=True))), prices)
    assert study.settings.ratios["return_on_assets"].items == headers[:2]
    assert "revenue_growth" in study.settings.features.use
    assert "leverage" not in study.settings.features.use
    assert "no value in some year: leverage" in study.text


def test_init_forms_in_may_when_nothing_says_that_aprils_reports_were_out(desk):
    statements, prices = simulate(firms=30, years=10)
    assert drafted(desk, statements.drop(columns="published"), prices).settings.timing.formation_month == 5
    assert desk.failures("features", "f") == {}


def test_init_leaves_a_question_in_the_draft_and_the_study_asks_it(desk):
    study = drafted(desk, CASES["statements_ytd"].replace("net_income", "gain"), CASES["firm_prices"])
    assert "flows = [...]" in study.text.replace("\n# ", " ")
    with pytest.raises(DataError, match="what kind of item this is: gain"):
        study.build_table()


def test_a_study_that_lists_bookkeeping_as_a_feature_still_gets_it(desk):
    desk.panel(CASES["statements_annual"], CASES["firm_prices"], features={"use": ["update_flag", "f_ann_date"]})
    assert desk.features().iloc[0].tolist() == [0, 20110420]
