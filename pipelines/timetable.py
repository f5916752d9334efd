"""When a study is refreshed. The schedules are made from this, so the UI reloads when it changes."""

from dataclasses import dataclass

import pandas as pd

from ebbwatch import clock
from ebbwatch.calendars import LAST_CLOSE, closing_time, covers, sessions, time_zone
from ebbwatch.errors import EbbwatchError
from ebbwatch.reading.source import DataSettings
from ebbwatch.workspace.kinds import load_study
from ebbwatch.workspace.project import Project

# Vendors need a while to publish a session's bar.
_AFTER_THE_CLOSE = pd.Timedelta(minutes=90)
_QUARTER, _WEEKDAYS = pd.Timedelta(days=91), (0, 1, 2, 3, 4)


@dataclass(frozen=True)
class Closing:
    """A time of day in a `zone`, by which all of a study's sources have the session's bar. Monday is weekday 0."""

    zone: str
    hour: int
    minute: int
    weekdays: tuple[int, ...]

    @property
    def cron(self) -> str:
        return f"{self.minute} {self.hour} * * {','.join(str((day + 1) % 7) for day in self.weekdays)}"


@dataclass(frozen=True)
class Timetable:
    """The `zone` whose months a study keeps, and the `calendars` of the files that it downloads."""

    zone: str = "UTC"
    calendars: frozenset[str | None] = frozenset()

    def closing(self) -> Closing | None:
        """After the last of the exchanges to close: a refresh downloads every source, and so runs once a day."""
        if not self.calendars:
            return None
        last = max((_usual_close(calendar) for calendar in self.calendars), key=_since_midnight_utc)
        ready = min(last + _AFTER_THE_CLOSE, last.replace(hour=23, minute=59))
        weekdays = {day for calendar in self.calendars for day in _weekdays(calendar)}
        return Closing(str(ready.tz), ready.hour, ready.minute, tuple(sorted(weekdays)))

    def has_session(self, day: pd.Timestamp) -> bool:
        """Where no calendar knows the day, there may be one."""
        return any(
            not calendar or not covers(calendar, pd.DatetimeIndex([day])).all() or len(sessions(calendar, day, day))
            for calendar in self.calendars
        )


def timetable_of(project: Project, name: str) -> Timetable:
    """A study whose file is wrong is tried by the clock of UTC, and that run shows the fault."""
    try:
        settings = load_study(project, name).settings
        bars = [file for file in settings.files.values() if isinstance(file, DataSettings)]
        calendars = frozenset(file.calendar for file in bars if file.url or file.provider)
        for calendar in calendars:
            time_zone(calendar)  # This refuses a calendar that does not exist.
        return Timetable(time_zone(settings.calendar), calendars)
    except (EbbwatchError, OSError):
        return Timetable()


def _recent_sessions(calendar: str | None) -> pd.DatetimeIndex:
    today = clock.today(calendar)
    return sessions(calendar, today - _QUARTER, today) if calendar else pd.DatetimeIndex([])


def _weekdays(calendar: str | None) -> tuple[int, ...]:
    return tuple(map(int, _recent_sessions(calendar).day_of_week.unique())) or _WEEKDAYS


def _usual_close(calendar: str | None) -> pd.Timestamp:
    """The latest of its recent closes by the time of day, since some are half days."""
    today = clock.today(calendar)
    if not calendar:
        return today.tz_localize("UTC") + LAST_CLOSE
    closes = [closing_time(day, calendar) for day in (*_recent_sessions(calendar), today)]
    return max(closes, key=lambda close: (close.time(), close))


def _since_midnight_utc(close: pd.Timestamp) -> pd.Timedelta:
    return close - pd.Timestamp(close.date(), tz="UTC")
