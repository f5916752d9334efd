"""The checked data that a study's rows are built from, as far as a permanent forecast depends on them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import pandas as pd

from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.market.wholeness import Shortfall

Frames = dict[str, pd.DataFrame]
"""Frames of plain columns, by name: the form in which a history is stored."""


@dataclass(frozen=True)
class Watched:
    """A running study, as monitoring sees it.

    `rows` is the table to the end of the files, `learned` the rows of the newest refit, `live` the scored live
    forecasts, and `first_seen` each market's closes as the records first had them.
    """

    rows: pd.DataFrame
    learned: pd.DataFrame
    live: pd.DataFrame
    first_seen: dict[str, pd.Series]


@dataclass(frozen=True)
class History(ABC):
    """Each kind of study says here how to rebuild its features from its data, and when those data are whole."""

    frames: Frames

    @property
    @abstractmethod
    def days(self) -> pd.DatetimeIndex:
        """The days that have prices, in order."""

    @property
    def markets(self) -> dict[str, "History"]:
        """The history of each market that is forecast apart from the others; or this one, under `WHOLE`."""
        return {WHOLE: self}

    @property
    def set_aside(self) -> dict[str, str]:
        """The markets whose data failed a check and are absent from `markets`, each with the reason."""
        return {}

    @property
    def starts(self) -> dict[str, pd.Timestamp]:
        """Each market's first decision day, where `cut_like` cannot tell what a later start would cost."""
        return {}

    @property
    def closes(self) -> pd.Series | None:
        """The closes by day, if their revisions are to be watched."""
        return None

    @property
    def closes_by_market(self) -> dict[str, pd.Series]:
        return {name: market.closes for name, market in self.markets.items() if market.closes is not None}

    @property
    @abstractmethod
    def decision_days(self) -> pd.DatetimeIndex:
        """The days on which a forecast is made, whether or not every feature has a value then."""

    @abstractmethod
    def recent(self) -> Self:
        """As much as it takes to rebuild the last year's features."""

    @abstractmethod
    def features(self) -> pd.DataFrame:
        """`entity`, `decided` and the features, as today's code computes them."""

    def past_features(self) -> pd.DataFrame:
        """In a `recent` history, the features that today's are compared with."""
        return self.features()

    def cut_like(self, other: Self) -> Self | None:
        """This history from the day on which `other` starts, if that is later and the features could notice."""
        return None

    @abstractmethod
    def shortfalls(self, day: pd.Timestamp) -> list[Shortfall]:
        """What the inputs of the decision on `day` lack."""

    def unsettled(self, day: pd.Timestamp) -> str | None:
        """Say so if an outcome that becomes known on `day` could still change, because bars are awaited."""
        return None

    def adjustments(self) -> list[str]:
        """How these data are not simply the files' rows, in sentences. Tests of format 1 were made without that."""
        return []

    def awaited(self) -> tuple[str, str] | None:
        """The month whose forecast is due while the data have yet to reach its decision day, and why."""
        return None

    def staleness(self) -> str | None:
        """Say so if the data have stopped coming."""
        return None

    def stale_from(self) -> pd.Timestamp | None:
        """The day on which they are stale if no more come, unless that is the day when the next forecast is due."""
        return None
