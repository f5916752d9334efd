import pytest

from tests.desk import on
from tests.risk.markets import new_desk


@pytest.fixture
def desk(tmp_path):
    """A project with the risk study `s`, not yet run."""
    return new_desk(tmp_path / "my 项目")


@pytest.fixture(scope="session")
def _risk_sealed(tmp_path_factory):
    desk = new_desk(tmp_path_factory.mktemp("risk_sealed"))
    desk.ok("run", "s")
    return desk


@pytest.fixture(scope="session")
def _risk_opened(_risk_sealed, tmp_path_factory):
    desk = _risk_sealed.copy(tmp_path_factory.mktemp("risk_opened"))
    with on("2019-12-31", hour=23):
        desk.ok("run", "s", "--open-test")
    return desk


@pytest.fixture
def sealed(_risk_sealed, tmp_path):
    return _risk_sealed.copy(tmp_path / "sealed")


@pytest.fixture
def opened(_risk_opened, tmp_path):
    return _risk_opened.copy(tmp_path / "opened")
