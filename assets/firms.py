"""A firm study's pipeline."""

from assets.metadata import of_rows, overview, table
from assets.pipeline import pipeline
from data_checks.firms import SUITES
from ebbwatch.firms.study import FirmStudy
from ebbwatch.splits import without_features

ASSETS = pipeline(
    FirmStudy.graph,
    SUITES,
    shown={
        "statements": lambda step, statements: overview(statements.rows, "period_end"),
        "prices": lambda step, prices: overview(prices.rows, "month"),
        "features": lambda step, features: {
            "coverage": table(features.coverage.round(2).reset_index()),
            **of_rows(features.rows),
        },
        "labels": lambda step, labels: {"coverage": table(labels.coverage), **of_rows(without_features(labels.rows))},
    },
)
