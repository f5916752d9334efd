"""The contents of an index study's report."""

from typing import Any

import pandas as pd

from ebbwatch.index import figures
from ebbwatch.index.backtest import Worth, worth
from ebbwatch.report.contents import Contents, Headline
from ebbwatch.report.periods import Period, periods_of, stacked
from ebbwatch.results import Results
from ebbwatch.scoring import wording
from ebbwatch.scoring.threshold import cost_curve


def contents(results: Results) -> Contents:
    settings, validation = results.study.settings, results.validation
    close = None if results.daily_bars is None else results.daily_bars["close"]
    periods = periods_of(results)
    judged = periods.get("test") or periods.get("validation")
    traded = _traded(close, judged, settings.alert.trading_cost)
    costs = validation and cost_curve(
        validation.predictions["y"],
        validation.predictions["probability"],
        settings.alert.miss_cost,
        settings.alert.false_alarm_cost,
    )
    values = {
        "periods": periods,
        "judged": judged,
        "traded": traded,
        "costs": costs,
        "close": close,
        "alert_days": _alert_days(results, periods),
        "logged": pd.concat(forecast.predictions for forecast in results.log) if results.log else None,
        "figures": figures,
    }
    scores = {name: pd.json_normalize(_flat(period.scores)) for name, period in periods.items()}
    predictions = {name: period.predictions.assign(alert=period.alerts.array) for name, period in periods.items()}
    tables = {
        "scores": stacked(periods, scores),
        "predictions": stacked(periods, predictions),
        "worth": stacked(periods, {judged.name: traded.summary.reset_index(names="rule")} if judged and traded else {}),
        "leaderboard": stacked(periods, {"validation": validation.leaderboard} if validation else {}),
        "importance": stacked(periods, {"validation": validation.importance} if validation else {}),
        "cost_curve": stacked(periods, {"validation": costs} if validation else {}),
        "forecasts": pd.DataFrame(results.forecasts).assign(caveat=periods["test"].caveat) if results.log else None,
    }
    return Contents("index_study.html", values, tables, _headline(results))


def _traded(close: pd.Series | None, period: Period | None, trading_cost: float) -> Worth | None:
    """Nothing where the bars at hand do not span the period, which is read from the records."""
    if close is None or period is None:
        return None
    spanned = close.index[0] <= period.alerts.index[0] and period.alerts.index[-1] < close.index[-1]
    return worth(close, period.alerts, trading_cost) if spanned else None


def _alert_days(results: Results, periods: dict[str, Period]) -> pd.DatetimeIndex:
    scored = [day for period in periods.values() for day, alert in period.alerts.items() if alert]
    pairs = zip(results.log, results.forecasts, strict=True)
    issued = [logged.predictions["decided"].iloc[0] for logged, forecast in pairs if forecast["alert"]]
    return pd.DatetimeIndex(scored + issued).unique()


def _flat(scores: dict[str, Any]) -> dict[str, Any]:
    return scores | {"auc_interval": dict(zip(("low", "high"), scores["auc_interval"] or (None, None), strict=True))}


def _headline(results: Results) -> Headline:
    label, scores = results.study.settings.label, results.test.scores if results.test else {}
    row: dict[str, Any] = {"question": wording.question(label.kind, label.level, label.horizon)}
    if interval := scores.get("auc_interval"):
        low, high = interval
        row |= {"score": f"AUC {scores['auc']:.2f} ({low:.2f} to {high:.2f})", "strength": low - 0.5}
    if results.forecasts:
        latest = results.forecasts[-1]
        backfilled = "" if latest["live"] else ", backfilled"
        row |= {"forecast": f"{latest['probability']:.0%} for {latest['month']}{backfilled}", "alert": latest["alert"]}
    return Headline(**row)
