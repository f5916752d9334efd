"""Connections to a database of records. Its JSON columns may hold frames and bytes."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from ebbwatch.files import replacing

_WAIT_SECONDS = 120


def url_of(file: Path) -> sa.URL:
    return sa.URL.create("sqlite", database=str(file))


def connect(url: sa.URL) -> sa.Connection:
    return _engine(url).connect()


@contextmanager
def attached(file: Path) -> Iterator[sa.Connection]:
    """A transaction on a file that is opened only once, and so is not worth an engine and compiled SQL of its own.

    It is attached to a new, empty database, so SQLite looks for every table in the file.
    """
    with _engine(sa.URL.create("sqlite")).begin() as connection:
        connection.exec_driver_sql("ATTACH ? AS file", (str(file),))
        yield connection


def in_memory() -> sa.Engine:
    """A new, empty database that lasts as long as the engine does."""
    return _new_engine(sa.URL.create("sqlite"), sa.StaticPool)


@contextmanager
def new_file(file: Path) -> Iterator[sa.Connection]:
    """An empty database, which becomes `file` only if the block ends well."""
    with replacing(file) as draft, _new_engine(url_of(draft), sa.NullPool).begin() as connection:
        # Without this, the driver would commit each table by itself.
        connection.exec_driver_sql("BEGIN")
        yield connection


def add(records: sa.Connection, table: sa.Table, **values: Any) -> Any:
    """Add a row in a transaction of the records, and return the first part of its key."""
    records.info["serial"] += 1
    stamp = {"at": datetime.now(UTC).isoformat(timespec="seconds"), "serial": records.info["serial"]}
    return records.execute(table.insert(), stamp | values).inserted_primary_key[0]  # type: ignore[index]


def rows(records: sa.Connection, table: sa.Table, **equal: Any) -> list[sa.Row[Any]]:
    """The rows with these values, none of which may be null, oldest first."""
    return list(records.execute(_select(table, *equal), equal))


@cache
def _select(table: sa.Table, *columns: str) -> sa.Select[Any]:
    return table.select().filter_by(**{name: sa.bindparam(name) for name in columns}).order_by(*table.primary_key)


def as_text(column: sa.Column[Any]) -> sa.Label[str]:
    """A JSON column as it is stored."""
    return sa.cast(column, sa.Text).label(column.name)


def insert_all(target: sa.Connection, table: sa.TableClause, found: Iterable[sa.Row[Any]]) -> None:
    if values := [row._asdict() for row in found]:
        target.execute(table.insert(), values)


@lru_cache(maxsize=16)
def _engine(url: sa.URL) -> sa.Engine:
    return _new_engine(url, sa.NullPool)


def _new_engine(url: sa.URL, pool: type[sa.Pool]) -> sa.Engine:
    sqlite = {"timeout": _WAIT_SECONDS, "check_same_thread": False}
    return sa.create_engine(
        url,
        poolclass=pool,
        connect_args=sqlite if url.get_backend_name() == "sqlite" else {},
        json_serializer=lambda value: json.dumps(value, default=_encode, allow_nan=False),
        json_deserializer=lambda text: json.loads(text, object_hook=_decode),
    )


def _encode(value: Any) -> dict[str, Any]:
    if isinstance(value, bytes):
        return {"$bytes": b64encode(value).decode()}
    if is_dataclass(value):
        return vars(value)
    return {"$frame": [[name, str(column.dtype), _cells(column)] for name, column in value.items()]}


def _cells(column: pd.Series) -> list[Any]:
    values = column.dt.tz_localize(None).to_numpy("datetime64[D]").astype(str) if column.dtype.kind == "M" else column
    return [
        None if blank else cell for cell, blank in zip(values.tolist(), pd.isna(column.array).tolist(), strict=True)
    ]


def _decode(value: dict[str, Any]) -> Any:
    return _frame(value["$frame"]) if "$frame" in value else _decode_bytes(value)


def _decode_bytes(value: dict[str, Any]) -> Any:
    return b64decode(value["$bytes"]) if "$bytes" in value else value


def _frame(columns: Iterable[Sequence[Any]]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.array(cells, dtype) for name, dtype, cells in columns}, copy=False)


class StoredFrame:
    """A frame as the records have it. Many small ones are far quicker to build as one than each by itself."""

    def __init__(self, text: str) -> None:
        columns = json.loads(text, object_hook=_decode_bytes)["$frame"]
        self.dtypes = tuple((name, dtype) for name, dtype, _ in columns)
        self.cells = [cells for _, _, cells in columns]

    def __len__(self) -> int:
        return len(self.cells[0])


def stack(frames: Sequence[StoredFrame]) -> pd.DataFrame:
    """Frames with the same `dtypes`, one below the other. The column `number` says which each row is from."""
    columns = [
        (name, dtype, [cell for frame in frames for cell in frame.cells[position]])
        for position, (name, dtype) in enumerate(frames[0].dtypes)
    ]
    return _frame(columns).assign(number=np.repeat(range(len(frames)), list(map(len, frames))))
