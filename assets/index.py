"""An index study's own stages: from daily bars to features and labels, and the monitoring."""

import pandas as pd

from assets.metadata import overview
from assets.stage import stage
from assets.step import Step
from data_checks import bars as bar_checks
from data_checks.features import AUDIT, VALUES
from data_checks.labels import LABELS
from data_checks.monitoring import MONITORING
from data_checks.months import MONTHS
from data_checks.series import SERIES
from ebbwatch.index.labels import make_labels
from ebbwatch.index.settings import IndexStudy
from ebbwatch.live.watch import announce, concerns
from ebbwatch.market import months
from ebbwatch.market.audit import audit
from ebbwatch.market.features import columns_used, features_of, make_features
from ebbwatch.market.quality import Inspection
from ebbwatch.market.series import as_of
from ebbwatch.reading.bars import read_bar_file
from ebbwatch.reading.download import download
from ebbwatch.reading.series import read_series
from ebbwatch.splits import one_table
from ebbwatch.workspace.store import Product

IndexStep = Step[IndexStudy]


def _fetch(step: IndexStep) -> None:
    path = step.study.path_of(step.settings.data)
    if step.request.refresh or not path.exists():
        download(step.settings.data, path)


@stage(
    suites=[*bar_checks.SUITES, bar_checks.READING, SERIES],
    after=["study"],
    first=_fetch,
    show=lambda step, daily: overview(daily["bars"].reset_index(), "date"),
)
def daily_bars(step: IndexStep) -> Product:
    """The sample's daily bars, with other series joined as of the day they became public."""
    return _daily(step, pd.Timestamp(step.settings.sample.end))


@stage(suites=[MONTHS], show=lambda step, monthly: overview(monthly["months"].reset_index(), "date"))
def monthly_bars(step: IndexStep) -> Product:
    """One bar for each complete month: its last close, and its sums of volume and turnover."""
    return {"months": _monthly(step, step.load("daily_bars"), pd.Timestamp(step.settings.sample.end))}


@stage(suites=[AUDIT, VALUES], show=lambda step, product: overview(product["features"], "decided"))
def features(step: IndexStep) -> Product:
    """Each feature at each month's end, audited by computing it again on the data cut at that day."""
    return {"features": _features(step, step.load("daily_bars"), step.load("monthly_bars")["months"])}


@stage(suites=[LABELS], show=lambda step, product: overview(product["labels"], "decided", hidden=("y",)))
def labels(step: IndexStep) -> Product:
    """Whether the months after each month's end went badly, and the day on which that became known."""
    monthly = step.load("monthly_bars")["months"]
    return {"labels": _labels(step, step.load("daily_bars"), monthly), "returns": months.monthly_returns(monthly)}


@stage(
    suites=[*daily_bars.suites, *monthly_bars.suites, *features.suites, *labels.suites],
    show=lambda step, latest: overview(latest["table"], "decided", hidden=("y",)),
)
def latest_rows(step: IndexStep) -> Product:
    """The same four stages, with the same checks, carried past the sample to the end of the file."""
    daily = _daily(step, None)
    monthly = _monthly(step, daily, None)
    table = one_table(_features(step, daily, monthly), _labels(step, daily, monthly))
    return {"bars": daily["bars"], "table": table}


@stage(suites=[MONITORING], after=["latest_rows", "forecasts"])
def monitoring(step: IndexStep) -> Product:
    """Stale or revised data, unfamiliar features and a live record that falls behind; and the webhook."""
    results, latest = step.results(), step.load("latest_rows")
    found = concerns(results, latest["bars"]["close"], latest["table"])
    last_bar = latest["bars"].index[-1]
    announce(results, last_bar, found["data_fresh"])
    step.check(MONITORING, found)
    return {"last bar": f"{last_bar:%Y-%m-%d}"}


def _daily(step: IndexStep, end: pd.Timestamp | None) -> Product:
    study, settings = step.study, step.settings
    start = pd.Timestamp(settings.sample.start) if settings.sample.start else None
    file = read_bar_file(study.path_of(settings.data), settings.data)
    for suite in bar_checks.SUITES:
        step.check(suite, Inspection(file, settings.data, columns_used(study, file.frame.columns), start, end))
    step.check(bar_checks.READING, {"file_reads_cleanly": " ".join(file.warnings)})
    bars = file.frame.loc[start:end].dropna(subset="close")
    series = {name: read_series(study.path_of(own), own, own.column) for name, own in settings.series.items()}
    bars = bars.assign(**{name: as_of(bars.index, series[name], own) for name, own in settings.series.items()})
    step.check(SERIES, bars, series, settings.series)
    last = file.frame.index[-1]
    return {"bars": bars, "reaches": f"{min(last, end or last):%Y-%m-%d}"}


def _monthly(step: IndexStep, daily: Product, end: pd.Timestamp | None) -> pd.DataFrame:
    complete = months.complete_months(daily["bars"].index, pd.Timestamp(daily["reaches"]), step.settings.calendar)
    monthly = months.resample(daily["bars"], complete)
    step.check(MONTHS, monthly, complete, end)
    return monthly


def _features(step: IndexStep, daily: Product, monthly: pd.DataFrame) -> pd.DataFrame:
    bars = months.within(daily["bars"], monthly)
    with features_of(step.study) as functions:
        step.check(AUDIT, audit(functions, bars, monthly.index))
        table = make_features(functions, bars, monthly.index)
    step.check(VALUES, table)
    return table


def _labels(step: IndexStep, daily: Product, monthly: pd.DataFrame) -> pd.DataFrame:
    closes = daily["bars"]["close"]
    table = make_labels(closes, monthly.index, step.settings.label)
    step.check(LABELS, table, closes, step.settings.label)
    return table


STAGES = (daily_bars, monthly_bars, features, labels, latest_rows, monitoring)
