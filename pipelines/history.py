"""Dagster's SQLite event log, made quick enough for runs of a few seconds.

This builds on private parts of Dagster. `python -m benchmarks.event_log` measures what that saves.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, Self

import sqlalchemy as sa
from dagster._core.storage.event_log import SqliteEventLogStorage

_WAIT_SECONDS = 30


class EventLog(SqliteEventLogStorage):
    """The same files, with one engine for each. Dagster builds one, and compiles its SQL, for every event."""

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engine = lru_cache(maxsize=8)(_new_engine)
        super().__init__(base_dir, inst_data)
        self.has_table = cache(super().has_table)  # type: ignore[method-assign]

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sa.Connection]:
        if shard not in self._initialized_dbs:
            with super()._connect(shard):
                pass
        with self._db_lock, self._engine(self.conn_string_for_shard(shard), shard == "index").begin() as connection:
            yield connection


def _new_engine(url: str, stays_open: bool) -> sa.Engine:
    # The UI follows a run by watching its file, which SQLite updates only as the last connection closes.
    pool = sa.QueuePool if stays_open else sa.NullPool
    engine = sa.create_engine(url, poolclass=pool, connect_args={"timeout": _WAIT_SECONDS})
    # A power cut can cost one run its log, and the index its last events. No result is kept here.
    pragma = f"PRAGMA synchronous = {'NORMAL' if stays_open else 'OFF'}"
    sa.event.listen(engine, "connect", lambda connection, _: connection.execute(pragma))
    return engine
