"""The figures of a risk study, as SVG text for the report and for the Dagster UI."""

import numpy as np
import pandas as pd

from ebbwatch.report.axes import Axis
from ebbwatch.report.charts import BLUE, GREY, INK, RED, Band, Dots, Line, chart
from ebbwatch.risk import quantiles
from ebbwatch.risk.columns import MEASURES
from ebbwatch.risk.grading import breaches

_OUTER, _INNER = "#d3e2f3", "#9dbfe4"


def fan(rows: pd.DataFrame, measure: str) -> str:
    """One market's forecasts by the month that they are about, with each outcome. A red one broke the 95% limit."""
    days, outcomes = rows["known"].to_numpy(), rows[f"y[{measure}]"].to_numpy()
    forecasts = quantiles.unpack(rows["quantiles"])[:, MEASURES.index(measure)]
    low, lower, median, upper, high = (quantiles.at(forecasts, percent) for percent in (5, 25, 50, 75, 95))
    worse = outcomes < low if measure == "return" else outcomes > high
    marks = (
        Band("90%", days, low, high, _OUTER),
        Band("50%", days, lower, upper, _INNER),
        Line("", days, median),
        Dots("Outcome", days[~worse], outcomes[~worse], INK, small=True),
        Dots("Breach" if measure == "return" else "Above", days[worse], outcomes[worse], RED, small=True),
    )
    y = Axis.linear(measure.capitalize(), np.r_[0, low, high, outcomes], ".0%")
    return chart(f"Forecasts of {measure} against outcomes", Axis.dates(days), y, marks)


def histogram(counts: list[int], measure: str) -> str:
    edges, shares = np.linspace(0, 1, len(counts) + 1).repeat(2)[1:-1], np.repeat(counts, 2) / sum(counts)
    marks = (
        Band("Outcomes", edges, np.zeros_like(shares), shares, _INNER),
        Line("If calibrated", [0, 1], [1 / len(counts)] * 2, INK, dashed=True),
    )
    x, y = Axis.share("Quantile of the forecast"), Axis.linear("Share of outcomes", [0, 0.15, *shares], ".0%")
    return chart(f"Where outcomes of {measure} fell", x, y, marks)


def breaches_by_month(graded: pd.DataFrame) -> str:
    """Breaches come in clusters, since markets fall together."""
    share = breaches(graded).groupby(graded["known"] + pd.offsets.MonthEnd(0)).mean()
    marks = (
        Dots("Value at risk broken", share.index, share.where(share > 0), RED, (0 * share, share)),
        Line("Expected, on average", share.index[[0, -1]], [0.05] * 2, GREY, dashed=True),
    )
    y = Axis.linear("Share of markets", [0, 0.2, *share], ".0%")
    return chart("Breaches of the 95% value at risk", Axis.dates(share.index), y, marks, wide=True)


def growth(curves: pd.DataFrame) -> str:
    marks = (
        Line("Constant holding", curves.index, curves["constant"], GREY),
        Line("Scaled by the forecast", curves.index, curves["scaled"], BLUE),
    )
    return chart("Growth of one unit", Axis.dates(curves.index), Axis.prices("Growth of 1", curves), marks)
