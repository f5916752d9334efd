"""Which file a `[series]` table names is part of what was tried, and of what was tested."""

import numpy as np
import pytest

from tests.desk import make_bars

pytestmark = pytest.mark.slow

END = "2022-05-31"


def use(desk, file, name="s"):
    series = {"x": {"path": file, "lag_days": 1, "max_age_days": 20}}
    desk.study(name, series=series, features={"use": ["monthly_return", "mine:level"]})


def write(desk, values, file="a.csv"):
    desk.bars(values.rename("value"), file)


@pytest.fixture
def values(desk):
    """Those of a.csv. b.csv has another series."""
    desk.code("def level(bars):\n    return bars['x']\n")
    own, other = (make_bars(END, seed)["close"] / 1000 for seed in (1, 2))
    write(desk, own)
    write(desk, other, "b.csv")
    use(desk, "a.csv")
    return own


def test_each_file_is_an_attempt_and_a_copy_with_another_has_no_part_in_the_test(desk, values):
    use(desk, "b.csv")
    assert desk.ok("run", "s")["validation"]["attempts"] == 1
    use(desk, "a.csv")
    assert desk.ok("run", "s", "--open-test")["validation"]["attempts"] == 2
    first, second = desk.ok("history", "s")["attempts"]
    assert first["recipe"] != second["recipe"]

    use(desk, "b.csv", "copy")
    assert desk.say("run", "copy", "--open-test").status == 3
    assert desk.results("copy").test is None
    use(desk, "b.csv")
    assert desk.say("refresh", "s").status == 3


def test_a_revised_series_goes_through_and_one_in_other_units_is_held(desk, values):
    desk.ok("run", "s", "--open-test")
    write(desk, values * (1 + 0.01 * np.random.default_rng(0).standard_normal(len(values))))
    assert desk.ok("refresh", "s")["issued"] == 1

    desk.bars(make_bars("2021-01-29"))
    write(desk, values / 100)
    reply = desk.say("refresh", "s", "--json")
    assert (reply.status, reply.json["issued"]) == (1, 0)
    assert "Most past values of" in reply.json["held"][0]["reason"]


def test_an_accepted_gap_does_not_hold_the_months_after_it(desk, values):
    desk.ok("run", "s", "--open-test")
    write(desk, values.drop(values["2021-10-01":"2022-03-20"].index))
    desk.bars(make_bars("2022-04-29"))
    assert desk.refresh().held[0].needs_a_person
    desk.refresh(accept="the vendor has none")
    desk.bars(make_bars(END))
    refreshed = desk.refresh()
    assert (refreshed.issued, refreshed.held) == (1, [])
