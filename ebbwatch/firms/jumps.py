"""Jumps in firms' month-end prices, measured so that bad prints and splits stand apart from real moves."""

import numpy as np
import pandas as pd

from ebbwatch.firms.settings import Prices

# The limits are factors, beyond the median firm's move. Real firms have lost five sixths in a month, and have
# come back from a suspension fourteen times dearer; none did that and went straight back.
THERE_AND_BACK = 5
ONE_WAY = 30
# A two-for-one split in a good month, and a consolidation of five shares in a bad one.
SPLIT, CONSOLIDATION = 1.7, 4
# A crash comes among other wild months. A split comes out of the blue: this many times the moves around it.
OUT_OF_THE_BLUE = 12
_MONTHS_AROUND = 3


def jumps(monthly: pd.DataFrame, settings: Prices) -> pd.DataFrame:
    """A row for each firm and month. A measure is null where it does not apply, or the user accepts the price.

    `fall` and `rise` are the factors by which the price moved from the month before, unless it comes back from
    a suspension. `there_and_back` is the smaller leg of a move that the next month undoes. `suddenness` is the
    size of a fall as deep as a split, against the firm's moves in the months around it.
    """
    firms = pd.factorize(monthly["firm"])[0]
    before = monthly[["close", "month", "trading"]].groupby(firms).shift()
    move = np.log((monthly["close"] / before["close"]).where(lambda ratio: (ratio > 0) & np.isfinite(ratio)))
    move -= move.groupby(monthly["month"]).transform("median")
    next_move = move.groupby(firms).shift(-1)
    there_and_back = np.minimum(move.abs(), next_move.abs()).where(move * next_move < 0)

    resumes = before["trading"].eq(False) | (monthly["month"] - before["month"] > pd.Timedelta(days=31))
    # The way back from a bad print is no second fault.
    returns = there_and_back.groupby(firms).shift() > np.log(THERE_AND_BACK)
    plain_move = move.mask(resumes | returns)
    sizes = move.abs().groupby(firms)
    around = pd.concat([sizes.shift(n) for n in range(-_MONTHS_AROUND, _MONTHS_AROUND + 1) if n], axis=1).mean(axis=1)
    measures = pd.DataFrame(
        {
            "fall": np.exp(-plain_move),
            "rise": np.exp(plain_move),
            "there_and_back": np.exp(there_and_back),
            "suddenness": (-plain_move / around).where(-plain_move > np.log(SPLIT)),
        }
    )
    for firm, days in settings.accept.items():
        measures[(monthly["firm"] == firm) & monthly["date"].isin(pd.to_datetime(list(days)))] = np.nan
    return monthly[["firm", "date"]].join(measures)
