"""The last few states of the records, each an SQLite file that can take their place.

Rows are only ever added, so the oldest copy becomes the newest by taking in the rows that it lacks. The cost
does not grow with the records, and damage to an old row never reaches a copy.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ebbwatch.records import schema
from ebbwatch.records.connections import as_text, attached, insert_all, new_file

_KEPT = 3


def copies_in(folder: Path) -> dict[int, Path]:
    """The copies by the serial of their last row, oldest first."""
    serials = {path: path.stem.removeprefix("records-") for path in folder.glob("records-*.db")}
    return dict(sorted((int(serial), path) for path, serial in serials.items() if serial.isdecimal()))


def keep_copy(records: sa.Connection, folder: Path) -> None:
    """Copy the records as they stand, and drop all but the last few copies."""
    newest = folder / f"records-{records.scalar(sa.select(schema.schema.c.serial)):07d}.db"
    older = copies_in(folder)
    oldest = min(older, default=0)
    if len(older) >= _KEPT and _brought_up_to_date(older[oldest], oldest, records):
        older[oldest].replace(newest)
    else:
        with new_file(newest) as copy:
            copy_whole(records, copy)
    for old in list(copies_in(folder).values())[:-_KEPT]:
        old.unlink()


def copy_whole(source: sa.Connection, target: sa.Connection) -> None:
    """Fill an empty database."""
    schema.metadata.create_all(target)
    _copy_rows(source, target, after=0)
    continue_ids(target)


def continue_ids(records: sa.Connection) -> None:
    """After rows were inserted with their ids, have PostgreSQL go on from the highest, as SQLite does unasked."""
    for table in schema.tables_of_rows() if records.dialect.name == "postgresql" else ():
        if "id" in table.c:
            sequence = sa.func.pg_get_serial_sequence(table.name, "id")
            records.execute(sa.select(sa.func.setval(sequence, sa.func.max(table.c.id))))


def _brought_up_to_date(file: Path, serial: int, records: sa.Connection) -> bool:
    """False for a copy that is damaged, of an earlier format, or not at the `serial` in its name."""
    try:
        with attached(file) as copy:
            if copy.execute(schema.schema.select()).one() != (schema.VERSION, serial):
                return False
            _copy_rows(records, copy, after=serial)
    except sa.exc.SQLAlchemyError:
        return False
    return True


def _copy_rows(source: sa.Connection, target: sa.Connection, *, after: int) -> None:
    target.execute(schema.schema.delete())
    insert_all(target, schema.schema, source.execute(schema.schema.select()))
    for table, last in schema.last_serials(source).items():
        if last > after:
            _copy_table(source, target, table, after=after)


def _copy_table(source: sa.Connection, target: sa.Connection, table: sa.Table, *, after: int) -> None:
    later_rows, untyped, in_json = _with_json_as_text(table)
    found = source.execute(later_rows, {"after": after}).all()
    for text in filter(None, (getattr(row, name) for row in found for name in in_json)):
        json.loads(text)  # A damaged row raises an error here.
    insert_all(target, untyped, found)


@cache
def _with_json_as_text(table: sa.Table) -> tuple[sa.Select[Any], sa.TableClause, list[str]]:
    """The query for a table's later rows, the table that takes them as they come, and its JSON columns.

    Turning JSON into frames and back would cost more than all the rest.
    """
    in_json = [column.name for column in table.c if isinstance(column.type, sa.JSON)]
    selected = [as_text(column) if column.name in in_json else column for column in table.c]
    later_rows = sa.select(*selected).where(table.c.serial > sa.bindparam("after"))
    return later_rows, sa.table(table.name, *map(sa.column, table.c.keys())), in_json
