"""The check on other series, as they were joined to the bars."""

import pandas as pd

from data_checks.suite import Check, Suite, filled, ordered
from ebbwatch.market.bars import DailyBars, SeriesFiles


def _publications(daily_bars: DailyBars, series: SeriesFiles) -> pd.DataFrame:
    """For each bar, the day on which the last of its other values became `public`, and whose value that is.

    Each joined value is traced to the earliest date on which its file has it. One that is not there is never public.
    """
    bars = daily_bars.bars
    found = pd.DataFrame({"date": bars.index, "public": pd.Timestamp.min, "series": ""}, bars.index)
    for name, file in series.items():
        earliest = pd.Series(file.contents.index, file.contents.to_numpy()).groupby(level=0).min()
        dated = earliest.reindex(bars[name]).set_axis(bars.index)
        public = (dated + pd.Timedelta(days=file.settings.lag_days)).fillna(pd.Timestamp.max)
        later = bars[name].notna() & (public > found["public"])
        found = found.assign(public=found["public"].mask(later, public), series=found["series"].mask(later, name))
    return found


SERIES = Suite(
    "series",
    _publications,
    [
        Check(
            "series_public",
            "No other series reaches a bar before the day it was published.",
            lambda: filled("date") + ordered("public", "date", or_equal=True),
            "Join it through [series], with its publication lag.",
            detail="{series} is public on {public:%Y-%m-%d}",
        )
    ],
)
