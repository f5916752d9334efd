"""Bringing records of an earlier format up to date. `_STEPS` has one function for each earlier format."""

import itertools
from collections.abc import Callable
from pathlib import Path

import sqlalchemy as sa

from ebbwatch.records import format_1, schema
from ebbwatch.records.connections import in_memory, insert_all, new_file
from ebbwatch.records.copies import continue_ids
from ebbwatch.redaction import without_secrets


def format_of(records: sa.Connection) -> int | None:
    """None for a database that holds no records."""
    has_schema = sa.inspect(records).has_table("schema")
    return records.scalar(sa.select(schema.schema.c.version)) if has_schema else None


def migrate(records: sa.Connection, backups: Path) -> None:
    """Back the records up, then take every step in one transaction. A kill leaves the old format or the new."""
    with _scratch_copy(records).connect() as scratch, new_file(backups / f"format-{format_of(records)}.db") as backup:
        _copy_as_found(scratch, backup)
    if records.dialect.name == "sqlite":
        # Neither old unused pages nor those that the steps free may keep a secret.
        records.exec_driver_sql("PRAGMA secure_delete = ON")
        records.exec_driver_sql("VACUUM")
    _take_steps(records)


def migrated_copy(records: sa.Connection) -> sa.Engine:
    """The records in today's format, in memory: for a reader, who may change nothing."""
    copy = _scratch_copy(records)
    with copy.connect() as connection:
        _take_steps(connection)
    return copy


def _take_steps(records: sa.Connection) -> None:
    # An update that changes nothing begins the transaction and takes the write lock, in both databases.
    records.execute(schema.schema.update().values(version=schema.schema.c.version))
    for version in range(format_of(records) or schema.VERSION, schema.VERSION):
        _STEPS[version](records)
    records.execute(schema.schema.update().values(version=schema.VERSION))
    records.commit()


def _scratch_copy(records: sa.Connection) -> sa.Engine:
    copy = in_memory()
    with copy.begin() as connection:
        _copy_as_found(records, connection)
        _remove_secrets(connection)
    return copy


def _tables_in(records: sa.Connection) -> sa.MetaData:
    """The tables as the database has them, whatever its format. A cluster's has Dagster's beside them."""
    found = sa.MetaData()
    found.reflect(records, only=lambda name, _: name in schema.metadata.tables)
    return found


def _copy_as_found(source: sa.Connection, target: sa.Connection) -> None:
    for table in _tables_in(source).sorted_tables:
        for column in table.columns:
            column.type, column.server_default = column.type.as_generic(), None
        table.create(target)
        insert_all(target, table, source.execute(table.select()))


def _remove_secrets(records: sa.Connection) -> None:
    """Format 1 kept the URLs in study files and in feature code whole."""
    openings, recipes = schema.openings, schema.recipes
    for number, text in records.execute(sa.select(openings.c.id, openings.c.text)).all():
        records.execute(openings.update().filter_by(id=number).values(text=without_secrets(text)))
    for number, code in records.execute(sa.select(recipes.c.id, recipes.c.code)).all():
        safe = {module: without_secrets(source, tell_apart=True) for module, source in code.items()}
        records.execute(recipes.update().filter_by(id=number).values(code=safe))


def _from_format_1(records: sa.Connection) -> None:
    """The tables are made anew, since the keys of some have changed."""
    _remove_secrets(records)
    earlier = _tables_in(records)
    stored = {
        name: [row._asdict() for row in records.execute(table.select())] for name, table in earlier.tables.items()
    }
    earlier.drop_all(records)
    schema.metadata.create_all(records)

    format_1.convert(stored)

    serials = itertools.count(1)
    for table in schema.tables_of_rows():
        if found := stored.get(table.name):
            records.execute(table.insert(), [row | {"serial": next(serials)} for row in found])
    records.execute(schema.schema.insert(), {"version": 1, "serial": next(serials) - 1})
    continue_ids(records)


_STEPS: dict[int, Callable[[sa.Connection], None]] = {1: _from_format_1}
