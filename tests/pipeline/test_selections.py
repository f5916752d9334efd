"""Whatever is selected in Dagster, nothing is fitted or scored on unchecked or stale input."""

from pathlib import Path

import dagster as dg
import pytest

from ebbwatch.workspace.project import Project
from pipelines.jobs import define, run_config
from tests.desk import make_bars

FITTING = ["model", "validation", "test_evaluation"]


def materialize(desk, stages=None, job="run", name=None, **request):
    defs = define(desk.project, ["s"])
    selection = stages and [dg.AssetKey(["s", stage]) for stage in stages]
    config = run_config(job, **request)
    chosen = defs.resolve_job_def(name) if name else defs.resolve_implicit_global_asset_job_def()
    return chosen.execute_in_process(config, asset_selection=selection, raise_on_error=False)


def made(result):
    return {event.asset_key.path[1] for event in result.get_asset_materialization_events()}


def complaint(result):
    return result.get_step_failure_events()[0].step_failure_data.user_failure_data.description


def test_materialize_all_ends_green_and_sealed(desk):
    result = materialize(desk)
    assert result.success
    shown = {e.asset_key.path[1]: e.materialization.metadata for e in result.get_asset_materialization_events()}
    assert shown["test_evaluation"]["test"].value == shown["forecasts"]["forecasts"].value == "sealed"
    assert "s_open_test" in shown["test_evaluation"]["to open it"].value
    for stage in ("labels", "splits", "latest_rows"):
        assert "y" not in shown[stage]["preview"].value.records[0].data
    assert len(shown["splits"]["purged"].value.records) == 2
    assert "data:image/svg+xml" in shown["validation"]["cost curve"].value
    (unique,) = [check.metadata for check in result.get_asset_check_evaluations() if check.check_name == "days_unique"][
        :1
    ]
    assert (unique["rows checked"].value, unique["unexpected rows"].value) == (len(make_bars()), 0)
    assert unique["expectations"].value == "expect_column_values_to_be_unique(column=date)"
    assert all(spec.description for spec in define(desk.project, ["s"]).resolve_all_asset_specs())
    assert desk.results().test is None


def spoil_data(desk):
    desk.bars(make_bars().assign(close=lambda bars: bars["close"].mask(bars.index == "2012-02-02", 0)))
    assert not materialize(desk, ["daily_bars"]).success
    return "daily_bars"


def revise_data(desk):
    desk.bars(make_bars(seed=1))
    return "daily_bars"


def edit_label(desk):
    desk.study(label={"horizon": 2})
    return "labels"


@pytest.mark.parametrize("change", [spoil_data, revise_data, edit_label])
def test_no_selection_gets_past_a_failed_check_or_an_edit(sealed, change):
    first = change(sealed)
    for stages in (["test_evaluation"], ["validation"], ["model"], ["splits", "validation"], FITTING):
        result = materialize(sealed, stages, "open_test", "s_open_test", open_test=True)
        assert made(result) == set()
        assert f"Materialize {first} first" in complaint(result)
    assert sealed.results().test is None


def test_an_asset_and_its_grandchild_do_not_skip_the_stage_between(sealed):
    revise_data(sealed)
    result = materialize(sealed, ["daily_bars", "features", "model"])
    assert made(result) == {"daily_bars"}


def stale_job(root):
    defs = define(Project(Path(root)), ["s"])
    job = dg.define_asset_job(
        "s_open_test", ["s/daily_bars", "s/test_evaluation"], executor_def=dg.multiprocess_executor
    )
    return dg.Definitions(defs.assets, jobs=[job], resources=defs.resources).resolve_job_def("s_open_test")


@pytest.mark.slow
def test_nor_does_the_multiprocess_executor(sealed):
    sealed.bars(make_bars().assign(close=lambda bars: bars["close"].mask(bars.index == "2012-02-02", 0)))
    job = dg.build_reconstructable_job(__name__, "stale_job", (str(sealed.root),))
    with dg.instance_for_test() as instance:
        result = dg.execute_job(job, instance, run_config=run_config("open_test", open_test=True))
    assert made(result) == set()
    assert len(result.get_step_failure_events()) == 2
    assert [check.check_name for check in result.get_asset_check_evaluations() if not check.passed]
    assert sealed.results().test is None


def test_old_addresses_are_pruned(desk):
    for seed in range(5):
        desk.bars(make_bars("2010-06-30", seed))
        assert materialize(desk, ["daily_bars"]).success
    assert len(list((desk.project.cache / "store/s/daily_bars").iterdir())) == 3


@pytest.mark.parametrize("name", [None, "run", "refresh"])
def test_no_other_jobs_launchpad_opens_a_test(sealed, name):
    assert "only in the job s_open_test" in complaint(materialize(sealed, name=name, open_test=True))
    assert sealed.results().test is None


def test_nor_does_its_own_job_unless_it_is_asked(sealed):
    job = define(sealed.project, ["s"]).resolve_job_def("s_open_test")
    assert (job.execute_in_process().success, sealed.results().test) == (True, None)
    assert materialize(sealed, job="open_test", name="s_open_test", open_test=True).success
    assert sealed.results().test.reuse is None
