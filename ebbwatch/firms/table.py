"""The stages from statements and prices to each year's features and abnormal returns."""

from dataclasses import dataclass, replace

import pandas as pd

from ebbwatch.evaluation.stages import WHOLE, Features, Fingerprint, Labels
from ebbwatch.firms import panels, targets
from ebbwatch.firms.interim import with_months_covered
from ebbwatch.firms.price_file import Closes
from ebbwatch.firms.settings import Prices, StatementSettings
from ebbwatch.firms.statement_file import Statements
from ebbwatch.firms.statements import SOURCES, Formation, audit, feature_coverage, make_features, years_of
from ebbwatch.reading.data_file import DataFile
from ebbwatch.stages import Span, Stage

PriceFile = DataFile[Prices, Closes]


@Stage
def statements(data: DataFile[StatementSettings, Statements], span: Span) -> Statements:
    """The items that the features need, with each version of each statement up to the sample's end."""
    read = with_months_covered(data.contents, data.settings)
    return replace(read, rows=read.rows[read.rows[SOURCES].max(axis=1) <= span.last].reset_index(drop=True))


@dataclass(frozen=True)
class MonthlyPrices:
    """A row for each firm and month, as `panels.month_ends` describes, and `notes` on how they were read."""

    rows: pd.DataFrame
    notes: list[str]


def prices_in(price_file: PriceFile, span: Span) -> pd.DataFrame:
    """The file's rows from the start of the span's first month to its end."""
    rows = price_file.contents.rows
    return rows[rows["date"].between(span.first.replace(day=1) if span.start else span.first, span.last)]


@Stage
def prices(price_file: PriceFile, span: Span) -> MonthlyPrices:
    """Each firm's last price in each complete month, and whether it was trading then."""
    reaches = min(price_file.contents.rows["date"].max(), span.last)
    monthly = panels.month_ends(prices_in(price_file, span), reaches, price_file.settings.calendar)
    return MonthlyPrices(monthly, price_file.contents.notes)


@dataclass(frozen=True, kw_only=True)
class FirmFeatures(Features):
    """With the dates of the statement behind each row, as `sources`, and a row of the `audit` for each year.

    `coverage` has, for each year from the first in the sample, the share of its firms that report each feature.
    """

    sources: pd.DataFrame
    coverage: pd.DataFrame
    audit: pd.DataFrame


@Stage
def features(statements: Statements, prices: MonthlyPrices, formation: Formation) -> FirmFeatures:
    """Each year's trading firms and their ratios, audited by building the year again from files cut at its day."""
    items = panels.coded_like(statements.rows, prices.rows)
    years = years_of(items, prices.rows, formation)
    rows = make_features(years, formation.features)
    coverage = feature_coverage(years).loc[rows["decided"].min() :]
    found = audit(rows, items, prices.rows, formation)
    return FirmFeatures(rows=rows.drop(columns=SOURCES), sources=rows[SOURCES], coverage=coverage, audit=found)


@dataclass(frozen=True, kw_only=True)
class FirmLabels(Labels):
    """The rows have the days on which each firm was `bought` and `sold` too. `coverage` counts each year's firms."""

    coverage: pd.DataFrame


@Stage
def labels(features: FirmFeatures, prices: MonthlyPrices) -> FirmLabels:
    """Each firm's return over the next twelve months, less the mean of that year's firms."""
    rows = targets.make_labels(features.rows, prices.rows)
    panel = Fingerprint(panels.median_returns(prices.rows), tuple(sorted(prices.rows["firm"].unique())))
    return FirmLabels(rows=rows, fingerprints={WHOLE: panel}, coverage=targets.coverage(rows, prices.rows))


STAGES = (statements, prices, features, labels)
