"""What vendors call their columns. To teach the reader a header, add it to `HEADERS`."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from ebbwatch.errors import DataError
from ebbwatch.reading.files import some
from ebbwatch.settings import unknown

# Headers as `plain` spells them. Those after the bar can mean something else, so they count only in a file
# that has none of those before it: beside `amount`, AkShare's `turnover` is a rate.
HEADERS = {
    "date": """date tradedate tradingdate tradingday tradedt trddt idxtrd01 observationdate datum
        日期 交易日期 交易日 交易时间
        | datetime timestamp time day data month quarter period 时间 月份 季度""",
    "symbol": """symbol ticker code tscode windcode sinfowindcode thscode orderbookid indexcode indexcd stkcd
        代码 股票代码 证券代码 指数代码
        | codes instrument secid security name 名称 证券名称 指数名称""",
    "open": """open openprice sdqopen idxtrd02 opnindex opnprc otwarcie eröffn
        开盘 开盘价 开盘指数 开盘点位 今开""",
    "high": """high highprice highestprice sdqhigh idxtrd03 hiindex hiprc najwyzszy hoch
        最高 最高价 最高指数 最高点位 高""",
    "low": """low lowprice lowestprice sdqlow idxtrd04 loindex loprc najnizszy tief
        最低 最低价 最低指数 最低点位 低""",
    "close": """close closeprice closingprice closelast sdqclose idxtrd05 clsindex clsprc zamkniecie zuletzt
        收盘 收盘价 收盘指数 收盘点位
        | adjclose adjustedclose price last lastprice pxlast latest indexvalue 最新价""",
    "volume": """volume vol sdqvolume idxtrd06 dnshrtrd transcount turnovervol pxvolume wolumen
        成交量 交易量 成交数量 成份证券成交量""",
    "turnover": """amount amt money totalturnover turnovervalue sdqamount idxtrd07 dnvaltrd transamount
        成交额 成交金额 交易额 成份证券成交金额
        | turnover""",
    "firm": "firm firmid company companyid gvkey permno 公司代码",
    "period_end": """periodend enddate accper datadate fiscaldateending 报告期 会计期间 截止日期
        | reportperiod statdate 统计截止日期""",
    "published": """published publishdate publicationdate anndate anndt pubdate filed filingdate 公告日期 披露日期
        | annodt 报告公布日期""",
    "revised": "fanndate actualanndt 实际公告日期 | revised declaredate 差错更正披露日期",
    "report_type": "reporttype typrep statementtype 报表类型",
    "update_flag": "updateflag 更新标识",
    "adj_close": """adjclose adjustedclose closeadj adjprice 复权收盘价 后复权收盘价
        | adjprcwd sdqadjclose closehfq | closeqfq 前复权收盘价""",
    "adj_factor": """adjfactor adjustfactor adjustmentfactor sdqadjfactor 复权因子
        | hfqfactor backadjustfactor 后复权因子""",
    "traded": "traded tradestatus",
}
_TIERS = {name: [set(tier.split()) for tier in words.split("|")] for name, words in HEADERS.items()}


def plain(header: str) -> str:
    """Drop case, punctuation and a unit in brackets. Of a header in two languages, keep the Chinese."""
    text = unicodedata.normalize("NFKC", header).casefold()
    text = re.sub(r"[\W_]", "", re.sub(r"\(.*?\)|\[.*?\]", "", text))
    return re.sub(r"^([一-鿿]+)[a-z]+$", r"\1", text)


def candidates(headers: Iterable[str], name: str) -> list[str]:
    """Return the headers that could mean `name`. A percentage or yesterday's value never does."""
    spelled = {h: plain(h) for h in headers if not re.search(r"[%％]|prev|昨", h, re.IGNORECASE)}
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


def named_header(headers: Iterable[str], wanted: str) -> str:
    """Return the header that the user wrote, in whatever case."""
    headers = list(headers)
    if wanted in headers:
        return wanted
    alike = [header for header in headers if header.casefold() == wanted.strip().casefold()]
    if len(alike) != 1:
        raise DataError(unknown("column", wanted, headers))
    return alike[0]
