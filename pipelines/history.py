"""Dagster's history in SQLite, made quick enough for runs of a second or two.

This builds on private parts of Dagster. `python -m benchmarks.event_log` measures what that saves.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable
from dagster._core.storage.runs import SqliteRunStorage

_WAIT_SECONDS = 30


class EventLog(ConsolidatedSqliteEventLogStorage):
    """Every run's events in one file, through one engine. Dagster builds one, and compiles its SQL, for each event."""

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engine = _new_engine(sa.URL.create("sqlite", database=str(Path(base_dir) / "event_log.db")))
        # The UI follows a run by polling, since the file itself does not change while connections are open.
        self._watcher = SqlPollingEventWatcher(self)
        super().__init__(base_dir, inst_data)
        self.has_table = cache(super().has_table)  # type: ignore[method-assign]

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def delete_events_for_run(self, conn: sa.Connection, run_id: str) -> None:
        """Dagster leaves the run's check results, which are most of its size."""
        super().delete_events_for_run(conn, run_id)
        conn.execute(AssetCheckExecutionsTable.delete().filter_by(run_id=run_id))

    def watch(self, run_id: str, cursor: str | None, callback: Callable[..., None]) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Callable[..., None]) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._watcher.close()
        self._engine.dispose()


class RunLog(SqliteRunStorage):
    """Dagster's own file of runs, likewise through one engine."""

    def __init__(self, conn_string: str, inst_data: Any = None) -> None:
        self._engine = _new_engine(sa.make_url(conn_string))
        super().__init__(conn_string, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls.from_local(inst_data=inst_data, **config_value)

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def dispose(self) -> None:
        self._engine.dispose()


def _new_engine(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(url, max_overflow=-1, connect_args={"timeout": _WAIT_SECONDS})
    # A power cut can cost the history its last events. No result is kept here.
    sa.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = NORMAL"))
    return engine
