"""All that the desk page says of one study, and of each of its markets."""

from dataclasses import dataclass, field
from datetime import date

from ebbwatch.evaluation.readings import Reading
from ebbwatch.market.month_so_far import MonthSoFar
from ebbwatch.report.contents import Headline
from ebbwatch.report.states import State
from ebbwatch.report.trust import Trust
from ebbwatch.scoring.scores import Verdict

DAYS_OF_A_READING = 7
"""After so many days, a reading is marked as old."""


def speaks_for_today(state: State) -> bool:
    """A forecast that only waits for the month's last bar leaves the figures good. Any other trouble stops them."""
    return state.in_force or (state.name == "held" and not state.needs_action)


@dataclass(frozen=True)
class MarketRow:
    study: str
    title: str
    state: State
    reading: Reading | None
    trust: Trust | None

    @property
    def is_running(self) -> bool:
        return self.reading is not None and speaks_for_today(self.state)

    @property
    def last_bar(self) -> date | None:
        return self.reading.as_of if self.reading else self.state.last_bar

    @property
    def age(self) -> int:
        """In days."""
        return (self.state.as_of - self.last_bar).days if self.last_bar else 0

    @property
    def is_old(self) -> bool:
        return self.age > DAYS_OF_A_READING

    @property
    def awaits_refresh(self) -> bool:
        return bool(self.last_bar and self.state.last_bar and self.state.last_bar > self.last_bar)


@dataclass(frozen=True)
class Standing:
    """A study whose file cannot be read has its name and its `state`, and nothing else.

    `evidence` is its test in sentences, and `context` what belongs beside that. A study that has no `markets` has
    its latest `forecast` in words, whether that is an `alert`, and its `month_so_far`.
    """

    name: str
    title: str
    state: State
    question: str = ""
    verdict: Verdict | None = None
    headline: Headline = field(default_factory=Headline)
    evidence: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    reuse_note: str = ""
    warnings: int = 0
    has_report: bool = False
    forecast: str = ""
    alert: bool = False
    month_so_far: MonthSoFar | None = None
    markets: list[MarketRow] = field(default_factory=list)

    @property
    def is_running(self) -> bool:
        return speaks_for_today(self.state)

    @property
    def has_stopped(self) -> bool:
        """Whether a reader could expect a forecast of it, and there is none for today."""
        return not self.is_running and self.state.name not in ("retired", "draft", "sealed")
