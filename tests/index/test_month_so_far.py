import numpy as np
import pandas as pd
import pytest

from ebbwatch.index.labels import outcomes
from ebbwatch.index.month_so_far import against_label
from ebbwatch.index.settings import Label
from ebbwatch.market.month_so_far import in_sentences


def closes(*values):
    return pd.Series(values, pd.bdate_range("2021-04-30", periods=len(values)), float)


def test_a_drawdown_that_has_been_won_back_has_still_happened():
    month = against_label(closes(100, 110, 99, 105), Label(kind="drawdown", level=0.08))
    assert month.words() == (
        "up 5.0% in the month to 2021-05-05, with a drawdown of 10.0%: a drawdown over 8% has already happened"
    )


def test_markets_that_fall_together_take_few_sentences_and_the_worst_comes_first():
    ends = {"a": 101, "b": 97, "c": 90, "d": 85, "e": 99}
    label = Label(kind="drawdown", level=0.08)
    assert in_sentences({name: against_label(closes(100, end), label) for name, end in ends.items()}) == [
        "d is down 15.0% in the month to 2021-05-03, with a drawdown of 15.0%: "
        "a drawdown over 8% has already happened.",
        "The event has also happened in c (down 10.0%).",
        "Also falling: b (down 3.0%).",
    ]


def test_a_loss_is_not_settled_before_the_months_end():
    assert not against_label(closes(100, 80), Label(kind="return")).happened


@pytest.mark.parametrize("kind", ["drawdown", "volatility"])
def test_what_is_said_to_have_happened_is_what_the_label_says_at_the_months_end(kind):
    draws, label, said = np.random.default_rng(0), Label(kind=kind), 0
    for _ in range(200):
        returns = np.concatenate([[0], draws.normal(0, 0.03, 8), draws.normal(0, 0.001, 13)])
        path = closes(*100 * np.cumprod(1 + returns))
        if against_label(path.iloc[:9], label).happened:
            said += 1
            assert outcomes(path, path.index[:1], path.index[-1:], label) == [1]
    assert 20 < said < 200
