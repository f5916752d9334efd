from pathlib import Path

import pytest

from tests.desk import Desk, make_bars

SHARED = Path(__file__).parents[2] / "shared" / "data"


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
def _opened(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("opened"))
    desk.bars(make_bars())
    desk.study()
    desk.ok("run", "s", "--open-test")
    return desk


@pytest.fixture
def opened(_opened, tmp_path):
    """The same project after `run s --open-test`."""
    return _opened.copy(tmp_path / "opened")


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in ("EBBWATCH_PROJECT", "EBBWATCH_WEBHOOK_URL", "DAGSTER_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
