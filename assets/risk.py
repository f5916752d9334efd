"""A risk study's pipeline. A blocked market stops a run, while a refresh goes on with the others."""

import logging

import pandas as pd

from assets.asset import Metadata
from assets.downloading import download_if_due
from assets.metadata import of_rows, overview, picture, table
from assets.pipeline import pipeline
from assets.step import Step
from data_checks.risk import SUITES
from ebbwatch.errors import DataError
from ebbwatch.evaluation.stages import Features
from ebbwatch.evaluation.validation import Validation
from ebbwatch.live.notifications.failures import announce_failure
from ebbwatch.reading.files import some
from ebbwatch.records.openings import Tested
from ebbwatch.risk import figures
from ebbwatch.risk.markets import Markets
from ebbwatch.risk.scores import RiskScores
from ebbwatch.risk.study import RiskStudy
from ebbwatch.stages import Values

_log = logging.getLogger("ebbwatch")


def _download(step: Step) -> None:
    """A market that cannot be fetched falls behind. No state shows that before the month ends, so it is announced."""
    failures = {}
    for name, market in step.study.settings.markets.items():
        try:
            download_if_due(step, market)
        except DataError as error:
            if not step.request.refresh:
                raise
            _log.warning("%s was not updated. %s", market.path, error)
            failures[name] = error
    if failures and not step.request.at_keyboard:
        study, cause = step.study.name, next(iter(failures.values()))
        announce_failure(step.project, study, f"{study}: {some(list(failures), 10)} could not be updated. {cause}")
    if step.request.refresh:
        step.store.note_refresh()
    _require_every_market(step)


def _require_every_market(step: Step) -> None:
    """What a refresh stored without a market is no ground for a fit or a test."""
    markets = step.store.peek(step.study.graph["daily_bars"])
    if markets and markets.blocked and not step.request.refresh:
        step.check(SUITES["daily_bars"], {**step.study.inputs(), "daily_bars": markets})
        raise DataError("\n".join(f"markets.{name}: {why}" for name, why in markets.blocked.items()))


def _to_check(step: Step, values: Values) -> Values:
    """In a refresh, only the markets whose bars go on. The forecasts of the others are held, with the reason."""
    if not step.request.refresh or "markets" not in values:
        return values
    sound = {name: file for name, file in values["markets"].items() if name not in values["daily_bars"].blocked}
    return {**values, "markets": sound or values["markets"]}


def _show_markets(step: Step, markets: Markets) -> Metadata:
    bars = markets.bars.reset_index()
    spans = bars.groupby("market")["date"].agg(first="min", last="max", bars="size").reset_index()
    blocked = pd.DataFrame(markets.blocked.items(), columns=["market", "reason"])
    shown = overview(bars, "date", hidden=bars.columns.drop(["date", "market"])) | {"markets": table(spans)}
    return shown | ({"set aside": table(blocked)} if markets.blocked else {})


def _show_features(step: Step, features: Features) -> Metadata:
    return of_rows(features.rows) | {"daily rows": len(features.learning_rows)}  # type: ignore[arg-type]


def _show_calibration(step: Step, period: Validation[RiskScores] | Tested[RiskScores]) -> Metadata:
    return {"calibration": picture(figures.histogram(period.scores.measures["volatility"].histogram, "volatility"))}


ASSETS = pipeline(
    RiskStudy.graph,
    SUITES,
    shown={
        "daily_bars": _show_markets,
        "features": _show_features,
        "labels": lambda step, labels: of_rows(labels.rows),
        "validation": _show_calibration,
        "test_evaluation": _show_calibration,
    },
    first={"daily_bars": _download, "model": _require_every_market},
    to_check=_to_check,
)
