"""Vendors give a period several times: for the group and its parent, as first filed and as restated."""

from typing import NamedTuple

import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.reading.cells import first_place, tidy


class _Type(NamedTuple):
    """`edition` is 0 for figures kept from before a restatement, 1 for the usual ones, and 2 for a restatement."""

    parent: bool = False
    one_quarter: bool = False
    edition: int = 1


# Tushare's number, CSMAR's letter, Wind's code, and names.
_CODES = {
    "1 a 408001000 合并报表 consolidated": _Type(),
    "2 408002000 单季合并": _Type(one_quarter=True),
    "3 408003000 调整单季合并表": _Type(one_quarter=True, edition=2),
    "4 408004000 调整合并报表": _Type(edition=2),
    "5 11 408005000 调整前合并报表": _Type(edition=0),
    "6 b 408006000 母公司报表 parent": _Type(parent=True),
    "7 408007000 母公司单季表": _Type(parent=True, one_quarter=True),
    "8 408008000 母公司调整单季表": _Type(parent=True, one_quarter=True, edition=2),
    "9 408009000 母公司调整表": _Type(parent=True, edition=2),
    "10 12 408010000 母公司调整前报表": _Type(parent=True, edition=0),
}
_TYPES = pd.DataFrame.from_dict({code: own for codes, own in _CODES.items() for code in codes.split()}, orient="index")
_PERIOD = ["firm", "period_end"]


def report_types(types: pd.Series | None, update_flags: pd.Series | None, period_ends: pd.Series) -> pd.DataFrame:
    """For each row: `parent`, `one_quarter`, `edition`, and whether the vendor has `updated` it."""
    codes = pd.Series("1", period_ends.index) if types is None else _known_codes(types, period_ends)
    updated = False if update_flags is None else _codes(update_flags).isin(["1", "y", "true"])
    return _TYPES.loc[codes].set_axis(period_ends.index).assign(updated=updated)


def one_version_a_day(statements: pd.DataFrame, types: pd.DataFrame) -> pd.DataFrame:
    """The rows to believe. Those that the vendor's columns cannot tell apart all stay, for the checks to find."""
    if types["one_quarter"].all():
        statements = statements.assign(months_covered=3)
    else:
        statements, types = statements[~types["one_quarter"]], types[~types["one_quarter"]]
    rows = statements[_PERIOD].assign(day=statements["published"].fillna(statements["period_end"]))

    # A parent's statement serves until there is one for the group, so a later filing changes no earlier day.
    rows["group_day"] = rows["day"].mask(types["parent"])
    superseded = types["parent"] & (rows.groupby(_PERIOD)["group_day"].transform("min") <= rows["day"])
    # Where a restatement bears its original's date, the original is what was known on that day.
    rows = rows.assign(lateness=2 * types["edition"] + types["updated"])[~superseded]
    first = rows["lateness"] == rows.groupby([*_PERIOD, "day"])["lateness"].transform("min")
    return statements[~superseded][first]


def _known_codes(cells: pd.Series, period_ends: pd.Series) -> pd.Series:
    """Under the same header, other vendors name the form or number the quarter, which chooses no row."""
    codes = _codes(cells)
    known = codes.isin(_TYPES.index)
    if not known.any() or (codes == period_ends.dt.quarter.astype("str")).all():
        return pd.Series("1", cells.index)
    if len(unknown := cells[~known & codes.notna()]):
        raise DataError(
            f"{first_place(unknown)}, which is no type of report that ebbwatch knows. "
            "Keep only the consolidated statements in the file, and delete that column."
        )
    return codes.fillna("1")


def _codes(cells: pd.Series) -> pd.Series:
    return tidy(cells).str.lower().str.removesuffix(".0")
