"""A firm study's own stages: from statements and prices to each year's features and abnormal returns."""

import pandas as pd

from assets.metadata import overview, table
from assets.stage import stage
from assets.step import Step
from data_checks.firms import FEATURES, LABELS, PRICES, STATEMENTS, SURVIVORS
from ebbwatch.firms import panels, targets
from ebbwatch.firms.settings import FirmStudy
from ebbwatch.firms.statements import SOURCES, audit, make_features
from ebbwatch.splits import KEYS, one_table
from ebbwatch.workspace.store import Product

FirmStep = Step[FirmStudy]


@stage(suites=[STATEMENTS], after=["study"], show=lambda step, own: overview(own["statements"], "period_end"))
def statements(step: FirmStep) -> Product:
    """The items that the features need, with each version of each statement up to the sample's end."""
    return {"statements": _statements(step, pd.Timestamp(step.settings.sample.end))}


@stage(suites=[PRICES], after=["study"], show=lambda step, own: overview(own["monthly"], "month"))
def prices(step: FirmStep) -> Product:
    """Each firm's last price in each complete month, and whether it was trading then."""
    return {"monthly": _prices(step, pd.Timestamp(step.settings.sample.end))}


@stage(suites=[FEATURES], show=lambda step, own: overview(own["features"], "decided"))
def features(step: FirmStep) -> Product:
    """Each year's trading firms and their ratios, audited by building the year again from files cut at its day."""
    return {"features": _features(step, step.load("statements")["statements"], step.load("prices")["monthly"])}


def _show_labels(step: FirmStep, own: Product) -> Product:
    return {"coverage": table(own["coverage"]), **overview(own["labels"], "decided", hidden=("y",))}


@stage(suites=[LABELS, SURVIVORS], show=_show_labels)
def labels(step: FirmStep) -> Product:
    """Each firm's return over the next twelve months, less the mean of that year's firms."""
    monthly = step.load("prices")["monthly"]
    return {**_labels(step, step.load("features")["features"], monthly), "returns": panels.median_returns(monthly)}


@stage(
    suites=[*statements.suites, *prices.suites, *features.suites, *labels.suites],
    show=lambda step, latest: overview(latest["table"], "decided", hidden=("y",)),
)
def latest_rows(step: FirmStep) -> Product:
    """The same four stages, with the same checks, carried past the sample to the end of the files."""
    monthly = _prices(step, pd.Timestamp.max)
    rows = _features(step, _statements(step, pd.Timestamp.max), monthly)
    return {"table": one_table(rows, _labels(step, rows, monthly)["labels"])}


def _statements(step: FirmStep, end: pd.Timestamp) -> pd.DataFrame:
    data = step.settings.data
    rows = panels.read_statements(step.study.path_of(data), data, step.settings.items)
    rows = rows[rows[SOURCES].max(axis=1) <= end].reset_index(drop=True)
    step.check(STATEMENTS, rows)
    return rows


def _prices(step: FirmStep, end: pd.Timestamp) -> pd.DataFrame:
    settings = step.settings
    rows = panels.read_prices(step.study.path_of(settings.prices), settings.prices)
    start = pd.Timestamp(settings.sample.start.replace(day=1) if settings.sample.start else pd.Timestamp.min)
    used = rows[rows["date"].between(start, end)]
    step.check(PRICES, used)
    return panels.month_ends(used, min(rows["date"].max(), end), settings.calendar)


def _features(step: FirmStep, items: pd.DataFrame, monthly: pd.DataFrame) -> pd.DataFrame:
    items = panels.coded_like(items, monthly)
    rows = make_features(items, monthly, step.settings)
    step.check(FEATURES, rows, audit(rows, items, monthly, step.settings), step.settings.timing)
    return rows.drop(columns=SOURCES)


def _labels(step: FirmStep, rows: pd.DataFrame, monthly: pd.DataFrame) -> Product:
    returns = targets.make_labels(rows, monthly)
    coverage = targets.coverage(returns, monthly)
    step.check(LABELS, returns, rows, coverage)
    step.check(SURVIVORS, {"firms_leave": targets.survivors_only(monthly)})
    return {"labels": returns[KEYS], "coverage": coverage}


STAGES = (statements, prices, features, labels, latest_rows)
