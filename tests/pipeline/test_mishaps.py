"""Two years of a tested study's life, with random mishaps mixed in."""

import itertools
from contextlib import contextmanager, nullcontext, suppress

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

from data_checks.index import SUITES
from ebbwatch.calendars import sessions
from ebbwatch.errors import DataError, EbbwatchError
from ebbwatch.live.forecasts import refresh
from ebbwatch.records.gate import Gate
from tests.desk import Desk, make_bars, on

pytestmark = pytest.mark.slow

MONTHS = pd.period_range("2021-01", "2022-12", freq="M")
BARS = make_bars("2023-01-31")["2013":]
BARS = BARS.loc[sessions("XNYS", BARS.index[0], BARS.index[-1])]
FEAR = make_bars("2023-01-31", seed=1)["close"].pct_change().abs().rolling(5).mean().dropna().rename("fear")
STUDY = {
    "data": {"calendar": "XNYS"},
    "series": {"fear": {"path": "fear.csv", "lag_days": 1}},
    "features": {"use": ["monthly_return", "log_ewm_volatility_20d", "volume_growth", "fear"]},
    "split": {"validation_start": "2017-01-01", "refit": "yearly"},
}


def month_end(bars):
    return bars[: bars.index[-1].replace(day=1) - pd.Timedelta(days=1)].index[-1]


def unfinished(bars, fear, draws):
    bars = bars[: month_end(bars)].copy()
    bars.loc[bars.index[-1]] *= [1, 0.99, 0.99, 0.2]
    return bars, fear


def misdated(bars, fear, draws):
    return bars.rename({bars.index[-1]: bars.index[-1] + pd.DateOffset(months=1)}), fear


# Each takes the whole exports of a day early in a month.
MISHAPS = {
    "late": lambda bars, fear, draws: (bars[: -draws.integers(4, 30)], fear),
    "last session missing": lambda bars, fear, draws: (bars.drop(month_end(bars)), fear),
    "a session missing": lambda bars, fear, draws: (bars.drop(bars.index[-draws.integers(8, 60)]), fear),
    "unfinished": unfinished,
    "misdated": misdated,
    "start cut": lambda bars, fear, draws: (bars[draws.integers(30, 1900) :], fear),
    "series behind": lambda bars, fear, draws: (bars, fear[: -draws.integers(5, 70)]),
    "series cut": lambda bars, fear, draws: (bars, fear[draws.integers(900, 2500) :]),
    "killed": lambda bars, fear, draws: (bars, fear),
}


class Killed(BaseException):
    """Nothing catches this, and what is not committed is lost. tests/records/test_crashes.py kills real processes."""


@contextmanager
def killed_at(write):
    writes = itertools.count()

    def count(connection, cursor, statement, *_):
        if statement.startswith("INSERT") and next(writes) == write:
            raise Killed

    sa.event.listen(sa.Engine, "before_cursor_execute", count)
    try:
        with suppress(Killed):
            yield
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", count)


def feed(desk, bars, fear, *, checked=False):
    """A refresh without Dagster. Whole exports pass every check, so only the others are `checked`."""

    def check(stage, values):
        if any(suite.run(values).blocks for suite in SUITES[stage]):
            raise DataError(stage)

    desk.bars(bars)
    fear.to_csv(desk.root / "fear.csv")
    state = desk.state()
    with suppress(EbbwatchError) if checked else nullcontext():
        latest = state.study.graph.latest_rows.run(state.study.inputs(), check if checked else None)
        refresh(Gate(state.records, state.study, latest.fingerprints), state.store, state.test, latest)


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    """The study just after its test, and its forecasts if nothing goes wrong."""
    desk = Desk(tmp_path_factory.mktemp("tested"))
    desk.bars(BARS[:"2020"])
    FEAR[:"2020"].to_csv(desk.root / "fear.csv")
    desk.study(**STUDY)
    with on("2021-01-01"):
        desk.ok("run", "s", "--open-test")
    undisturbed = desk.copy(tmp_path_factory.mktemp("undisturbed"))
    feed(undisturbed, BARS[:"2023-01-06"], FEAR)
    return desk, {each["month"]: each for each in undisturbed.results().forecasts}


@pytest.mark.parametrize("seed", range(6))
def test_every_forecast_is_the_undisturbed_one_or_says_why_not_and_none_is_lost(tested, tmp_path, seed):
    desk, expected = tested[0].copy(tmp_path), tested[1]
    draws = np.random.default_rng(seed)
    for month, mishap in zip(MONTHS, draws.permutation([*MISHAPS] * 3), strict=False):
        today = month.start_time + pd.Timedelta(days=int(draws.choice([6, 13])))
        yesterday = today - pd.Timedelta(days=1)
        exports = MISHAPS[mishap](BARS[:yesterday], FEAR[:yesterday], draws)
        with on(today):
            with killed_at(draws.integers(8) if mishap == "killed" else -1):
                feed(desk, *exports, checked=mishap != "killed")
            if draws.random() < 0.2:
                feed(desk, *exports, checked=True)
    with on("2023-01-09"):
        feed(desk, BARS[:"2023-01-06"], FEAR[:"2023-01-06"])

    log = desk.results().forecasts
    assert [each["month"] for each in log] == list(expected)
    plain = [each for each in log if not each["notes"]]
    assert len(plain) >= 8, "most mishaps leave no mark"
    for each in plain:
        assert each["probability"] == pytest.approx(expected[each["month"]]["probability"], abs=1e-6), each["month"]
    for each, following in itertools.pairwise(log):
        assert each["outcome"] == expected[each["month"]]["outcome"] or following["notes"]
