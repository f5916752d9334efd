"""The checks on other series, as they were joined to the bars."""

import pandas as pd

from data_checks.suite import Check, Suite, filled, none_found, ordered
from ebbwatch.market.bars import DailyBars, Data, SeriesFiles
from ebbwatch.market.series import Publication, public_days


def _public_on(joined: pd.Series, values: pd.Series, publication: Publication, data: Data) -> pd.Series:
    """For each bar, the day on which its value of a series became public.

    Each joined value is traced to the earliest date on which its file has it. One that is not there is never public.
    """
    days = public_days(values.index, publication, data.contents.frame.index.unique(), data.settings.calendar)
    earliest = pd.Series(days, values.to_numpy()).groupby(level=0).min()
    return earliest.reindex(joined).set_axis(joined.index).fillna(pd.Timestamp.max).where(joined.notna())


def _publications(daily_bars: DailyBars, series: SeriesFiles, data: Data) -> pd.DataFrame:
    """For each bar, the day on which the last of its other values became `public`, and whose value that is."""
    bars = daily_bars.bars
    found = pd.DataFrame({"date": bars.index, "public": pd.Timestamp.min, "series": ""}, bars.index)
    for name, file in series.items():
        public = _public_on(bars[name], file.contents, file.settings, data)
        later = public > found["public"]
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


def _closing_later(series: SeriesFiles, data: Data) -> str:
    """Name the series that have no lag although their values mostly come after our close."""
    days, calendar = data.contents.frame.index.unique(), data.settings.calendar
    return " ".join(
        f"series.{name} has lag_days = 0, and its exchange closes later than this market, or is not known."
        for name, file in series.items()
        if file.settings.lag_days == 0
        and file.settings.timing == "safe"
        and file.settings.after_our_close(file.contents.index, days, calendar).mean() > 0.5
    )


def _leaks_as_tested(bars: pd.DataFrame, series: SeriesFiles, data: Data) -> str:
    """Name the series that a decision saw sooner than any lag would now allow."""
    decisions = bars[~bars.index.to_period("M").duplicated(keep="last")]
    leaks = []
    for name, file in series.items():
        if file.settings.timing == "as_dated":
            soonest = file.settings.model_copy(update={"timing": "safe", "lag_days": 0})
            public = _public_on(decisions[name], file.contents, soonest, data)
            if len(early := public[public > public.index]):
                leaks.append(
                    f"This study keeps the timing that it was tested with, and that leaks: from "
                    f"{early.index[0]:%Y-%m-%d} on, decisions saw values of {name} before their periods had ended "
                    "or their exchange is known to have closed."
                )
    return " ".join(leaks)


def _timing(daily_bars: DailyBars, series: SeriesFiles, data: Data) -> pd.DataFrame:
    found = {"later": _closing_later(series, data), "leaks": _leaks_as_tested(daily_bars.bars, series, data)}
    return pd.DataFrame([{column: said or None for column, said in found.items()}])


TIMING = Suite(
    "series_timing",
    _timing,
    [
        Check(
            "series_close_first",
            "A series with no lag closes no later than the study's own market.",
            lambda: none_found("later"),
            "Set its lag_days = 1. If its exchange does close first, name both: `calendar` there and in [data].",
            detail="{later}",
        ),
        Check(
            "tested_timing_safe",
            "No decision saw a series before its period had ended or its exchange had closed.",
            lambda: none_found("leaks"),
            "Do not trust its test. Write a new study, with lag_days counted from the period's end.",
            "warning",
            "{leaks}",
        ),
    ],
    whole_study=True,
)
