"""The study file that `init` writes for a table of statements and one of prices."""

import textwrap
from datetime import date
from pathlib import Path

import pandas as pd
import tomlkit
from tomlkit.items import Table

from ebbwatch.errors import DataError
from ebbwatch.firms.interim import with_months_covered
from ebbwatch.firms.items import common_items
from ebbwatch.firms.panels import coded_like, month_ends
from ebbwatch.firms.price_file import read_prices
from ebbwatch.firms.settings import KEYS, FirmSettings, Prices, StatementSettings, Timing
from ebbwatch.firms.statement_file import Statements, read_statements
from ebbwatch.firms.statements import LEAST_COVERED, OVERLAP, Formation, feature_coverage, years_of
from ebbwatch.reading.files import some
from ebbwatch.splits import is_feature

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
_MOST_YEARS_GIVEN_UP = 2
_MOSTLY = 0.9
_YEAR = pd.offsets.MonthEnd(12)
_LINE = 110
_MODELS = {
    "ols": {"kind": "ols"},
    "logit": {"kind": "logistic", "l2": 0.0},
    "ols_network": {"kind": "ols_network"},
    "logit_network": {"kind": "logit_network"},
}


def draft_firm_study(
    statements: Path,
    prices: Path,
    *,
    stored: tuple[str, str],
    key: str | None,
    calendar: str | None,
    encoding: str | None = None,
) -> str:
    """The common ratios that the items allow or else the columns themselves, and dates that fit the panel."""
    data = StatementSettings(path=stored[0], key=key, encoding=encoding)
    price_settings = Prices(path=stored[1], calendar=calendar, encoding=encoding)
    table, closes = read_statements(statements, data, None).rows, read_prices(prices, price_settings).rows
    monthly = month_ends(closes, closes["date"].max(), calendar)
    columns = [column for column in table if column not in KEYS]
    ratios = _ratios_allowed_by(columns)
    if not (candidates := list(ratios or filter(is_feature, columns))):
        raise DataError(f"{statements}: no column holds numbers. Add the ratios or raw items.")

    dated = table["published"].notna().mean() >= _MOSTLY
    timing = Timing(formation_month=4 if dated else 5)
    tables = {"timing": timing, "ratios": ratios, "features": {"use": candidates}, "sample": {"end": "2200-01-01"}}
    study = FirmSettings.model_validate({"kind": "firms", "data": data, "prices": price_settings} | tables)
    table, question = _with_spans_if_plain(table, study)
    coverage = feature_coverage(years_of(coded_like(table, monthly), monthly, Formation.of(study)))
    if coverage.empty:
        raise DataError(f"No year has a trading firm with a usable statement. {OVERLAP}")
    covered = _best_stretch(coverage >= LEAST_COVERED)
    if not (use := [name for name in candidates if covered[name].all()]):
        raise DataError(f"{statements}: no column has values for half of the firms in every year. Fill in the items.")
    decisions = covered.index[covered.index + _YEAR <= monthly["month"].max()]
    if len(decisions) < _FEWEST_YEARS:
        raise DataError(
            f"The history is too short: the files give {len(decisions)} whole years, and a study needs {_FEWEST_YEARS}."
        )

    draft = tomlkit.document()
    draft["kind"] = "firms"
    draft["title"] = f"Firms in {statements.name}, ranked by their ratios"
    draft["data"] = _data(data, question)
    draft["prices"] = _prices(price_settings)
    draft["sample"] = _sample(first_decision=decisions[0], last_outcome=decisions[-1] + _YEAR)
    draft["timing"] = _timing(timing, dated=dated)
    if ratios:
        draft["ratios"] = _ratios({name: ratios[name] for name in use})
    draft["features"] = _features(use, left_out=[name for name in candidates if name not in use])
    draft["label"] = _label()
    draft["split"] = _split(decisions)
    draft.add(tomlkit.nl())
    draft.add(
        tomlkit.comment("The two networks have 30 members each. The best of the four on validation goes to the test.")
    )
    draft["models"] = _MODELS
    return tomlkit.dumps(draft)


def _ratios_allowed_by(columns: list[str]) -> dict[str, dict[str, str]]:
    """The common ratios, in the file's own headers; none if there would be too few."""
    headers = common_items(columns)
    ratios = {
        name: {role: headers[item] for role, item in ratio.items()}
        for name, ratio in _RATIOS.items()
        if set(ratio.values()) <= set(headers)
    }
    return ratios if len(ratios) >= _FEWEST_RATIOS else {}


def _with_spans_if_plain(table: pd.DataFrame, study: FirmSettings) -> tuple[pd.DataFrame, str | None]:
    """What the file leaves open becomes a question in the draft. The study does not run until it is answered."""
    needed = table[[column for column in table if column in KEYS or column in study.items]]
    try:
        return with_months_covered(Statements(needed, []), study.data).rows, None
    except DataError as question:
        return needed, str(question)


def _best_stretch(covered: pd.DataFrame) -> pd.DataFrame:
    """The years from the earliest start that keeps the most features. A growth has no value in a file's first year."""
    spare_years = min(_MOST_YEARS_GIVEN_UP, max(len(covered) - _FEWEST_YEARS - 1, 0))
    return max((covered[start:] for start in range(spare_years + 1)), key=lambda years: years.all().sum())


def _data(data: StatementSettings, question: str | None) -> Table:
    table = _table("a row for each firm and fiscal period")
    table.update(data.model_dump(exclude_defaults=True))
    table.add(tomlkit.comment('columns = {firm = "HEADER", period_end = "HEADER", published = "HEADER"}'))
    _explain(table, question or "")
    return table


def _prices(prices: Prices) -> Table:
    table = _table("adjusted for splits and dividends; daily or monthly")
    table.update(prices.model_dump(exclude_defaults=True))
    return table


def _sample(*, first_decision: pd.Timestamp, last_outcome: pd.Timestamp) -> Table:
    table = _table("fixed dates: new rows in the files move no boundary")
    table["start"] = _month_start(first_decision)
    table["end"] = last_outcome.date()
    return table


def _timing(timing: Timing, *, dated: bool) -> Table:
    lag = "Chinese annual reports are due on 30 April; a publication date, if later, counts instead"
    table = tomlkit.table().add("lag_months", tomlkit.item(timing.lag_months).comment(lag))
    if not dated:
        reason = "with no publication dates, a report may have come after April's last session"
        table.add("formation_month", tomlkit.item(timing.formation_month).comment(reason))
    return table


def _ratios(ratios: dict[str, dict[str, str]]) -> Table:
    table = _table("a zero or negative denominator gives a missing value")
    for name, items in ratios.items():
        table[name] = tomlkit.inline_table()
        table[name].update(items)
    return table


def _features(names: list[str], left_out: list[str]) -> Table:
    table = _table("declared ratios, or columns of the statements as they are")
    table["use"] = tomlkit.item(names).multiline(True)
    if left_out:
        _explain(table, f"Left out, since most firms have no value in some year: {some(left_out)}.")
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


def _explain(table: Table, text: str) -> None:
    """Add comment lines. The text may hold a user's headers, and TOML allows no control character in a comment."""
    for line in textwrap.wrap("".join(filter(str.isprintable, text)), _LINE):
        table.add(tomlkit.comment(line))


def _month_start(day: pd.Timestamp) -> date:
    return day.date().replace(day=1)
