"""Opening the records: SQLite in the project folder, or the cluster's PostgreSQL."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import pandas as pd
import sqlalchemy as sa

from ebbwatch.errors import DataError
from ebbwatch.records import schema
from ebbwatch.workspace.project import Project

_WAIT_SECONDS = 120


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def add(records: sa.Connection, table: sa.Table, **values: Any) -> Any:
    """Add a row, stamped with the time, and return the first part of its key."""
    return records.execute(table.insert(), {"at": now(), **values}).inserted_primary_key[0]  # type: ignore[index]


def rows(records: sa.Connection, table: sa.Table, **equal: Any) -> list[sa.Row[Any]]:
    """The rows with these values, oldest first."""
    return list(records.execute(table.select().filter_by(**equal).order_by(*table.primary_key)))


@contextmanager
def reading(project: Project) -> Iterator[sa.Connection]:
    """The records as they stand. A project without any reads as empty, and gets no file."""
    with _connect(project, in_memory=not (project.cluster or project.records.exists())) as records:
        yield records


@contextmanager
def writing(project: Project) -> Iterator[sa.Connection]:
    """One transaction, with no other writer from its first read to its commit."""
    project.records.parent.mkdir(parents=True, exist_ok=True)
    with _connect(project, in_memory=False) as records:
        # An update that changes nothing takes the write lock in both databases.
        records.execute(schema.schema.update().values(version=schema.schema.c.version))
        yield records
        records.commit()


@contextmanager
def _connect(project: Project, *, in_memory: bool) -> Iterator[sa.Connection]:
    cluster = project.cluster
    local = sa.URL.create("sqlite", database=None if in_memory else str(project.records))
    place = "the database in cluster.toml" if cluster else project.records
    try:
        with _engine(sa.make_url(cluster.database_url) if cluster else local).connect() as records:
            if in_memory:
                schema.metadata.create_all(records)
            elif (version := _version(records) or _create(records, project, local)) > schema.VERSION:
                raise DataError(
                    f"{place} has format {version}, and this release reads up to {schema.VERSION}. Upgrade ebbwatch."
                )
            yield records
    except sa.exc.DBAPIError as error:
        raise DataError(
            f"The records in {place} cannot be used: {error.orig}. Nothing in them was changed. "
            "Free some space if the disk is full; restore a backup if they are damaged."
        ) from None


@lru_cache(maxsize=16)
def _engine(url: sa.URL) -> sa.Engine:
    return sa.create_engine(
        url,
        poolclass=sa.NullPool,
        connect_args={"timeout": _WAIT_SECONDS} if url.get_backend_name() == "sqlite" else {},
        json_serializer=lambda value: json.dumps(value, default=_from_frame, allow_nan=False),
        json_deserializer=lambda text: json.loads(text, object_hook=_to_frame),
    )


def _version(records: sa.Connection) -> int | None:
    return records.scalar(schema.schema.select()) if sa.inspect(records).has_table("schema") else None


def _create(records: sa.Connection, project: Project, local: sa.URL) -> int:
    """Make the tables. A cluster's database starts from the project's own records, so none is forgotten."""
    with project.lock("records"):
        if not _version(records):
            schema.metadata.create_all(records)
            if project.cluster and project.records.exists():
                _copy(local, records)
            else:
                records.execute(schema.schema.insert(), {"version": schema.VERSION})
            records.commit()
    return _version(records) or 0


def _copy(source: sa.URL, target: sa.Connection) -> None:
    with _engine(source).connect() as origin:
        for table in schema.metadata.sorted_tables:
            if stored := [row._asdict() for row in rows(origin, table)]:
                target.execute(table.insert(), stored)
                if "id" in table.c:
                    sequence = sa.func.pg_get_serial_sequence(table.name, "id")
                    target.execute(sa.select(sa.func.setval(sequence, stored[-1]["id"])))


def _from_frame(frame: pd.DataFrame) -> dict[str, Any]:
    def plain(column: pd.Series) -> list[Any]:
        values = column.dt.strftime("%Y-%m-%d") if column.dtype.kind == "M" else column
        return values.astype(object).where(column.notna(), None).tolist()

    return {"$frame": [[name, str(column.dtype), plain(column)] for name, column in frame.items()]}


def _to_frame(value: dict[str, Any]) -> Any:
    if "$frame" not in value:
        return value
    return pd.DataFrame({name: pd.array(values, dtype) for name, dtype, values in value["$frame"]}, copy=False)
