"""The study file that `init` writes for a table of statements and one of prices."""

from pathlib import Path

import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.firms.panels import coded_like, month_ends, read_prices, read_statements
from ebbwatch.firms.settings import FirmStudy
from ebbwatch.firms.statements import make_features
from ebbwatch.firms.targets import make_labels
from ebbwatch.reading.source import FileSettings
from ebbwatch.settings import to_toml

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

_TEMPLATE = """\
kind = "firms"
title = {title}

[data]  # a row for each firm and fiscal period
path = {statements}
{key}# columns = {{ firm = "HEADER", period_end = "HEADER", published = "HEADER" }}

[prices]  # adjusted for splits and dividends; daily or monthly
path = {prices}
{calendar}
[sample]  # fixed dates: new rows in the files move no boundary
start = {start:%Y-%m-01}
end = {end:%Y-%m-%d}

[timing]
lag_months = 4  # Chinese annual reports are due on 30 April; a publication date, if later, counts instead
{ratios}
[features]  # declared ratios, or columns of the statements as they are
use = [
{use}]

[label]
kind = "abnormal_return"  # abnormal_return | above_median | classes

[split]  # {validation_years} years of validation, then a sealed test of {test_years}
validation_start = {validation:%Y-%m-01}
test_start = {test:%Y-%m-01}
window = 6  # each year's model learns from the latest six that are complete

# The two networks have 30 members each. The best of the four on validation goes on to the test.
[models.ols]
kind = "ols"

[models.logit]
kind = "logistic"
l2 = 0.0

[models.ols_network]
kind = "ols_network"

[models.logit_network]
kind = "logit_network"
"""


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
    study = FirmStudy.model_validate(
        {"kind": "firms", "sample": {"end": "2200-01-01"}, "ratios": ratios, "features": {"use": use}} | files
    )
    closes = read_prices(prices, study.prices)
    monthly = month_ends(closes, closes["date"].max(), calendar)
    years = (
        make_labels(make_features(coded_like(table, monthly), monthly, study), monthly)
        .groupby("decided")["known"]
        .max()
    )
    if len(years) < _FEWEST_YEARS:
        raise DataError(
            f"The history is too short: the files give {len(years)} whole years, and a study needs {_FEWEST_YEARS}."
        )
    train = min(6, len(years) // 3)
    validation = max(2, (len(years) - train) * 2 // 5)
    declared = "".join(f"{name} = {to_toml(ratio)}\n" for name, ratio in ratios.items())
    return _TEMPLATE.format(
        title=to_toml(f"Firms in {statements.name}, ranked by their ratios"),
        statements=to_toml(stored[0]),
        prices=to_toml(stored[1]),
        key=f"key = {to_toml(key)}\n" if key else "",
        calendar=f"calendar = {to_toml(calendar)}\n" if calendar else "",
        start=years.index[0],
        end=pd.Timestamp(years.iloc[-1]),
        ratios=declared and f"\n[ratios]  # a zero or negative denominator gives a missing value\n{declared}",
        use="".join(f"    {to_toml(name)},\n" for name in use),
        validation=years.index[train],
        test=years.index[train + validation],
        validation_years=validation,
        test_years=len(years) - train - validation,
    )
