"""Files with several statements a year: how many months a row's flows cover, and the flows of twelve."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.firms.items import nature_of
from ebbwatch.firms.settings import KEYS, Interim, StatementSettings
from ebbwatch.firms.statement_file import Statements
from ebbwatch.reading.files import naming, some

_NINE_MONTHS = pd.Timedelta(days=285)
# Against the year before, a typical year to date is within this factor of its share of the year.
_SEASONAL = 1.45
# A flow whose every interim row is typically this share of the year before does not build up.
_LEVEL = 0.75
_RARE = 0.02


def with_months_covered(statements: Statements, settings: StatementSettings) -> Statements:
    """The statements with `months_covered`, where a row's flows may be for less than a year. Nothing is guessed."""
    rows = statements.rows
    stated: Interim | None = settings.interim or ("quarter" if "months_covered" in rows else None)
    rows = rows.drop(columns="months_covered", errors="ignore")
    if stated == "twelve_months" or not (stated or _has_interim_rows(rows)):
        return replace(statements, rows=rows)
    with naming(settings.path):
        if not (flows := _flows([item for item in rows if item not in KEYS], settings)):
            return replace(statements, rows=rows)
        rows["months_covered"] = 3 if stated == "quarter" else _months_to_date(rows, settings.year_end_month)
        if not stated:
            _require_years_to_date(rows, flows)
    source = "single quarters" if stated == "quarter" else "the years to date"
    note = f"Statements: {some(flows)} taken over twelve months, from {source}."
    return replace(statements, rows=rows, notes=[*statements.notes, note])


def over_twelve_months(public: pd.DataFrame, flows: Sequence[str]) -> pd.DataFrame:
    """The rows with their flows over the twelve months to their period's end, less those that lack a part of them.

    `public` has one row for each `firm` and `age` in months.
    """
    if "months_covered" not in public:
        return public
    interim = public[public["months_covered"] < 12]
    columns = [*flows, "months_covered"]
    by_age = public.set_index(["firm", "age"])[columns]

    def earlier(months: int | pd.Series) -> pd.DataFrame:
        wanted = pd.MultiIndex.from_arrays([interim["firm"], interim["age"] + months])
        return by_age.reindex(wanted).set_axis(interim.index)

    own = interim[columns]
    if (public["months_covered"] == 3).all():
        trailing = own + earlier(3) + earlier(6) + earlier(9)
    else:
        trailing = own + earlier(own["months_covered"]) - earlier(12)
    # The months add up like the flows, so they come to twelve only where every part is there.
    public = public.copy()
    public.loc[interim.index, list(flows)] = trailing[list(flows)]
    return public.drop(interim.index[trailing["months_covered"] != 12])


def _has_interim_rows(rows: pd.DataFrame) -> bool:
    gaps = rows.groupby("firm")["period_end"].diff()
    return bool(gaps.between(pd.Timedelta(days=1), _NINE_MONTHS).any())


def _flows(items: list[str], settings: StatementSettings) -> list[str]:
    natures = {item: nature_of(item, settings) for item in items}
    if unknown := [item for item, nature in natures.items() if not nature]:
        raise DataError(
            f"some firms have several statements a year, and the name does not say what kind of item this is: "
            f"{some(unknown)}. Under [data], list each in flows = [...] if it builds up over the year, as profit "
            "does, or in stocks = [...] if it is to be taken as it stands."
        )
    return [item for item, nature in natures.items() if nature == "flow"]


def _months_to_date(rows: pd.DataFrame, year_end_month: int) -> pd.Series:
    # A period of whole weeks can end a few days into the next month.
    month = (rows["period_end"] - pd.Timedelta(days=7)).dt.month
    return (month - year_end_month - 1) % 12 + 1


def _require_years_to_date(rows: pd.DataFrame, flows: list[str]) -> None:
    """Ask, unless every flow plainly builds up over one fiscal year that all firms share.

    Single quarters and trailing years are both level from row to row, so the numbers cannot tell those apart.
    """
    rows = rows.drop_duplicates(["firm", "period_end"])
    year_ends = rows["period_end"].dt.to_period("M").astype("int64") + 12 - rows["months_covered"]
    rows = rows.set_axis(pd.MultiIndex.from_arrays([rows["firm"].array, year_ends.array]))
    shares = _shares_of_the_year_before(rows[flows], rows["months_covered"])
    if not (_in_proportion(shares) and _never_falls(rows[flows])):
        raise DataError(
            f"some firms have several statements a year, and the file does not show what span {some(flows, 3)} "
            'covers. Under [data], set interim = "year_to_date" (and year_end_month, if it is not 12), '
            '"quarter" or "twelve_months".'
        )
    if level := [flow for flow in flows if shares[flow].min() > _LEVEL]:
        raise DataError(
            f"the other flows are years to date, and {some(level)} does not build up as they do. Under [data], list "
            'it in stocks = [...] if it covers twelve months, or set interim = "year_to_date" if it is one too. '
            "Single quarters cannot be mixed with years to date."
        )


def _shares_of_the_year_before(values: pd.DataFrame, months: pd.Series) -> pd.DataFrame:
    """By the months that interim rows cover, each flow's typical share. `values` are by firm and fiscal year."""
    firms, year_ends = values.index.get_level_values(0), values.index.get_level_values(1)
    whole_years = values[months == 12].groupby(level=[0, 1]).last()
    year_before = whole_years.reindex(pd.MultiIndex.from_arrays([firms, year_ends - 12]))
    return (values / year_before.to_numpy()).abs().groupby(months.to_numpy()).median().drop(12, errors="ignore")


def _in_proportion(shares: pd.DataFrame) -> bool:
    """Whether six months are typically half of the year before, and so on."""
    typical = shares.median(axis=1).dropna()
    # Nine months of a growing firm are close to the whole year before, as a level flow is.
    if not (typical.index <= 6).any():
        return False
    return bool((typical * 12 / typical.index).between(1 / _SEASONAL, _SEASONAL).all())


def _never_falls(values: pd.DataFrame) -> bool:
    """Whether a flow that is positive, as sales are, only rises within a fiscal year. True if there is none."""
    positive = values.loc[:, (values < 0).mean() <= _RARE]
    steps = positive.groupby(level=[0, 1]).diff()
    return positive.empty or bool(((steps < 0).sum() <= _RARE * steps.count()).any())
