"""The figures that any kind of study can show, as SVG text for the report and for the Dagster UI."""

import pandas as pd

from ebbwatch.report.axes import Axis
from ebbwatch.report.charts import BLUE, RED, Line, chart


def learning_curves(curves: pd.DataFrame) -> str:
    losses = curves[["training", "holdout"]].astype(float).dropna(axis=1, how="all")
    colours = {"training": BLUE, "holdout": RED}
    marks = [Line(name.capitalize(), curves["step"], loss, colours[name]) for name, loss in losses.items()]
    x, y = Axis.linear("Step", [0, *curves["step"]]), Axis.linear("Loss", losses if marks else [0, 1])
    return chart("Learning curves", x, y, marks)
