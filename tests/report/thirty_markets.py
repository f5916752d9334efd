"""A project of made-up markets in every state, as of Monday 2020-03-23. docs/images/desk.png shows its page."""

import numpy as np

from tests.desk import Desk, make_bars, on
from tests.risk.markets import RISK

MONDAY, FRIDAY = "2020-03-23", "2020-03-20"
LONG_NAME = "Meridian_Developed_Small_Cap_Total_Ret_X"
_PLACES = ("Alder", "Birch", "Cedar", "Elm", "Hazel", "Juniper", "Larch", "Maple", "Rowan", "Willow")
NAMES = [LONG_NAME, *(f"{place}_{size}" for size in (50, 100, 300) for place in _PLACES)][:30]
CRASHED, SHAKEN, BROKEN, LATE, ADDED = "Maple_100", "Elm_50", "Birch_300", "Cedar_100", "Rowan_300"
STALE = {"Hazel_50": "2019-12-31", "Larch_100": "2020-01-17", "Willow_50": "2020-02-14"}


def bars_of(name):
    bars = make_bars(STALE.get(name, "2020-03-11" if name == LATE else FRIDAY), seed=100 + NAMES.index(name))
    falls = {CRASHED: [-0.03, 0.02, -0.06, -0.04, 0.01], SHAKEN: [0.02, -0.03, -0.02]}.get(name, [])
    for column in ("high", "low", "close") if falls else ():
        bars.loc[bars.index[-len(falls) :], column] *= np.cumprod(1 + np.array(falls))
    if name == BROKEN:
        bars.loc["2020-03-17", "close"] *= -1
    return bars.round(2)


def _risk_study(desk, names):
    markets = {name: {"path": f"{name}.csv", "title": name.replace("_", " ")} for name in names}
    markets[LONG_NAME].pop("title")
    split = {"validation_start": "2015-01-01", "test_start": "2016-01-01"}
    sample = {"start": "2010-01-01", "end": "2019-12-31"}
    desk.study("world", RISK | {"title": "Simulated markets", "markets": markets, "split": split, "sample": sample})


def build(root):
    desk = Desk(root)
    for name in NAMES:
        desk.bars(bars_of(name).loc[:"2019-12-31"], f"{name}.csv")
    _risk_study(desk, [name for name in NAMES if name != ADDED])
    index = {"sample": {"end": "2019-12-31"}, "split": {"validation_start": "2015-01-01", "test_start": "2017-01-01"}}
    for seed, name in enumerate(("oak", "pine", "yew")):
        desk.bars(make_bars("2019-12-31", seed), f"{name}.csv")
        desk.study(name, data={"path": f"{name}.csv"}, label={"kind": "drawdown"}, **index)
    with on("2019-12-31", hour=23):
        desk.ok("run", "yew")
        for name in ("world", "oak", "pine"):
            desk.ok("run", name, "--open-test")

    for name in NAMES:
        desk.bars(bars_of(name), f"{name}.csv")
    _risk_study(desk, NAMES)
    desk.bars(make_bars(FRIDAY, 0), "oak.csv")
    desk.study("pine", data={"path": "pine.csv"}, label={"kind": "drawdown", "level": 0.06}, **index)
    with on(MONDAY, hour=7):
        desk.say("refresh", "oak")
        desk.say("refresh", "world")
    return desk
