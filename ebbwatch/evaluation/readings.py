"""A reading: the tested model at a market's latest bar. It is no part of the evidence, and enters no record."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from ebbwatch.market.month_so_far import MonthSoFar


@dataclass(frozen=True)
class Reading:
    """A market's risk over the 21 sessions after `as_of`.

    `volatility` is the median, by the year. `var_95` and `es_95` are losses, as positive fractions. `alert` says
    that the `drawdown_probability`, of a fall beyond `drawdown_level`, has reached the study's threshold.

    The rest come from the same model on earlier bars. What is usual is taken over a reading a week for `years` years,
    and `rank` is the share of those with a lower volatility. `past_year` has the last of them, oldest first.
    """

    market: str
    title: str
    as_of: date
    volatility: float
    volatility_interval: tuple[float, float]
    drawdown_level: float
    drawdown_probability: float
    var_95: float
    es_95: float
    alert: bool
    month_so_far: MonthSoFar
    usual_volatility: float
    usual_drawdown_probability: float
    years: float
    rank: float
    volatility_a_week_ago: float | None
    volatility_a_month_ago: float | None
    past_year: list[float]

    @property
    def times_usual(self) -> float:
        return self.volatility / self.usual_volatility

    @property
    def position(self) -> float:
        """The share of a full holding that has no more than the market's usual volatility."""
        return min(1.0, 1 / self.times_usual)

    def as_json(self) -> dict[str, Any]:
        figures = {name: value for name, value in vars(self).items() if name != "past_year"}
        return figures | {
            "as_of": self.as_of.isoformat(),
            "month_so_far": self.month_so_far.as_json(),
            "position": self.position,
        }

    def words(self) -> str:
        """As part of a sentence."""
        return (
            f"{'ALERT' if self.alert else 'no alert'}, volatility {self.volatility:.0%} "
            f"(usually {self.usual_volatility:.0%}), a chance of {self.drawdown_probability:.0%} of a drawdown over "
            f"{100 * self.drawdown_level:g}% (usually {self.usual_drawdown_probability:.0%}), "
            f"95% value at risk {self.var_95:.1%}, expected shortfall {self.es_95:.1%}"
        )
