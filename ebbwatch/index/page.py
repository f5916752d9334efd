"""The contents of an index study's report."""

from typing import Any

import pandas as pd

from ebbwatch.index import figures
from ebbwatch.index.backtest import Backtest, backtest
from ebbwatch.index.settings import IndexSettings
from ebbwatch.report.contents import Contents, Headline, Material
from ebbwatch.report.periods import Period, stacked
from ebbwatch.scoring.event_scores import RULES, EventScores
from ebbwatch.scoring.threshold import cost_curve
from ebbwatch.splits import Outline


def contents(material: Material[EventScores], settings: IndexSettings) -> Contents:
    periods, validation, alert = material.periods, material.validation, settings.alert
    close = _closes(material)
    judged = periods.get("test") or periods.get("validation")
    traded = _traded(close, judged, alert.trading_cost)
    costs = None
    if validation:
        rows = validation.predictions
        costs = cost_curve(rows["y"], rows["probability"], alert.miss_cost, alert.false_alarm_cost)
    values = {
        "judged": judged,
        "traded": traded,
        "outcomes_by_part": _outcomes_by_part(material),
        "costs": costs,
        "close": close,
        "drawn": close if material.test or close is None else _before_the_test(close, material.split),
        "alert_days": _alert_days(material),
        "logged": pd.concat(forecast.predictions for forecast in material.log) if material.log else None,
        "figures": figures,
        "rules": RULES,
    }
    scores = {name: pd.json_normalize(_flat(period.scores)) for name, period in periods.items()}
    predictions = {name: period.predictions.assign(alert=_alerts(period).array) for name, period in periods.items()}
    tables = {
        "scores": stacked(periods, scores),
        "predictions": stacked(periods, predictions),
        "worth": stacked(periods, {judged.name: traded.summary.reset_index(names="rule")} if judged and traded else {}),
        "cost_curve": stacked(periods, {"validation": costs} if validation else {}),
        "forecasts": _forecasts(material) if material.log else None,
    }
    return Contents("index/templates/study.html", values, tables, _headline(material))


def _outcomes_by_part(material: Material[EventScores]) -> dict[str, pd.Series]:
    """The labels of each part whose months are spent: none before a fit, and the test's only once it is open.

    The records keep no training rows, so those are left out once the data no longer give the split that was tested.
    """
    if not (material.validation and material.split):
        return {}
    outcomes, splits = {}, material.output("splits")
    if splits and splits.outline.train == material.split.train:
        outcomes["train"] = splits.part("train")["y"]
    outcomes["validation"] = material.validation.predictions["y"]
    if material.test:
        outcomes["test"] = material.test.predictions["y"]
    return outcomes


def _closes(material: Material[EventScores]) -> pd.Series | None:
    """To the end of the file after a refresh, otherwise the sample's."""
    if latest := material.output("latest_rows"):
        return latest.history["bars"].set_index("date")["close"]
    daily = material.output("daily_bars")
    return daily.bars["close"] if daily else None


def _before_the_test(close: pd.Series, split: Outline | None) -> pd.Series | None:
    """A chart of a sealed test's prices would give its outcomes away. Without a split, any month could be in it."""
    return close.loc[: split.test.start] if split else None


def _alerts(period: Period[EventScores]) -> pd.Series:
    return period.predictions.set_index("decided")["probability"] >= period.scores.threshold


def _traded(close: pd.Series | None, period: Period[EventScores] | None, trading_cost: float) -> Backtest | None:
    """Nothing where the bars at hand do not span the period, which is read from the records."""
    if close is None or period is None:
        return None
    alerts = _alerts(period)
    spanned = close.index[0] <= alerts.index[0] and alerts.index[-1] < close.index[-1]
    return backtest(close, alerts, trading_cost) if spanned else None


def _alert_days(material: Material[EventScores]) -> pd.DatetimeIndex:
    scored = [day for period in material.periods.values() for day, alert in _alerts(period).items() if alert]
    pairs = zip(material.log, material.forecasts, strict=True)
    issued = [logged.predictions["decided"].iloc[0] for logged, forecast in pairs if forecast["alert"]]
    return pd.DatetimeIndex(scored + issued).unique()


def _flat(scores: EventScores) -> dict[str, Any]:
    low, high = scores.auc_interval or (None, None)
    return scores.as_json() | {
        "auc_interval": {"low": low, "high": high},
        "accuracy": scores.confusion.accuracy,
        "macro_average": scores.confusion.macro_average.as_json(),
        "weighted_average": scores.confusion.weighted_average.as_json(),
    }


def _forecasts(material: Material[EventScores]) -> pd.DataFrame:
    table = pd.DataFrame(material.forecasts)
    return table.assign(notes=table["notes"].map(" ".join), caveat=material.periods["test"].caveat)


def _headline(material: Material[EventScores]) -> Headline:
    if not (material.test and (interval := material.test.scores.auc_interval)):
        return Headline()
    low, high = interval
    return Headline(f"AUC {material.test.scores.auc:.2f} ({low:.2f} to {high:.2f})", low - 0.5)
