"""A built-in feature of another series, written `momentum_3m(vix)`."""

import re
from collections.abc import Callable, Collection

import pandas as pd

from ebbwatch.errors import StudyError
from ebbwatch.market.indicators import indicator
from ebbwatch.settings import unknown

_APPLIED = re.compile(r"(\w+)\((\w+)\)")


def series_of(name: str) -> str | None:
    """The series that a feature's name has in brackets, if it has one."""
    match = _APPLIED.fullmatch(name)
    return match[2] if match else None


def series_feature(
    name: str, declared: Collection[str], *, daily: bool = False
) -> Callable[[pd.DataFrame], pd.Series | pd.DataFrame]:
    """The feature, with the series in place of the close: as it was public on each of the study's own sessions."""
    feature, _, series = name.removesuffix(")").partition("(")
    if series not in declared:
        hint = unknown("series", series, list(declared)) if declared else f"add a table [series.{series}]."
        raise StudyError(f"{name}: {hint}")
    built_in = indicator(feature, daily=daily)
    if built_in.needs != {"close"} or feature.startswith(("daily_window", "month_of_year")):
        raise StudyError(f"{name}: only a feature that makes one column from closes alone can be applied to a series.")

    def compute(bars: pd.DataFrame) -> pd.Series | pd.DataFrame:
        # Each of them is made of ratios, which mean nothing at zero or below.
        return built_in.compute(pd.DataFrame({"close": bars[series].where(bars[series] > 0)}))

    return compute
