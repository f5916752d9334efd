"""Retired studies. They are no longer refreshed, and keep no test sealed; their records and their counts stay."""

import sqlalchemy as sa

from ebbwatch.records import schema
from ebbwatch.records.connections import add, rows
from ebbwatch.records.database import Records


def retired_studies(records: sa.Connection) -> set[str]:
    latest = {row.study: row.retired for row in rows(records, schema.retirements)}
    return {study for study, retired in latest.items() if retired}


def is_retired(records: Records, study: str) -> bool:
    with records.connection() as connection:
        return study in retired_studies(connection)


def has_run(records: Records, study: str) -> bool:
    with records.connection() as connection:
        return bool(rows(connection, schema.ledger, study=study))


def retire(records: Records, study: str, *, undo: bool = False) -> None:
    with records.transaction() as connection:
        if (study in retired_studies(connection)) == undo:
            add(connection, schema.retirements, study=study, retired=not undo)
