"""The checks that watch a study run. They only warn."""

from typing import Any

import numpy as np
import pandas as pd

from data_checks.suite import Check, Suite, concerns, filled, ordered
from ebbwatch import clock
from ebbwatch.calendars import calendar_end
from ebbwatch.evaluation.history import History, Watched
from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.evaluation.study_file import StudySettings
from ebbwatch.market import monitoring
from ebbwatch.scoring.events import brier
from ebbwatch.splits import LAG_COLUMN, feature_columns

_CALENDAR_NOTICE = pd.Timedelta(days=92)
_FEWEST_LIVE_MONTHS = 12


def _calendar(settings: StudySettings) -> pd.DataFrame:
    needed = clock.today(settings.calendar) + _CALENDAR_NOTICE
    return pd.DataFrame(
        {"calendar": settings.calendar, "ends": pd.to_datetime([calendar_end(settings.calendar)]), "needed": needed}
    )


CALENDAR = Suite(
    "calendar",
    _calendar,
    [
        Check(
            "calendar_lasts",
            "The exchange's calendar reaches at least three months ahead.",
            lambda: ordered("needed", "ends", or_equal=True),
            "Upgrade exchange_calendars. Past its end, a month is complete on its last weekday.",
            "warning",
            "The calendar {calendar} ends on {ends:%Y-%m-%d}",
        )
    ],
    whole_study=True,
)

FRESHNESS = concerns(
    "freshness",
    {"data_fresh": ("The data cover the month that has just ended.", "Update the data file.")},
    lambda history: {"data_fresh": history.staleness()},
)


def _revisions(history: History, watched: Watched, settings: Any) -> pd.DataFrame:
    table = monitoring.revisions(watched.first_seen[WHOLE], history.closes, settings.data.accept)
    return table.assign(size=table["change"].abs())


def _revision(rows: pd.DataFrame) -> list[str]:
    return [
        "it is gone" if np.isnan(row.now) else f"from {row.then:.2f} to {row.now:.2f}, {row.change:+.2%}"
        for row in rows.itertuples()
    ]


REVISIONS = Suite(
    "revisions",
    _revisions,
    [
        Check(
            "history_unrevised",
            "The vendor has revised no close since it was first seen.",
            lambda: filled("now") + ordered("size", "rounding", or_equal=True),
            "Recorded forecasts stand. Name a day in data.accept once you have looked into it.",
            "warning",
            _revision,
        )
    ],
)


def _features(watched: Watched) -> pd.DataFrame:
    """A row for each plain feature, or for the latest day of a daily window that stands alone."""
    columns = feature_columns(watched.rows)
    columns = [name for name in columns if not LAG_COLUMN.fullmatch(name)] or columns[:1]
    rows, learned = watched.rows[columns], watched.learned[columns]
    drift = monitoring.drift(rows)
    ranges = pd.DataFrame({"latest": rows.iloc[-1], "lowest": learned.min(), "highest": learned.max()})
    return ranges.assign(
        drift=drift["shift"].abs(), limit=drift["limit"], side=np.where(drift["shift"] > 0, "high", "low")
    )


FEATURES = Suite(
    "latest_features",
    _features,
    [
        Check(
            "features_in_range",
            "The latest features lie within the range of the training rows.",
            lambda: ordered("lowest", "latest", or_equal=True) + ordered("latest", "highest", or_equal=True),
            "The model is extrapolating: trust this forecast less.",
            "warning",
            "{latest:.3g}, trained on {lowest:.3g} to {highest:.3g}",
        ),
        Check(
            "no_drift",
            "The last year's features look like the years before, with no drift.",
            lambda: ordered("drift", "limit", or_equal=True),
            "The test may no longer speak for today.",
            "warning",
            "unusually {side}",
        ),
    ],
)


def _live_record(watched: Watched) -> pd.DataFrame:
    """Both Brier scores, once there are enough live months to compare them."""
    live = watched.live
    judged = len(live) >= _FEWEST_LIVE_MONTHS
    briers = {name: brier(live["y"], live[name]) if judged else np.nan for name in ("probability", "base_rate")}
    return pd.DataFrame([{"months": len(live), **briers}])


LIVE_RECORD = Suite(
    "live_record",
    _live_record,
    [
        Check(
            "live_record_holds",
            "The live forecasts have a Brier score no worse than the base rate's.",
            lambda: ordered("probability", "base_rate", or_equal=True),
            "Consider a challenger.",
            "warning",
            "Over {months} live months the Brier score is {probability:.3f}, behind the base rate's {base_rate:.3f}",
        )
    ],
    whole_study=True,
)
