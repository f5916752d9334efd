"""Today, where a study's exchange is."""

from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import pandas as pd

from ebbwatch.calendars import time_zone
from ebbwatch.evaluation.study import Study

LAST_LIVE_DAY = 10


def zone_of(study: Study[Any]) -> str:
    return time_zone(study.settings.calendar)


def today(study: Study[Any]) -> pd.Timestamp:
    return pd.Timestamp(datetime.now(ZoneInfo(zone_of(study))).date())


def this_month() -> str:
    return f"{datetime.now(UTC):%Y-%m}"


def is_live(month: str, day: pd.Timestamp) -> bool:
    """Whether a forecast about `month`, issued on `day`, was early enough to count."""
    return day <= pd.Period(month).start_time.replace(day=LAST_LIVE_DAY)
