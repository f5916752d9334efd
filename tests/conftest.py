from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """Real market data that may not be redistributed."""
    if not SHARED.is_dir():
        pytest.skip("the reference data are not in ../shared/data")
    return SHARED
