"""What vendors call their columns. To teach the reader a header, add it to `HEADERS`."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.reading.files import some
from ebbwatch.reading.source import SET_ENCODING
from ebbwatch.settings import unknown

# Headers as `plain` spells them. Those after the bar can mean something else, so they count only in a file
# that has none of those before it: beside `amount`, AkShare's `turnover` is a rate.
HEADERS = {
    "date": """date tradedate tradingdate tradingday tradedt trddt idxtrd01 observationdate datum дата
        日期 交易日期 交易日 交易时间 年月日 日付 データ日付 日付け 일자 날짜 거래일
        | datetime timestamp time day data month quarter period begin 时间 時間 月份 季度""",
    "symbol": """symbol ticker code tscode windcode sinfowindcode thscode orderbookid indexcode indexcd stkcd idxcd
        代码 股票代码 证券代码 指数代码 代號 證券代號 コード 銘柄コード 종목코드
        | codes instrument secid security name 名称 证券名称 指数名称 名稱 지수명""",
    "open": """open openprice openingindex sdqopen idxtrd02 opnindex opnprc oppr otwarcie eröffn откр открытие
        开盘 开盘价 开盘指数 开盘点位 今开 開盤 開盤價 開盤指數 開市 始値 시가""",
    "high": """high highprice highestprice highestindex sdqhigh idxtrd03 hiindex hiprc hipr najwyzszy hoch макс максимум
        最高 最高价 最高指数 最高点位 高 最高價 最高指數 高値 고가""",
    "low": """low lowprice lowestprice lowestindex sdqlow idxtrd04 loindex loprc lopr najnizszy tief мин минимум
        最低 最低价 最低指数 最低点位 低 最低價 最低指數 安値 저가""",
    "close": """close closeprice closingprice closingindex closelast sdqclose idxtrd05 clsindex clsprc clpr
        zamkniecie zuletzt закрытие
        收盘 收盘价 收盘指数 收盘点位 收盤 收盤價 收盤指數 收市 終値 종가
        | adjclose adjustedclose price last lastprice pxlast latest indexvalue taiex цена
        最新价 發行量加權股價指數 현재가 체결가""",
    "volume": """volume vol tradevolume sdqvolume idxtrd06 dnshrtrd trdvol transcount turnovervol pxvolume wolumen
        объём объем 成交量 交易量 成交数量 成份证券成交量 总手 成交股數 出来高 売買高 거래량""",
    "turnover": """amount amt money totalturnover turnovervalue tradevalue sdqamount idxtrd07 dnvaltrd trdsum
        transamount 成交额 成交金额 交易额 成份证券成交金额 成交額 成交金額 売買代金 거래대금
        | turnover 金额 总金额""",
    "firm": "firm firmid company companyid gvkey permno 公司代码",
    "period_end": """periodend enddate accper datadate fiscaldateending 报告期 会计期间 截止日期
        | reportperiod statdate 统计截止日期""",
    "published": """published publishdate publicationdate anndate anndt pubdate filed filingdate 公告日期 披露日期
        | annodt noticedate infodate infopubdt rdq datekey fillingdate 报告公布日期 信息发布日期 首次公告日期 公告日""",
    "revised": "fanndate actualanndt 实际公告日期 | revised declaredate 差错更正披露日期 最新公告日期",
    "report_type": "reporttype typrep statementtype 报表类型",
    "update_flag": "updateflag 更新标识",
    "adj_close": """adjclose adjustedclose closeadj adjprice 复权收盘价 后复权收盘价
        | adjprcwd sdqadjclose closehfq | closeqfq 前复权收盘价""",
    "adj_factor": """adjfactor adjustfactor adjustmentfactor sdqadjfactor 复权因子
        | hfqfactor backadjustfactor 后复权因子""",
    "traded": "traded tradestatus | sdqtradestatus 交易状态",
    "suspended": "| suspended paused issuspended 是否停牌",
}
_TIERS = {name: [set(tier.split()) for tier in words.split("|")] for name, words in HEADERS.items()}


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """Drop case, punctuation and a unit in brackets. Of a header in two languages, keep the Chinese."""
    text = unicodedata.normalize("NFKC", header).casefold()
    text = re.sub(r"[\W_]", "", re.sub(r"\(.*?\)|\[.*?\]", "", text))
    # A table copied from Yahoo's pages has each header's tooltip after it.
    text = re.sub(r"^(close|adjclose)(?:adjusted)?closepriceadjusted.*", r"\1", text)
    return re.sub(r"^([一-鿿]+)[a-z]+$", r"\1", text)


def candidates(headers: Iterable[str], name: str) -> list[str]:
    """Return the headers that could mean `name`. A percentage or yesterday's value never does."""
    spelled = {h: plain(h) for h in headers if not re.search(r"[%％]|prev|昨", h, re.IGNORECASE)}
    if name == "turnover" and {"secid", "end"} & {*spelled.values()}:  # the Moscow Exchange's history or candles
        spelled = {header: "amount" if word == "value" else word for header, word in spelled.items()}
    matches = ([header for header, word in spelled.items() if word in tier] for tier in _TIERS[name])
    return next(filter(None, matches), [])


def find_header(headers: Iterable[str], name: str, columns: Mapping[str, str]) -> str | None:
    """Return the header that `columns` gives for `name`, else the one that vendors use, else None."""
    if name in columns:
        return named_header(headers, columns[name])
    free = [header for header in headers if header not in columns.values()]
    found = candidates(free, name) if name in HEADERS else [h for h in free if plain(h) == plain(name)]
    if len(found) > 1:
        raise DataError(
            f'{name} could be any of the columns {some(found)}. Say which: columns = {{ {name} = "{found[0]}" }}.'
        )
    return found[0] if found else None


def is_second_choice(header: str, name: str) -> bool:
    """Whether the header is one of those that count for `name` only in a file with no plainer one."""
    return any(plain(header) in tier for tier in _TIERS[name][1:])


def listing(table: pd.DataFrame) -> str:
    """Show a table's columns in a refusal: with a value under each where they have no headers."""
    if table.size and table.columns.str.fullmatch(r"column \d+").all():
        return f"{some([f'{header!r} ({cell})' for header, cell in table.iloc[0].items()])}. The file has no header."
    garbled = "" if "".join(table.columns).isascii() else f" If those are garbled, {SET_ENCODING}"
    return f"{some(table.columns)}.{garbled}"


def named_header(headers: Iterable[str], wanted: str) -> str:
    """Return the header that the user wrote, in whatever case."""
    headers = list(headers)
    if wanted in headers:
        return wanted
    alike = [header for header in headers if header.casefold() == wanted.strip().casefold()]
    if len(alike) != 1:
        raise DataError(unknown("column", wanted, headers))
    return alike[0]
