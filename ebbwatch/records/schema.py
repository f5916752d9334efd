"""The tables of the records. Rows are added and never changed. Months are YYYY-MM, times ISO 8601 in UTC.

Every row has a `serial`, counted over all the tables, by which a copy knows what it lacks.
A change to a table, or to the JSON inside one, needs a step in `migrations`. On a cluster the tables lie beside
Dagster's, so they cannot have the same names.
"""

from functools import cache
from typing import Any

from sqlalchemy import JSON, Boolean, Column, Connection, ForeignKey, Integer, MetaData, Table, Text, func, select

VERSION = 2
metadata = MetaData()


def _table(name: str, *columns: Column[Any]) -> Table:
    return Table(name, metadata, *columns, Column("at", Text), Column("serial", Integer, index=True))


def _log(name: str, *columns: Column[Any]) -> Table:
    return _table(name, Column("id", Integer, primary_key=True), *columns)


def _of_opening(name: str, *columns: Column[Any]) -> Table:
    return _table(name, Column("opening", ForeignKey("openings.id"), primary_key=True), *columns)


def _claim() -> list[Column[Any]]:
    """Which study and recipe, and the first and last month."""
    return [
        Column("study", Text),
        Column("recipe", ForeignKey("recipes.id")),
        Column("first", Text),
        Column("last", Text),
    ]


# One row: the format, and the last serial that was given out.
schema = Table("schema", metadata, Column("version", Integer, primary_key=True), Column("serial", Integer))

series = _log("series")
returns = _log("returns", Column("series", ForeignKey("series.id")), Column("by_month", JSON), Column("firms", JSON))
# Format 1 could miss modules that a feature reaches, so the code of its recipes is `partial`; and it kept no
# `inputs`, the values of the other series.
recipes = _log(
    "recipes",
    Column("tag", Text),
    Column("settings", JSON),
    Column("code", JSON),
    Column("partial", Boolean),
    Column("inputs", JSON),
)

# An `entry` has a row for each market and kind of label. `use` is development, test or live for spent months, and
# sealed for a test that is being kept. `example` marks what an unedited bundled example did.
ledger = _log(
    "ledger",
    *_claim(),
    Column("entry", Integer),
    Column("market", Text, server_default=""),
    Column("series", ForeignKey("series.id"), index=True),
    Column("outcome", Text),
    Column("use", Text),
    Column("reason", Text),
    Column("example", Boolean),
)
retirements = _log("retirements", Column("study", Text), Column("retired", Boolean))

attempts = _log(
    "attempts",
    *_claim(),
    Column("series", JSON),
    Column("outcomes", JSON),
    Column("example", Boolean),
    Column("candidates", Integer),
    Column("text", Text),
    Column("scores", JSON),
)

# `markets` gives each market's series, and `opened_with` pairs of a study and a recipe.
openings = _log(
    "openings",
    *_claim(),
    Column("text", Text),
    Column("data_hash", Text),
    Column("split", JSON),
    Column("validation", JSON),
    Column("reuse", JSON),
    Column("disclosures", JSON),
    Column("versions", JSON),
    Column("markets", JSON),
    Column("opened_with", JSON),
    Column("attempts", JSON),
)
results = _of_opening("results", Column("scores", JSON), Column("predictions", JSON))

models = _of_opening(
    "models",
    Column("role", Text, primary_key=True),
    Column("block", Text, primary_key=True),
    Column("refit", JSON),
)
snapshots = _log("model_snapshots", Column("opening", ForeignKey("openings.id")), Column("snapshot", JSON))


def _by_month(name: str, *columns: Column[Any]) -> Table:
    """`market` is empty unless the study forecasts its markets apart."""
    market = Column("market", Text, primary_key=True, server_default="")
    return _of_opening(name, Column("month", Text, primary_key=True), market, *columns)


forecasts = _by_month(
    "forecasts",
    Column("live", Boolean),
    Column("data_hash", Text),
    Column("predictions", JSON),
    Column("contributions", JSON),
    Column("notes", JSON),
    Column("accepted", Text),
)
outcomes = _by_month("outcomes", Column("labels", JSON))
closes = _log(
    "closes",
    Column("opening", ForeignKey("openings.id")),
    Column("market", Text, server_default=""),
    Column("closes", JSON),
)

# `receivers` has the keys of those that were set when it was queued, and `covers` those of the occasions it tells of.
messages = _log(
    "messages",
    Column("key", Text, unique=True),
    Column("body", JSON),
    Column("receivers", JSON),
    Column("covers", JSON),
)
WEBHOOK = "webhook"
"""The key of the receiver in EBBWATCH_WEBHOOK_URL, whatever its address."""
# `result` is delivered or given up, which end the matter for that receiver; or refused or busy.
deliveries = _log(
    "deliveries",
    Column("message", ForeignKey("messages.id")),
    Column("receiver", Text),
    Column("result", Text),
    Column("cause", Text),
    Column("not_before", Text),
)
# A row each time that a market's reading goes into alert, or out of it.
crossings = _log(
    "crossings", Column("opening", ForeignKey("openings.id")), Column("market", Text), Column("alert", Boolean)
)


@cache
def tables_of_rows() -> list[Table]:
    """Every table but `schema`, each after those that it refers to."""
    return [table for table in metadata.sorted_tables if table is not schema]


_LAST_SERIALS = select(*(select(func.max(table.c.serial)).scalar_subquery() for table in tables_of_rows()))


def last_serials(records: Connection) -> dict[Table, int]:
    """The serial of each table's newest row, or 0, in the order of `tables_of_rows`."""
    serials = records.execute(_LAST_SERIALS).one()
    return {table: serial or 0 for table, serial in zip(tables_of_rows(), serials, strict=True)}
