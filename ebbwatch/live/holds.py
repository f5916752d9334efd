"""Holds: forecasts that are due, and are not recorded because they cannot yet be trusted."""

from dataclasses import dataclass

import pandas as pd

from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.market.wholeness import Shortfall


@dataclass(frozen=True)
class Hold:
    """`reason` gives the cause and the remedy. Unless it `needs_a_person`, the hold ends when more data come."""

    month: str
    reason: str
    needs_a_person: bool = False
    market: str = WHOLE

    @property
    def subject(self) -> str:
        """The forecast that is held, to follow "the" in a sentence."""
        return f"forecast for {f'{self.market} in ' if self.market else ''}{self.month}"


def month_after(decided: pd.Timestamp) -> str:
    """The month that a decision's forecast is about."""
    return str(decided.to_period("M") + 1)


def first_of_each_market(holds: list[Hold]) -> list[Hold]:
    """The later ones only follow from these."""
    return list({hold.market: hold for hold in reversed(holds)}.values())[::-1]


def holds_from(lacking: dict[pd.Timestamp, list[Shortfall]], study: str) -> list[Hold]:
    """A hold on the first decision that lacks something it must have, and on each one after it."""
    holds: list[Hold] = []
    for day, shortfalls in lacking.items():
        if holding := [shortfall for shortfall in shortfalls if shortfall.remedy]:
            said = " ".join(f"{shortfall.cause} {shortfall.remedy}" for shortfall in holding)
            release = f"`ebbwatch refresh {study} --accept REASON` issues the forecast all the same."
            holds.append(Hold(month_after(day), f"{said} {release}", any(each.needs_a_person for each in holding)))
        elif holds:
            holds.append(Hold(month_after(day), f"It follows the forecast for {holds[0].month}, which is held."))
    return holds
