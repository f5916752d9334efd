"""The checks on many markets' daily bars. One frame holds them all, so that each expectation runs once."""

from dataclasses import replace
from types import SimpleNamespace

import pandas as pd

from data_checks import bars, gxe, series
from data_checks.suite import Check, Expectations, Suite, finite, none_found, ordered
from ebbwatch import clock
from ebbwatch.market.bars import SeriesFiles
from ebbwatch.reading.faults import Rule
from ebbwatch.risk.markets import MarketFiles, Markets, in_market_terms, rules_for
from ebbwatch.risk.settings import MarketSettings
from ebbwatch.stages import Span, call_with

_RULES = rules_for(MarketSettings(path="any"))


def _files(markets: MarketFiles, daily_bars: Markets) -> pd.DataFrame:
    reasons = [daily_bars.blocked[name] if name in daily_bars.unreadable else None for name in markets]
    return pd.DataFrame({"market": list(markets), "reason": pd.array(reasons, "str")})


FILES = Suite(
    "markets",
    _files,
    [
        Check(
            "markets_readable",
            "Each market's file can be read, and has a complete month of the columns that the study uses.",
            lambda: none_found("reason"),
            "To go on without a market, delete its table from the study file.",
            detail="markets.{market}: {reason}",
        )
    ],
    whole_study=True,
)


def _bars(markets: MarketFiles, daily_bars: Markets, span: Span) -> pd.DataFrame:
    """A row for each market and day that has a bar or a fault, with a column for what each rule finds wrong."""
    closes, todays = [], {}
    markets = {name: file for name, file in markets.items() if name not in daily_bars.unreadable}
    for name, file in markets.items():
        own, close = file.span_within(span), file.contents.frame["close"]
        accepted = close.index.isin(pd.to_datetime(list(file.settings.accept)))
        closes.append(close[~accepted].loc[own.first : own.last].reset_index().assign(market=name))
        todays[name] = clock.latest_possible_day(file.settings.calendar)
    faults = daily_bars.faults[daily_bars.faults["market"].isin(list(markets))]
    found = faults.pivot(index=["date", "market"], columns="rule", values="fault")
    # Nearly all of it is null, and Great Expectations hashes text far more slowly than categories.
    found = found.reindex(columns=[rule.name for rule in _RULES]).astype("str").astype("category").reset_index()
    rows = pd.concat(closes)
    rows = rows.merge(found.astype({"date": rows["date"].dtype, "market": "str"}), "outer", ["date", "market"])
    is_history = rows["date"] < max(file.contents.frame.index[-1] for file in markets.values()) - bars.RECENT
    return rows.assign(today=rows["market"].map(todays), history=is_history).set_index(["date", "market"], drop=False)


def _native(rule: str) -> Expectations:
    """The rule on the real columns, where Great Expectations can state it for every market at once."""
    match rule:
        case "no_future_bars":
            return ordered("date", "today", or_equal=True)
        case "days_unique":
            return [gxe.ExpectCompoundColumnsToBeUnique(column_list=["date", "market"])]
        case "prices_positive":
            return finite("close", above=0)
    return []


def _check(rule: Rule) -> Check:
    return replace(
        bars.check_of(rule),
        expect=lambda: _native(rule.name) + none_found(rule.name),
        remedy=in_market_terms(rule.remedy),
    )


BARS = Suite("daily_bars", _bars, [_check(rule) for rule in _RULES])


def _for_each_market(suite: Suite) -> Suite:
    """A suite on one market's file and bars, with every market's rows in its frame."""

    def frame(markets: MarketFiles, daily_bars: Markets, series: SeriesFiles) -> pd.DataFrame:
        # With no other series there is nothing to trace, and one bar of each market shows that.
        traced, frames = daily_bars.bars if series else daily_bars.bars.drop_duplicates("market"), {}
        for name, own in traced.groupby("market"):
            values = {"data": markets[name], "series": series, "daily_bars": SimpleNamespace(bars=own)}
            frames[name] = call_with(suite.frame, values)
        rows = pd.concat(frames, names=["market"])
        return rows.assign(market=rows.index.get_level_values("market")).swaplevel()

    def in_markets(check: Check) -> Check:
        detail = f"{{market}}: {check.detail}" if suite.whole_study else check.detail
        return replace(check, detail=detail, remedy=check.remedy.replace("[data]", "each market's table"))

    return replace(suite, frame=frame, checks=[in_markets(check) for check in suite.checks])


def _ends(daily_bars: Markets, span: Span) -> pd.DataFrame:
    reached = daily_bars.month_ends["date"].max().to_period("M")
    wanted = (span.last.normalize() + pd.Timedelta(days=1)).to_period("M") - 1 if span.end else reached
    return pd.DataFrame([{"reached": str(reached), "wanted": str(wanted)}])


SAMPLE = Suite(
    "sample",
    _ends,
    [
        Check(
            "sample_reached",
            "Some market's data reach the end of the sample.",
            lambda: ordered("wanted", "reached", or_equal=True),
            "Until they do, new rows will change the study. Add the bars, or move sample.end.",
            "warning",
            "{reached} is the last complete month; the sample ends in {wanted}",
        )
    ],
    whole_study=True,
)

# No risk study was tested with the earlier timing that the second check is about.
_SERIES_TIMING = replace(series.TIMING, checks=series.TIMING.checks[:1])

SUITES = [FILES, BARS, *map(_for_each_market, (bars.READING, series.SERIES, _SERIES_TIMING)), SAMPLE]
