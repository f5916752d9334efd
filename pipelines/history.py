"""Dagster's history in SQLite, made quick enough for runs of a second or two.

This builds on private parts of Dagster. `python -m benchmarks.private_apis` measures what that saves.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Self

import dagster as dg
import sqlalchemy as sa
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable, SqlEventLogStorageTable
from dagster._core.storage.runs import SqliteRunStorage

_WAIT_SECONDS = 30

_ADD_EVENT, _PLAN_CHECK = SqlEventLogStorageTable.insert(), AssetCheckExecutionsTable.insert()
_END_CHECK = AssetCheckExecutionsTable.update().filter_by(
    asset_key=sa.bindparam("asset"), check_name=sa.bindparam("check"), run_id=sa.bindparam("run"), partition=None
)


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

    def store_event(self, event: dg.EventLogEntry) -> None:
        """Most events are about checks. Dagster builds each one's SQL anew, and serialises and commits it twice.

        This knows nothing of partitions, which no asset here has.
        """
        if event.dagster_event and event.dagster_event.asset_key:
            super().store_event(event)
            return
        row, unplanned = self._event_to_row(event), False
        with self._connect() as connection:
            number = connection.execute(_ADD_EVENT, row).lastrowid
            stored = {
                "evaluation_event": row["event"],
                "evaluation_event_timestamp": row["timestamp"],
                "evaluation_event_storage_id": number,
            }
            if event.dagster_event_type is dg.DagsterEventType.ASSET_CHECK_EVALUATION_PLANNED:
                _plan_check(connection, event, stored)
            elif event.dagster_event_type is dg.DagsterEventType.ASSET_CHECK_EVALUATION:
                unplanned = not (event.run_id and _end_check(connection, event, stored))
        if unplanned:
            self.store_asset_check_event(event, number)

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


def _plan_check(connection: sa.Connection, event: dg.EventLogEntry, stored: dict[str, object]) -> None:
    check = event.get_dagster_event().asset_check_planned_data
    names = {"asset_key": check.asset_key.to_string(), "check_name": check.check_name, "run_id": event.run_id}
    connection.execute(_PLAN_CHECK, stored | names | {"execution_status": "PLANNED"})


def _end_check(connection: sa.Connection, event: dg.EventLogEntry, stored: dict[str, object]) -> bool:
    """Put a result in the row that its run has planned, and say whether there was exactly one."""
    check = event.get_dagster_event().asset_check_evaluation_data
    names = {"asset": check.asset_key.to_string(), "check": check.check_name, "run": event.run_id}
    target = check.target_materialization_data
    result = {
        "execution_status": "SUCCEEDED" if check.passed else "FAILED",
        "materialization_event_storage_id": target and target.storage_id,
    }
    return connection.execute(_END_CHECK, stored | names | result).rowcount == 1


def _new_engine(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(url, max_overflow=-1, connect_args={"timeout": _WAIT_SECONDS})
    # A power cut can cost the history its last events. No result is kept here.
    sa.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = NORMAL"))
    return engine
