"""The figures of an index study, as SVG text for the report and for the Dagster UI."""

import numpy as np
import pandas as pd

from ebbwatch.report.axes import Axis
from ebbwatch.report.charts import BLUE, GREY, INK, RED, Dots, Line, Mark, Span, chart
from ebbwatch.scoring import calibration
from ebbwatch.splits import Outline

PART_COLOURS = {"train": "#c3cbd3", "validation": "#e9b949", "test": "#6fa8dc"}
MOST_POINTS = 1_500


def cost_curve(curve: pd.DataFrame, threshold: float) -> str:
    """A cut's cost holds from the cut before it up to itself."""
    cuts, cost = curve["threshold"].clip(upper=1).to_numpy(), curve["cost"].to_numpy()
    chosen = cost[min(curve["threshold"].searchsorted(threshold), len(cost) - 1)]
    marks = (
        Line("Model", np.repeat(cuts, 2)[:-1], np.repeat(cost, 2)[1:]),
        Line("Always alert", [0, 1], [cost[0]] * 2, GREY, dashed=True),
        Dots("Chosen", [min(threshold, 1)], [chosen], RED),
    )
    return chart("Cost by threshold", Axis.share("Threshold"), Axis.linear("Total cost", [0, *cost]), marks)


def roc(predictions: pd.DataFrame) -> str:
    from sklearn.metrics import roc_curve  # Slow to import, and `status` draws nothing.

    marks = [Line("Chance", [0, 1], [0, 1], GREY, dashed=True)]
    if predictions["y"].nunique() == 2:
        marks.append(Line("Model", *roc_curve(predictions["y"], predictions["probability"])[:2]))
    return chart("ROC curve", Axis.share("Quiet months alerted"), Axis.share("Events caught"), marks)


def precision_recall(predictions: pd.DataFrame) -> str:
    from sklearn.metrics import precision_recall_curve

    marks = [Line("Event rate", [0, 1], [predictions["y"].mean()] * 2, GREY, dashed=True)]
    if predictions["y"].nunique() == 2:
        precision, recall, _ = precision_recall_curve(predictions["y"], predictions["probability"])
        marks.append(Line("Model", np.repeat(recall, 2)[1:-1], np.repeat(precision[:-1], 2)))
    x, y = Axis.share("Events caught (recall)"), Axis.share("Alerts that were right (precision)")
    return chart("Precision and recall", x, y, marks)


def reliability(predictions: pd.DataFrame) -> str:
    table = calibration.reliability(predictions["y"], predictions["probability"])
    marks = (
        Line("Perfect", [0, 1], [0, 1], GREY, dashed=True),
        Dots("Model, with 95% interval", table["forecast"], table["observed"], BLUE, (table["low"], table["high"])),
    )
    return chart("Reliability diagram", Axis.share("Forecast probability"), Axis.share("Observed rate"), marks)


def price(close: pd.Series, split: Outline | None, alerts: pd.DatetimeIndex) -> str:
    """The closes, shaded by the decision months of each part of the split, with a dot at each alert."""
    line, alerts = _thinned(close), alerts[(alerts >= close.index[0]) & (alerts <= close.index[-1])]
    marks: list[Mark] = [
        Span(name.capitalize(), days[0], days[-1], PART_COLOURS[name])
        for name, part in (vars(split) if split else {}).items()
        if len(days := close.loc[part.start : part.end].index)
    ]
    marks.append(Line("", line.index, line, INK))
    if len(alerts):
        marks.append(Dots("Alert", alerts, close.asof(alerts), RED))
    x, y = Axis.dates(close.index), Axis.prices("Close", close)
    return chart("Price, splits and alerts", x, y, marks, wide=True)


def growth(curves: pd.DataFrame) -> str:
    curves = _thinned(curves)
    marks = (
        Line("Hold the index", curves.index, curves["hold"], GREY),
        Line("Cash on an alert", curves.index, curves["follow"]),
    )
    return chart("Growth of one unit", Axis.dates(curves.index), Axis.prices("Growth of 1", curves), marks)


def probabilities(months: pd.DataFrame, threshold: float) -> str:
    """Each month's `probability`, by the day it was `decided`, marked where the event followed."""
    days, events = months["decided"], months[months["y"] == 1]
    marks = (
        Line("Threshold", days.iloc[[0, -1]], [min(threshold, 1)] * 2, GREY, dashed=True),
        Line("Forecast", days, months["probability"]),
        Dots("", days, months["probability"]),
        Dots("Event followed", events["decided"], events["probability"], RED),
    )
    y = Axis.linear("Probability", [0, 0.2, min(threshold, 1), months["probability"].max()], ".0%")
    return chart("Probability by month", Axis.dates(days), y, marks, wide=True)


def _thinned(daily: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
    """No more points than a screen can show, the last one included."""
    return daily.iloc[:: -(len(daily) // MOST_POINTS + 1)].iloc[::-1]
