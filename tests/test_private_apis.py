"""The private parts of other libraries that ebbwatch uses. Run these before raising an upper bound."""

import json
from queue import Queue

import dagster as dg
import jax
import numpy as np
import pytest
import sqlalchemy as sa
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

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
