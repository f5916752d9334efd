"""What docs/architecture.md promises of stages, addresses, forecasters and the public names."""

import inspect
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import ebbwatch
from ebbwatch.evaluation.forecaster import Forecaster
from ebbwatch.evaluation.walk_forward import Walk
from ebbwatch.splits import Split, Table
from ebbwatch.stages import Stage
from ebbwatch.workspace.kinds import KINDS, load_study
from ebbwatch.workspace.project import BUNDLED, Project
from pipelines.jobs import assets_of
from tests.desk import make_bars

EXAMPLES = {study.kind: study for study in (load_study(Project(BUNDLED), name) for name in Project(BUNDLED).names())}


@pytest.mark.parametrize("kind", KINDS)
def test_each_parameter_of_a_stage_is_an_earlier_stage_or_an_input_and_is_an_edge_in_dagster(kind):
    study, earlier, assets = EXAMPLES[kind], set(), {asset.name: asset for asset in assets_of(kind)}
    for stage in study.graph:
        assert set(stage.needs) <= earlier | set(study.inputs())
        assert set(assets[stage.name].after) == (set(stage.needs) & earlier or {"study"})
        earlier.add(stage.name)
    assert {parent for asset in assets.values() for parent in asset.after} <= set(assets)


def test_a_stage_and_its_checks_are_given_nothing_but_its_parameters():
    def doubled(number: int) -> int:
        return 2 * number

    seen = []
    assert Stage(doubled).run({"number": 2, "secret": 3}, lambda *given: seen.append(given)) == 4
    assert seen == [("doubled", {"number": 2, "doubled": 4})]


@pytest.mark.parametrize(
    ("edit", "first_stale"),
    [
        ({"title": "Reworded"}, None),
        ({"alert": {"trading_cost": 0.01}}, None),
        ({"alert": {"miss_cost": 9}}, "validation"),
        ({"models": {"plain": {"kind": "logistic", "l2": 9.0}}}, "model"),
        ({"split": {"refit": "yearly"}}, "splits"),
        ({"label": {"horizon": 2}}, "labels"),
        ({"data": {"accept": {"2015-03-03": "why not"}}}, "daily_bars"),
    ],
)
def test_an_edit_makes_stale_the_first_stage_that_reads_it_and_none_before(sealed, edit, first_stale):
    sealed.study(**edit)
    state = sealed.state()
    stale = [stage.name for stage in state.study.graph if stage.name != "latest_rows" and not state.output(stage.name)]
    assert next(iter(stale), None) == first_stale


@dataclass(frozen=True)
class Quartiles:
    values: np.ndarray
    notes = ()

    def to_bytes(self):
        return self.values.tobytes()


class QuartileForecaster(Forecaster):
    def fit(self, rows, folds):
        return (Quartiles(rows["y[size]"].iloc[fold].quantile([0.25, 0.75]).to_numpy()) for fold in folds)

    def load(self, stored):
        return Quartiles(np.frombuffer(stored))

    def forecast(self, model, rows):
        return pd.DataFrame({"q25": model.values[0], "q75": model.values[1]}, rows.index)


def test_a_forecaster_may_give_several_numbers_and_learn_from_rows_that_are_not_scored():
    size = make_bars("2013-12-31")["close"].pct_change().abs().dropna()
    daily = pd.DataFrame(
        {"entity": "x", "decided": size.index[:-5], "known": size.index[5:], "y[size]": size[5:].array}
    )
    monthly = daily[daily["decided"].isin(pd.date_range("2010", "2014", freq="BME"))]
    walk = Walk(Table(monthly, daily), Split(refit="yearly"), "2012-01")

    forecasts = walk.forecast(QuartileForecaster(), monthly.index[monthly["decided"] > "2012"]).set_index("decided")
    assert len(forecasts) == 23
    assert forecasts.loc["2013-06-28", "q75"] == size.iloc[5:][:"2013-01-30"].quantile(0.75)
    assert forecasts.loc["2013-06-28", "fitted_through"] == pd.Timestamp("2013-01-30")


def imported_by(code, folder):
    command = [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"]
    return set(subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.split())


def test_loading_the_definitions_imports_no_great_expectations_and_the_package_alone_nothing_heavy(desk):
    assert "great_expectations" not in imported_by("from pipelines.definitions import defs; defs()", desk.root)
    assert "pandas" not in imported_by("import ebbwatch", desk.root)


def test_each_public_name_exists_and_is_documented():
    assert all(inspect.getdoc(getattr(ebbwatch, name)) for name in ebbwatch.__all__)
    assert not hasattr(ebbwatch, "open_test")


def test_reading_results_leaves_every_file_as_it_was(opened, tmp_path):
    opened.ok("refresh", "s")
    before = {path: path.stat().st_mtime_ns for path in opened.root.rglob("*")}
    results = ebbwatch.load("s", opened.root)
    attributes = {name: getattr(results, name) for name in dir(results) if not name.startswith("_")}
    assert not [name for name, value in attributes.items() if callable(value) or name in ("gate", "store", "records")]
    assert {path: path.stat().st_mtime_ns for path in opened.root.rglob("*")} == before

    with pytest.raises(ebbwatch.EbbwatchError, match="has no study"):
        ebbwatch.load("hs300", tmp_path / "empty")
    assert not (tmp_path / "empty").exists()


def test_read_bars_takes_the_keys_of_the_data_table_and_warns_of_what_would_stop_a_study(tmp_path):
    bars = make_bars("2010-12-31")
    bars.rename(columns={"close": "mid"}).to_csv(tmp_path / "bars.csv")
    read = ebbwatch.read_bars(tmp_path / "bars.csv", columns={"close": "mid"})
    pd.testing.assert_frame_equal(read, bars, check_index_type=False, check_freq=False)
    with pytest.raises(ebbwatch.EbbwatchError, match="Did you mean 'columns'"):
        ebbwatch.read_bars(tmp_path / "bars.csv", colums={})

    bars.assign(close=bars["close"].mask(bars.index == "2010-06-15", 0)).to_csv(tmp_path / "bars.csv")
    with pytest.warns(UserWarning, match=r"2010-06-15 \(close is 0\)"):
        ebbwatch.read_bars(tmp_path / "bars.csv")
