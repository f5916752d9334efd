"""What vendors call the items of a statement, and whether each is a flow or a stock."""

import re
from collections.abc import Iterable
from typing import Literal

from ebbwatch.firms.settings import StatementSettings
from ebbwatch.reading.headers import plain

# Headers as `plain` spells them, the best match first: ours, Tushare's, CSMAR's code, and the Chinese name.
_FLOWS = {
    "revenue": "revenue totalrevenue b001101000 b001100000 营业收入 营业总收入",
    "operating_profit": "operatingprofit operateprofit b001300000 营业利润",
    "net_income": "netincome nincome netprofit nincomeattrp b002000000 b002000101 净利润 归属于母公司所有者的净利润",
    "operating_cash_flow": "operatingcashflow ncashflowact c001000000 经营活动产生的现金流量净额",
    "eps": "eps basiceps b003000000 基本每股收益 每股收益",
}
_STOCKS = {
    "total_assets": "totalassets a001000000 资产总计 总资产",
    "current_assets": "currentassets totalcurassets a001100000 流动资产合计",
    "total_liabilities": "totalliabilities totalliab a002000000 负债合计 总负债",
    "current_liabilities": "currentliabilities totalcurliab a002100000 流动负债合计",
    "equity": """equity totalhldreqyincminint totalhldreqyexcminint a003000000 a003100000
        所有者权益合计 股东权益合计 归属于母公司所有者权益合计""",
    "bvps": "bvps bps 每股净资产",
    "price_year_end_unadjusted": "priceyearendunadjusted",
}
# CSMAR's codes begin with the statement: A the balance sheet, B the income statement, C the cash flows. The
# cash balances at the foot of that one are no flows.
_FLOW = re.compile("|".join([*" ".join(_FLOWS.values()).split(), r"b0\w\d{7}", r"c0\w[123]\d{6}"]))
_STOCK = re.compile("|".join([*" ".join(_STOCKS.values()).split(), r"a0\w\d{7}"]))
# `plain` drops what is in brackets or follows a Chinese name, where a header may say that it is not the item itself.
_TWELVE_MONTHS = re.compile(r"(?i)ttm(?![a-z])|(?<![a-z])ttm")
_DERIVED = re.compile(r"(?i)[%％]|同比|环比|增长|单季|yoy|qoq|mrq|lyr|growth|change")

_BOOKKEEPING = re.compile(
    r"(f|fiscal)?(year|quarter|qtr)|comptype|endtype|ifcorrect|是否发生差错更正|公司类型|(index|unnamed|column)\d*"
)


def nature_of(item: str, settings: StatementSettings) -> Literal["flow", "stock"] | None:
    """As the study file says, or else as the item's name does. None if neither tells."""
    if item in settings.flows or item in settings.stocks:
        return "flow" if item in settings.flows else "stock"
    if _STOCK.fullmatch(plain(item)) or _TWELVE_MONTHS.search(item):
        return "stock"
    return "flow" if _FLOW.fullmatch(plain(item)) and not _DERIVED.search(item) else None


def is_bookkeeping(header: str) -> bool:
    """Whether a column of numbers describes the row, and not the firm."""
    return bool(_BOOKKEEPING.fullmatch(plain(header)))


def common_items(headers: Iterable[str]) -> dict[str, str]:
    """By our name for it, the header of each common item that is there."""
    spelled = {plain(header): header for header in headers if not _DERIVED.search(header)}
    found = {
        name: [spelled[word] for word in words.split() if word in spelled] for name, words in (_FLOWS | _STOCKS).items()
    }
    return {name: own[0] for name, own in found.items() if own}
