"""The checks on other series, as they were joined to the bars."""

from collections.abc import Mapping

import pandas as pd

from data_checks.adapter import Suite, flag
from ebbwatch.index.settings import Publication


def evidence(
    bars: pd.DataFrame, series: Mapping[str, pd.Series], publications: Mapping[str, Publication]
) -> pd.DataFrame:
    """A row for each bar. Each joined value is traced to the earliest date on which its file has it."""
    found = pd.DataFrame({"series_public": True, "early": ""}, index=bars.dropna(how="all").index)
    for name, values in series.items():
        earliest = pd.Series(values.index, index=values.to_numpy()).groupby(level=0).min()
        joined = bars[name].dropna()
        public = earliest.reindex(joined).set_axis(joined.index) + pd.Timedelta(days=publications[name].lag_days)
        early = public[~(public <= public.index)]
        found.loc[early.index, "series_public"] = False
        found.loc[early.index, "early"] = f"{name} is public on " + early.astype(str)
    return found


SERIES = Suite(
    "series",
    evidence,
    [
        flag(
            "series_public",
            "No other series reaches a bar before the day it was published.",
            "Join it through [series], with its publication lag.",
            detail="early",
        )
    ],
)
