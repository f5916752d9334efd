import numpy as np
import pandas as pd
import pytest

from ebbwatch.reading.bars import read_bar_file
from ebbwatch.reading.source import DataSettings


def walk(days, seed=0):
    """Sound bars in whole cents."""
    random = np.random.default_rng(seed)
    close = 3000 * np.exp(random.normal(0, 0.012, len(days)).cumsum())
    volume = random.integers(2_000_000, 3_000_000, len(days)).astype(float)
    spread = 1 + random.uniform(0.002, 0.02, len(days))
    columns = {"open": close * 1.001, "high": close * spread, "low": close / spread, "close": close}
    columns |= {"volume": volume, "turnover": volume * close}
    return pd.DataFrame(columns, pd.DatetimeIndex(days, name="date", freq=None).as_unit("ns")).round(2)


@pytest.fixture
def make_bars():
    return walk


@pytest.fixture
def bars():
    return walk(pd.bdate_range("2023-03-01", "2023-05-31"))


@pytest.fixture
def path(tmp_path):
    """No extension: the reader goes by the contents."""
    return tmp_path / "bars"


@pytest.fixture
def read(path):
    def read(text=None, encoding="utf-8", **settings):
        if text is not None:
            path.write_bytes(text.encode(encoding))
        return read_bar_file(path, DataSettings(path=str(path), **settings))

    return read
