"""A study's forecasts over time, whatever its kind."""

import pandas as pd

from ebbwatch.report.axes import Axis
from ebbwatch.report.charts import RED, Dots, Line, chart

_MARGIN = pd.DateOffset(months=1)


def forecasts_by_month(points: pd.DataFrame) -> str:
    """A dot for each `month` and market at its `value`, red if it is an `alert`, and a line through the median."""
    points, name = points.assign(day=pd.to_datetime(points["month"])), points["name"].iloc[0]
    alerts, median = points[points["alert"]], points.groupby("day")["value"].median()
    marks = (
        Line("", median.index, median),
        Dots("Forecast", points["day"], points["value"]),
        Dots("Alert" if len(alerts) else "", alerts["day"], alerts["value"], RED),
    )
    x = Axis.dates(pd.DatetimeIndex([median.index[0] - _MARGIN, median.index[-1] + _MARGIN]))
    return chart(f"{name} by month", x, Axis.linear(name, [0, 0.2, *points["value"]], ".0%"), marks)
