import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

from ebbwatch.models.fitting import fit
from ebbwatch.models.kinds import ModelSettings


@pytest.fixture(scope="session")
def parse():
    adapter = TypeAdapter(ModelSettings)
    return lambda kind, **settings: adapter.validate_python({"kind": kind, **settings})


@pytest.fixture(scope="session")
def table_of():
    """A monthly table. `days` is rows by days, oldest first."""

    def build(x, y, days=None):
        months = pd.date_range("1950-01-31", periods=len(y) + 1, freq="ME")
        keys = {"entity": "index", "decided": months[:-1], "known": months[1:], "y": np.asarray(y, float)}
        plain = {f"x{number}": column for number, column in enumerate(x.T)}
        lags = {} if days is None else {f"return[t-{lag}]": day for lag, day in enumerate(days.T[::-1])}
        return pd.DataFrame(keys | plain | lags)

    return build


@pytest.fixture(scope="session")
def fitted(parse):
    """Fit one kind on every row of a table."""

    def fit_all(table, kind, target="event", **settings):
        (model,) = fit(parse(kind, **settings), table, [np.arange(len(table))], target)
        return model

    return fit_all


@pytest.fixture(scope="session")
def sample():
    """Standardised inputs, and a standardised value that depends on them."""
    random = np.random.default_rng(0)
    x = random.normal(size=(120, 3))
    y = x[:, 0] + x[:, 1] * x[:, 2] + random.normal(0, 0.3, 120)
    return (x - x.mean(axis=0)) / x.std(axis=0), (y - y.mean()) / y.std()
