"""The study file that `init` writes for a table of statements and one of prices."""

from datetime import date
from pathlib import Path

import pandas as pd
import tomlkit
from tomlkit.items import Table

from ebbwatch.errors import DataError
from ebbwatch.firms.panels import coded_like, month_ends, read_prices, read_statements
from ebbwatch.firms.settings import FirmSettings
from ebbwatch.firms.statements import Formation, make_features
from ebbwatch.firms.targets import make_labels
from ebbwatch.reading.source import FileSettings

_RATIOS = {
    "return_on_equity": {"divide": "net_income", "by": "equity"},
    "return_on_assets": {"divide": "net_income", "by": "total_assets"},
    "profit_margin": {"divide": "net_income", "by": "revenue"},
    "operating_margin": {"divide": "operating_profit", "by": "revenue"},
    "sales_to_assets": {"divide": "revenue", "by": "total_assets"},
    "leverage": {"divide": "total_liabilities", "by": "total_assets"},
    "liquidity": {"divide": "current_assets", "by": "current_liabilities"},
    "cash_flow_to_assets": {"divide": "operating_cash_flow", "by": "total_assets"},
    "earnings_yield": {"divide": "eps", "by": "price_year_end_unadjusted"},
    "book_to_price": {"divide": "bvps", "by": "price_year_end_unadjusted"},
    "revenue_growth": {"growth": "revenue"},
    "asset_growth": {"growth": "total_assets"},
    "equity_growth": {"growth": "equity"},
    "earnings_growth": {"growth": "net_income"},
}
_FEWEST_RATIOS, _FEWEST_YEARS = 3, 6
_LEAST_FILLED = 0.5
_MODELS = {
    "ols": {"kind": "ols"},
    "logit": {"kind": "logistic", "l2": 0.0},
    "ols_network": {"kind": "ols_network"},
    "logit_network": {"kind": "logit_network"},
}


def draft_firm_study(
    statements: Path, prices: Path, *, stored: tuple[str, str], key: str | None, calendar: str | None
) -> str:
    """The common ratios that the items allow or else the columns themselves, and dates that fit the panel."""
    table = read_statements(statements, FileSettings(path=stored[0], key=key), None)
    filled = table.drop(columns=["firm", "period_end", "published"]).notna().mean()
    items = [item for item in filled.index[filled >= _LEAST_FILLED] if item.casefold() != "year"]
    spelled = {item.casefold().replace(" ", "_"): item for item in items}
    ratios = {
        name: {role: spelled[item] for role, item in ratio.items()}
        for name, ratio in _RATIOS.items()
        if set(ratio.values()) <= set(spelled)
    }
    ratios = ratios if len(ratios) >= _FEWEST_RATIOS else {}
    if not (use := list(ratios or items)):
        raise DataError(f"{statements}: no column holds numbers for half of the rows. Add the ratios or raw items.")

    files = {"data": {"path": stored[0]}, "prices": {"path": stored[1], "calendar": calendar}}
    study = FirmSettings.model_validate(
        {"kind": "firms", "sample": {"end": "2200-01-01"}, "ratios": ratios, "features": {"use": use}} | files
    )
    closes = read_prices(prices, study.prices)
    monthly = month_ends(closes, closes["date"].max(), calendar)
    years = (
        make_labels(make_features(coded_like(table, monthly), monthly, Formation.of(study)), monthly)
        .groupby("decided")["known"]
        .max()
    )
    if len(years) < _FEWEST_YEARS:
        raise DataError(
            f"The history is too short: the files give {len(years)} whole years, and a study needs {_FEWEST_YEARS}."
        )

    draft = tomlkit.document()
    draft["kind"] = "firms"
    draft["title"] = f"Firms in {statements.name}, ranked by their ratios"
    draft["data"] = _data(stored[0], key)
    draft["prices"] = _prices(stored[1], calendar)
    draft["sample"] = _sample(first_decision=years.index[0], last_outcome=pd.Timestamp(years.iloc[-1]))
    draft["timing"] = _timing()
    if ratios:
        draft["ratios"] = _ratios(ratios)
    draft["features"] = _features(use)
    draft["label"] = _label()
    draft["split"] = _split(years.index)
    draft.add(tomlkit.nl())
    draft.add(
        tomlkit.comment("The two networks have 30 members each. The best of the four on validation goes to the test.")
    )
    draft["models"] = _MODELS
    return tomlkit.dumps(draft)


def _data(path: str, key: str | None) -> Table:
    table = _table("a row for each firm and fiscal period")
    table["path"] = path
    if key:
        table["key"] = key
    table.add(tomlkit.comment('columns = {firm = "HEADER", period_end = "HEADER", published = "HEADER"}'))
    return table


def _prices(path: str, calendar: str | None) -> Table:
    table = _table("adjusted for splits and dividends; daily or monthly")
    table["path"] = path
    if calendar:
        table["calendar"] = calendar
    return table


def _sample(*, first_decision: pd.Timestamp, last_outcome: pd.Timestamp) -> Table:
    table = _table("fixed dates: new rows in the files move no boundary")
    table["start"] = _month_start(first_decision)
    table["end"] = last_outcome.date()
    return table


def _timing() -> Table:
    reason = "Chinese annual reports are due on 30 April; a publication date, if later, counts instead"
    return tomlkit.table().add("lag_months", tomlkit.item(4).comment(reason))


def _ratios(ratios: dict[str, dict[str, str]]) -> Table:
    table = _table("a zero or negative denominator gives a missing value")
    for name, items in ratios.items():
        table[name] = tomlkit.inline_table()
        table[name].update(items)
    return table


def _features(names: list[str]) -> Table:
    table = _table("declared ratios, or columns of the statements as they are")
    table["use"] = tomlkit.item(names).multiline(True)
    return table


def _label() -> Table:
    kind = tomlkit.item("abnormal_return").comment("abnormal_return | above_median | classes")
    return tomlkit.table().add("kind", kind)


def _split(decisions: pd.DatetimeIndex) -> Table:
    """`decisions` has one day for each year. Validation takes two fifths of the years after training."""
    training_years = min(6, len(decisions) // 3)
    validation_years = max(2, (len(decisions) - training_years) * 2 // 5)
    test_years = len(decisions) - training_years - validation_years
    table = _table(f"{validation_years} years of validation, then a sealed test of {test_years}")
    table["validation_start"] = _month_start(decisions[training_years])
    table["test_start"] = _month_start(decisions[training_years + validation_years])
    table["window"] = tomlkit.item(6).comment("each year's model learns from the latest six that are complete")
    return table


def _table(comment: str) -> Table:
    table = tomlkit.table()
    table.comment(comment)
    return table


def _month_start(day: pd.Timestamp) -> date:
    return day.date().replace(day=1)
