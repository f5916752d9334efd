"""A study's state, as every page, table and message shows it. `live/state.py` works it out."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, get_args

StateName = Literal["retired", "failed", "edited", "draft", "sealed", "stale", "held", "current"]
STATE_NAMES: tuple[StateName, ...] = get_args(StateName)
"""A study is in the first of these that applies."""


@dataclass(frozen=True)
class State:
    """How a study, or one of its `markets`, stands on the day `as_of`. `reason` gives the cause and the remedy.

    A current state turns stale on the day `expires` if nothing more arrives, and is held from `next_due` until
    the next forecast is issued. `last_bar` is the last day in the files. Only a study that forecasts its markets
    apart has `markets`, by their names in the study file, and only once it is tested.
    """

    name: StateName
    reason: str
    as_of: date
    needs_action: bool = False
    expires: date | None = None
    next_due: date | None = None
    last_bar: date | None = None
    markets: dict[str, "State"] = field(default_factory=dict)

    def of_market(self, market: str) -> "State":
        """A market's own state, or else the study's."""
        return self.markets.get(market, self)

    @property
    def in_force(self) -> bool:
        """Whether the latest forecast speaks for today."""
        return self.name == "current"

    def as_json(self) -> dict[str, Any]:
        days = {"as_of": self.as_of, "expires": self.expires, "next_due": self.next_due, "last_bar": self.last_bar}
        told = {"state": self.name, "reason": self.reason, "needs_action": self.needs_action}
        markets = {market: own.as_json() for market, own in self.markets.items()}
        return told | {key: day and day.isoformat() for key, day in days.items()} | {"markets": markets}
