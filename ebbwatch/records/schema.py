"""The tables of the records. Rows are added and never changed. Months are YYYY-MM, times ISO 8601 in UTC.

A change to a table, or to the JSON inside one, needs a new `VERSION` and a migration.
"""

from typing import Any

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Integer, MetaData, Table, Text

VERSION = 1
metadata = MetaData()


def _log(name: str, *columns: Column[Any]) -> Table:
    return Table(name, metadata, Column("id", Integer, primary_key=True), *columns, Column("at", Text))


def _claim() -> list[Column[Any]]:
    return [
        Column("study", Text),
        Column("recipe", ForeignKey("recipes.id")),
        Column("series", ForeignKey("series.id")),
        Column("outcome", Text),
        Column("first", Text),
        Column("last", Text),
    ]


def _of_opening(name: str, *columns: Column[Any]) -> Table:
    opening: Column[int] = Column("opening", ForeignKey("openings.id"), primary_key=True)
    return Table(name, metadata, opening, *columns, Column("at", Text))


schema = Table("schema", metadata, Column("version", Integer, primary_key=True))

series = _log("series")
returns = _log("returns", Column("series", ForeignKey("series.id")), Column("by_month", JSON))
recipes = _log("recipes", Column("tag", Text), Column("settings", JSON), Column("code", JSON))

# `use` is development, test or live for spent months, and sealed for a test that is being kept.
ledger = _log("ledger", *_claim(), Column("use", Text), Column("reason", Text))

openings = _log(
    "openings",
    *_claim(),
    Column("text", Text),
    Column("data_hash", Text),
    Column("split", JSON),
    Column("validation", JSON),
    Column("reuse", JSON),
    Column("disclosures", JSON),
)
results = _of_opening("results", Column("scores", JSON), Column("predictions", JSON))

forecasts = _of_opening(
    "forecasts",
    Column("month", Text, primary_key=True),
    Column("live", Boolean),
    Column("data_hash", Text),
    Column("predictions", JSON),
    Column("shares", JSON),
)
outcomes = _of_opening("outcomes", Column("month", Text, primary_key=True), Column("labels", JSON))
closes = _log("closes", Column("opening", ForeignKey("openings.id")), Column("closes", JSON))

messages = _log("messages", Column("key", Text, unique=True), Column("body", JSON))
deliveries = _log("deliveries", Column("message", ForeignKey("messages.id"), unique=True))
