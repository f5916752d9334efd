"""The private parts of other libraries that ebbwatch uses. Run these before raising an upper bound."""

import json
import re
from pathlib import Path
from queue import Queue

import dagster as dg
import jax
import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from data_checks import adapter, gxe
from data_checks.suite import equal, filled, finite, none_found, ordered
from data_checks.verdicts import surely_met
from ebbwatch.models import trees
from ebbwatch.models.networks.training import COMPILER_OPTIONS
from ebbwatch.records import schema
from ebbwatch.workspace.project import Project
from pipelines.home import prepare_home


@dg.asset(check_specs=[dg.AssetCheckSpec("sound", asset="chatty")])
def chatty(context: dg.AssetExecutionContext):
    for number in range(50):
        context.log.info(f"line {number}")
    return dg.MaterializeResult(check_results=[dg.AssetCheckResult(passed=True)])


def test_the_history_reuses_its_engines_and_writes_what_dagsters_own_reads(tmp_path):
    home = prepare_home(Project(tmp_path))
    engines = set()

    def note_engine(connection, _cursor, statement, *_):
        if statement.startswith(("INSERT INTO event_logs", "INSERT INTO runs", "UPDATE runs")):
            engines.add(connection.engine)

    sa.event.listen(sa.Engine, "before_cursor_execute", note_engine)
    try:
        with dg.DagsterInstance.from_config(str(home)) as instance:
            run = dg.materialize([chatty], instance=instance)
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note_engine)
    assert len(engines) == 2  # the events and the runs

    own_log = {"module": "dagster._core.storage.event_log", "class": "ConsolidatedSqliteEventLogStorage"}
    settings = {"event_log_storage": own_log | {"config": {"base_dir": str(home / "history")}}}
    (home / "dagster.yaml").write_text(json.dumps(settings | {"telemetry": {"enabled": False}}))
    with dg.DagsterInstance.from_config(str(home)) as stock:
        lines = [entry.user_message for entry in stock.all_logs(run.run_id) if not entry.is_dagster_event]
        assert lines == [f"line {number}" for number in range(50)]
        assert stock.get_latest_materialization_event(chatty.key).run_id == run.run_id
        assert stock.get_run_by_id(run.run_id).is_success


def test_a_run_can_be_followed_from_another_instance_and_deleted_whole(tmp_path):
    home, followed = prepare_home(Project(tmp_path)), Queue()
    with dg.DagsterInstance.from_config(str(home)) as instance, dg.DagsterInstance.from_config(str(home)) as ui:
        run = dg.materialize([chatty], instance=instance)
        ui.watch_event_logs(run.run_id, None, lambda entry, _: followed.put(entry.message))
        while followed.get(timeout=30) != "line 49":
            pass
        instance.report_engine_event("later", run.dagster_run)
        while followed.get(timeout=30) != "later":
            pass

        instance.delete_run(run.run_id)
        assert ui.event_log_storage.get_asset_check_execution_history(*chatty.check_keys, limit=5) == []


@dg.asset(check_specs=[dg.AssetCheckSpec(name, asset="mixed") for name in ("sound", "faulty", "unreached")])
def mixed():
    yield dg.MaterializeResult()
    yield dg.AssetCheckResult(check_name="sound", passed=True, metadata={"rows": 3})
    yield dg.AssetCheckResult(check_name="faulty", passed=False)
    raise dg.Failure("It stops before its last check.")


def test_the_history_keeps_events_and_checks_as_dagsters_own_does(tmp_path):
    """The very same events are stored again by Dagster's class: a run's, and results that no run planned."""
    with dg.DagsterInstance.from_config(str(home := prepare_home(Project(tmp_path)))) as instance:
        run = dg.materialize([mixed], instance=instance, raise_on_error=False)
        for passed in (True, False):
            instance.report_runless_asset_event(dg.AssetCheckEvaluation(mixed.key, "sound", passed))
        events = [*instance.all_logs(run.run_id), *instance.all_logs("")]
    stock = ConsolidatedSqliteEventLogStorage(str(tmp_path / "stock"))
    for event in events:
        stock.store_event(event)

    def rows(folder, table):
        with sa.create_engine(f"sqlite:///{folder}/event_log.db", poolclass=sa.NullPool).connect() as connection:
            found = connection.exec_driver_sql(f"SELECT * FROM {table} ORDER BY id").mappings()
            return [{name: row[name] for name in row if name != "create_timestamp"} for row in found]

    checks = rows(home / "history", "asset_check_executions")
    assert sorted(row["execution_status"] for row in checks) == ["FAILED"] * 2 + ["PLANNED"] + ["SUCCEEDED"] * 2
    for table in ("event_logs", "asset_check_executions", "asset_keys"):
        assert rows(home / "history", table) == rows(tmp_path / "stock", table)


CELLS = {
    "float64": st.sampled_from([-1.0, 0.0, 0.0, 2.5, np.nan, np.inf]),
    "object": st.sampled_from([0.0, 1.0, "a", None]),
    "str": st.sampled_from(["a", "b", None]),
    "datetime64[ns]": st.sampled_from(["2024-01-31", "2024-02-29", None]),
}
EXPECTATIONS = [
    *filled("a"),
    *finite("a", above=-1),
    *none_found("a"),
    *equal("a", "b"),
    *ordered("a", "b", or_equal=True),
    *ordered("a", "b", or_equal=False),
    gxe.ExpectTableRowCountToBeBetween(min_value=1),
    gxe.ExpectColumnMaxToBeBetween(column="a", min_value=0),
    gxe.ExpectColumnValuesToBeInSet(column="a", value_set=[0]),
    gxe.ExpectColumnValuesToNotBeInSet(column="a", value_set=[0]),
    gxe.ExpectColumnValuesToBeIncreasing(column="a"),
    gxe.ExpectColumnValuesToBeOfType(column="a", type_="float64"),
    gxe.ExpectColumnValuesToBeOfType(column="a", type_="datetime64"),
    gxe.ExpectColumnValuesToBeUnique(column="a"),
    gxe.ExpectCompoundColumnsToBeUnique(column_list=["a", "b"]),
]


@st.composite
def frames(draw):
    dtype, rows = draw(st.sampled_from(list(CELLS))), draw(st.integers(0, 3))
    cells = st.lists(CELLS[dtype], min_size=rows, max_size=rows)
    return pd.DataFrame(
        {name: pd.Series(draw(cells), dtype=dtype) for name in draw(st.sampled_from(["ab", "ab", "b"]))}
    )


@settings(max_examples=25, derandomize=True, deadline=None)
@given(frames())
def test_a_planned_expectation_gets_the_verdict_of_batch_validate(frame):
    """The plans last from one frame to the next, as they do from one study to the next."""
    by_key = {f"under test {number}": each for number, each in enumerate(EXPECTATIONS)}
    met = {key for key, result in adapter._validate("all", frame, by_key, "COMPLETE").items() if result.success}
    assert {key for key, each in by_key.items() if surely_met(frame, {key: each})} == met
    assert surely_met(frame, {key: by_key[key] for key in met}) == met


def test_every_kind_of_expectation_that_a_check_uses_is_among_those():
    source = " ".join(path.read_text(encoding="utf-8") for path in Path(adapter.__file__).parent.rglob("*.py"))
    assert set(re.findall(r"\.(Expect(?!ation)\w+)\(", source)) == {type(each).__name__ for each in EXPECTATIONS}


def test_no_table_of_the_records_has_the_name_of_one_of_dagsters(tmp_path):
    """On a cluster they share a database."""
    with dg.DagsterInstance.from_config(str(prepare_home(Project(tmp_path)))):
        engines = [sa.create_engine(f"sqlite:///{file}", poolclass=sa.NullPool) for file in tmp_path.rglob("*.db")]
        theirs = {table for engine in engines for table in sa.inspect(engine).get_table_names()}
    assert {"runs", "event_logs", "instigators"} <= theirs
    assert not theirs & set(schema.metadata.tables)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_extracted_trees_give_scikit_learns_own_outputs(classes):
    x, unseen = np.random.default_rng(0).normal(size=(2, 300, 3))
    y = x[:, 0] + x[:, 1] * x[:, 2]
    if classes:
        model = HistGradientBoostingClassifier(max_iter=10).fit(x, np.digitize(y, np.arange(classes - 1)))
        expected = model.decision_function(unseen)
    else:
        model = HistGradientBoostingRegressor(max_iter=10).fit(x, y)
        expected = model.predict(unseen)
    np.testing.assert_allclose(trees.evaluate(trees.extract(model), unseen).T.squeeze(), expected, atol=1e-12)


def test_xla_knows_the_compiler_options():
    assert jax.jit(jax.numpy.negative, compiler_options=COMPILER_OPTIONS)(1) == -1
    # If XLA came to ignore an option that it does not know, the line above would prove nothing.
    with pytest.raises(Exception, match="xla_no_such_option"):
        jax.jit(jax.numpy.negative, compiler_options={"xla_no_such_option": False})(1)
