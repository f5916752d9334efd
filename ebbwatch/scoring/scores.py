"""What the scores of every kind of study have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from ebbwatch.scoring.wording import VERDICTS

Verdict = Literal["skill", "no_evidence"]


class Figures(BaseModel):
    """Numbers that the records keep and the command line prints. The fields are the keys of their JSON."""

    model_config = ConfigDict(frozen=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class Scores(Figures, ABC):
    """The scores of one period: validation, the test, or the live or the backfilled forecasts."""

    rows: int
    verdict: Verdict

    @abstractmethod
    def sentences(self) -> list[str]:
        """The scores in words, the verdict first."""

    @abstractmethod
    def evidence(self) -> str:
        """The main score in a sentence that gives no verdict, as on validation it must not."""

    @abstractmethod
    def headline(self) -> dict[str, str]:
        """The few scores that fit in a column of a table."""


@dataclass(frozen=True)
class RunningVerdict:
    """The verdict on a test and every month that has been scored since: `months` in all."""

    months: int
    verdict: Verdict

    def __str__(self) -> str:
        return (
            f"Running verdict, on the test and every month since ({self.months:,} in all): "
            f"{VERDICTS[self.verdict].lower()}. It is stricter than the test's, so that it can be read every month."
        )


class ForecastSummary(Figures, ABC):
    """One month's forecast, and how it turned out, in a few figures."""

    @abstractmethod
    def words(self) -> str:
        """The forecast as part of a sentence."""

    def plotted(self) -> tuple[str, float] | None:
        """The fraction that a chart of the forecasts shows, with its name."""
        return None

    def alarm(self) -> str | None:
        """If the forecast calls for a message, why, as part of a sentence."""
        return None


ScoresT = TypeVar("ScoresT", bound=Scores)
