import gc
import os
import sys
from pathlib import Path

import absl.logging
import pytest

from tests.desk import Desk, make_bars, on

# Optax's logger closes its stream when logging is reconfigured, as Dagster does. That must not be pytest's.
absl.logging.get_absl_handler().python_handler.stream = sys.__stderr__

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
SHARED = Path(__file__).parents[2] / "shared" / "data"


def pytest_collection_finish():
    """Spare every later garbage collection the libraries, which are all imported by now."""
    gc.freeze()


@pytest.fixture(scope="session")
def shared():
    """Real market data that may not be redistributed."""
    if not SHARED.is_dir():
        pytest.skip("the reference data are not in ../shared/data")
    return SHARED


@pytest.fixture
def desk(tmp_path):
    """A project with bars to 2020 and the study `s`, not yet run."""
    desk = Desk(tmp_path / "my 项目")
    desk.bars(make_bars())
    desk.study()
    return desk


@pytest.fixture(scope="session")
def _sealed(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("sealed"))
    desk.bars(make_bars())
    desk.study()
    desk.ok("run", "s")
    return desk


@pytest.fixture(scope="session")
def _opened(_sealed, tmp_path_factory):
    desk = _sealed.copy(tmp_path_factory.mktemp("opened"))
    with on("2020-12-31", hour=23):
        desk.ok("run", "s", "--open-test")
    return desk


@pytest.fixture
def sealed(_sealed, tmp_path):
    """The same project after `run s`."""
    return _sealed.copy(tmp_path / "sealed")


@pytest.fixture
def opened(_opened, tmp_path):
    """The same project after `run s --open-test` on the sample's last evening."""
    return _opened.copy(tmp_path / "opened")


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in ("EBBWATCH_PROJECT", "EBBWATCH_WEBHOOK_URL", "EBBWATCH_NOTIFY", "DAGSTER_HOME"):
        monkeypatch.delenv(name, raising=False)
