"""The time, and the date where an exchange is."""

from datetime import UTC, datetime

import pandas as pd

from ebbwatch.calendars import time_zone

# No exchange is further east.
_EARLIEST_ZONE = "Pacific/Auckland"


def now() -> pd.Timestamp:
    return pd.Timestamp(datetime.now(UTC))


def today(calendar: str | None) -> pd.Timestamp:
    """The date at the exchange, or in UTC where there is no calendar."""
    return _date_in(time_zone(calendar))


def latest_possible_day(calendar: str | None) -> pd.Timestamp:
    """The last day on which a bar can be dated. Without a calendar, the exchange could be anywhere."""
    return _date_in(time_zone(calendar) if calendar else _EARLIEST_ZONE)


def _date_in(zone: str) -> pd.Timestamp:
    return pd.Timestamp(now().tz_convert(zone).date())
