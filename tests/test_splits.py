from dataclasses import asdict
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from ebbwatch.evaluation.stages import Splits
from ebbwatch.splits import Outline, PurgedWalkForward, Split, Table

ENDS = pd.date_range("2010-01-31", periods=130, freq="BME")
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def table(months, horizon):
    return pd.DataFrame({"entity": "x", "decided": ENDS[:months], "known": ENDS[horizon : months + horizon], "y": 0.0})


def needs(row, horizon):
    """The month ends whose closes a row's label depends on."""
    return set(range(row, row + horizon + 1))


def test_shares_give_the_dates_worked_by_hand():
    rows = table(20, 1)
    assert asdict(Outline.of(rows, Split().parts(rows))) == {
        "train": {"start": "2010-02", "end": "2011-02", "rows": 13},
        "validation": {"start": "2011-04", "end": "2011-05", "rows": 2},
        "test": {"start": "2011-07", "end": "2011-09", "rows": 3},
    }


def test_a_share_that_is_a_whole_number_of_rows_is_not_rounded_down():
    assert (Split().parts(table(90, 1)) == "validation").idxmax() == 63


@quick
@given(st.integers(1, 12), st.integers(1, 50), st.integers(1, 40))
def test_parts_never_overlap_and_drop_no_row_needlessly(horizon, first, length):
    rows, second = table(100, horizon), first + length
    split = Split(validation_start=ENDS[first].date().replace(day=1), test_start=ENDS[second].date())
    expected = []
    for row in range(100):
        part, later = ("train", first) if row < first else ("validation", second) if row < second else ("test", 100)
        clashes = any(needs(row, horizon) & needs(other, horizon) for other in range(later, 100))
        expected.append("purged" if clashes else part)
    parts = split.parts(rows)
    assert parts.tolist() == expected
    assert not (Splits(Table(rows), parts, None, {}).development.rows["known"] >= ENDS[second]).any()


@quick
@given(st.integers(1, 12), st.integers(14, 80), st.sampled_from(["never", "yearly", "monthly"]))
def test_each_refit_learns_every_row_that_is_clear_of_its_block_and_no_other(horizon, first, refit):
    rows = table(100, horizon)
    folds = list(PurgedWalkForward(rows["decided"], rows["known"], f"{ENDS[first]:%Y-%m}", refit).split())
    assert np.concatenate([block for _, block in folds]).tolist() == list(range(first, 100))
    assert len(folds) == {"never": 1, "yearly": ENDS[first:100].year.nunique(), "monthly": 100 - first}[refit]
    for learned, block in folds:
        clear = [row for row in range(block[0]) if not any(needs(row, horizon) & needs(b, horizon) for b in block)]
        assert learned.tolist() == clear


def test_a_window_keeps_the_latest_decision_days_of_a_panel():
    days = pd.to_datetime([f"{year}-04-30" for year in range(2000, 2006)]).repeat(2)
    walk = PurgedWalkForward(days, days + pd.DateOffset(years=1), date(2005, 1, 1), window=2, same_day=True)
    ((learned, block),) = walk.split()
    assert days[learned].year.tolist() == [2003, 2003, 2004, 2004]
    assert days[block].year.tolist() == [2005, 2005]


def test_scikit_learn_takes_the_splitter():
    rows, x = table(100, 1), np.random.default_rng(0).standard_normal((100, 1))
    walk = PurgedWalkForward(rows["decided"], rows["known"], "2015-01")
    scores = cross_val_score(LogisticRegression(), x, x[:, 0] > 0, cv=walk)
    assert len(scores) == 4
    assert scores.mean() > 0.9


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"train": 0.9, "validation": 0.1}, "less than 1"),
        ({"test_start": "2020-01-01"}, "both"),
        ({"validation_start": "2021-01-01", "test_start": "2020-01-01"}, "before"),
        ({"train": 0.5, "validation_start": "2019-01-01", "test_start": "2020-01-01"}, "either"),
    ],
)
def test_a_split_that_cannot_be_meant_is_refused(keys, words):
    with pytest.raises(ValueError, match=words):
        Split(**keys)
