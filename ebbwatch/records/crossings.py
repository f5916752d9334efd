"""When each market's reading went into alert, and out of it. Readings themselves enter no record."""

from collections import defaultdict

from ebbwatch.records import schema
from ebbwatch.records.connections import add, rows
from ebbwatch.records.database import Records


def crossings_of(records: Records, opening: int) -> dict[str, list[bool]]:
    """By market, whether each crossing was into alert, oldest first. A market starts out of alert."""
    with records.connection() as connection:
        found = rows(connection, schema.crossings, opening=opening)
    by_market = defaultdict(list)
    for row in found:
        by_market[row.market].append(row.alert)
    return by_market


def note_crossings(records: Records, opening: int, alerts: dict[str, bool]) -> None:
    with records.transaction() as connection:
        for market, alert in alerts.items():
            add(connection, schema.crossings, opening=opening, market=market, alert=alert)
