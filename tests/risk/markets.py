"""A risk study of three made-up markets. `c` has closes alone, and `b` keeps a holiday at the end of each January."""

from tests.desk import Desk, make_bars

NAMES = ("a", "b", "c")
RISK = {
    "kind": "risk",
    "markets": {name: {"path": f"{name}.csv"} for name in NAMES},
    "sample": {"start": "2011-01-01", "end": "2019-12-31"},
    "split": {"validation_start": "2016-01-01", "test_start": "2018-01-01"},
}


def market(name, end="2019-12-31"):
    bars = make_bars(end, seed=ord(name))
    if name == "b":
        return bars[(bars.index.month > 1) | (bars.index.day < 29)]
    return bars[["close"]] if name == "c" else bars


def write_markets(desk, end="2019-12-31", names=NAMES):
    for name in names:
        desk.bars(market(name, end), f"{name}.csv")


def study(desk, name="s", **tables):
    desk.study(name, RISK, **tables)


def with_markets(desk, markets, name="s"):
    """The study with exactly these markets, given by name and file."""
    desk.study(name, RISK | {"markets": {market: {"path": f"{file}.csv"} for market, file in markets.items()}})


def new_desk(root):
    desk = Desk(root)
    write_markets(desk)
    study(desk)
    return desk
