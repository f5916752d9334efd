import csv
import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from ebbwatch.index import figures
from ebbwatch.report.axes import Axis
from ebbwatch.report.charts import Line, chart
from ebbwatch.report.figures import learning_curves
from ebbwatch.report.tables import to_csv
from ebbwatch.scoring.threshold import NEVER, cost_curve


def lines(svg):
    """Each line's corners, as shares of the plot from its bottom left."""
    drawn = ElementTree.fromstring(str(svg)).findall(".//{*}polyline")
    points = [np.array([point.split(",") for point in line.get("points").split()], float) for line in drawn]
    return [np.abs(line / 100 - [0, 1]) for line in points]


def test_the_area_under_the_drawn_roc_curve_is_the_auc():
    x, y = lines(figures.roc(pd.DataFrame({"y": [0, 1, 0, 1], "probability": [0.1, 0.2, 0.3, 0.4]})))[-1].T
    assert np.trapezoid(y, x) == pytest.approx(3 / 4)


def test_a_cut_costs_the_same_back_to_the_cut_before_it():
    curve = cost_curve([0, 1], [0.2, 0.6], 4, 1)
    steps = lines(figures.cost_curve(curve, 0.6))[0] * [1, 4]
    np.testing.assert_allclose(steps, [[0, 1], [0, 0], [0.6, 0], [0.6, 4], [1, 4]])


def test_a_single_month_still_draws():
    month = pd.DataFrame({"decided": pd.to_datetime(["2020-01-20"]), "y": 0, "probability": 0.0})
    drawn = [draw(month) for draw in (figures.roc, figures.precision_recall, figures.reliability)]
    drawn += [figures.probabilities(month, NEVER), figures.cost_curve(cost_curve([0], [0.0], 4, 1), NEVER)]
    drawn.append(learning_curves(pd.DataFrame({"step": [1], "training": 0.5, "holdout": np.nan})))
    for svg in drawn:
        assert "nan" not in svg
        assert all(((line >= 0) & (line <= 1)).all() for line in lines(svg))


def test_names_stay_text_in_a_chart():
    name = '沪深 <b>"&'
    svg = chart(name, Axis.share(name), Axis.share(name), [Line(name, [0, 1], [0, 1])])
    assert "".join(ElementTree.fromstring(str(svg)).itertext()).count(name) == 4


def test_axes_end_on_round_numbers_and_a_log_axis_spaces_ratios_evenly():
    assert list(Axis.linear("", [-0.13, 0.31, np.nan]).ticks.values()) == [
        "−0.2",
        "−0.1",
        "0",
        "0.1",
        "0.2",
        "0.3",
        "0.4",
    ]
    low, middle, high = Axis.prices("", [10, 1000]).place([10, 100, 1000])
    assert middle - low == pytest.approx(high - middle)


def test_csv_defuses_formulas_and_leaves_numbers():
    table = pd.DataFrame({"=name": ["@x", "\t-1+1", "沪深", None], "value": -1.5})
    written = to_csv(table).decode()
    assert written.startswith("\ufeff")
    header, *rows = csv.reader(io.StringIO(written[1:]))
    assert header == ["'=name", "value"]
    assert rows == [["'@x", "-1.5"], ["'\t-1+1", "-1.5"], ["沪深", "-1.5"], ["", "-1.5"]]


@pytest.mark.parametrize("dtype", [object, "str", "string", "category", "string[pyarrow]", "large_string[pyarrow]"])
def test_no_type_of_text_column_gets_a_formula_through(dtype):
    _, *rows = csv.reader(io.StringIO(to_csv(pd.Series(["=1+1", None], dtype=dtype).to_frame().assign(n=1)).decode()))
    assert rows == [["'=1+1", "1"], ["", "1"]]


def test_csv_keeps_every_kind_of_cell():
    table = pd.DataFrame(
        {
            "day": pd.to_datetime(["2024-01-31", None]),
            "month": pd.PeriodIndex(["2024-01", None], freq="M"),
            "alert": [True, False],
            "count": pd.array([3, None], "Int64"),
            "number": [0.1 + 0.2, float("nan")],
            "mixed": [-1.5, 'a, "b"\nc'],
            "notes": [["late"], None],
        }
    )
    _, *rows = csv.reader(io.StringIO(to_csv(table).decode()))
    assert rows == [
        ["2024-01-31", "2024-01", "True", "3", "0.30000000000000004", "-1.5", "['late']"],
        ["", "", "False", "", "", 'a, "b"\nc', ""],
    ]
    assert to_csv(table[:0]).decode("utf-8-sig").count("\n") == 1


def test_codes_that_a_spreadsheet_would_take_for_numbers_stay_text():
    table = pd.DataFrame({"code": ["000001", "600000", "12E3", '0"1'], "block": "2021"})
    cells = pd.read_csv(io.BytesIO(to_csv(table)), dtype=str)
    assert cells.to_dict("list") == {"code": ['="000001"', '="600000"', '="12E3"', '0"1'], "block": ["2021"] * 4}
