"""A ranking's scores, by year and overall. Firms within a year move together, so intervals are over years."""

import numpy as np
import pandas as pd
from pydantic import ConfigDict
from scipy.special import stdtrit

from ebbwatch.firms.portfolios import portfolio_returns
from ebbwatch.firms.ranks import groups, rank_correlation
from ebbwatch.firms.settings import Portfolio
from ebbwatch.scoring.scores import Figures, Scores
from ebbwatch.scoring.verdict import FALSE_SKILL
from ebbwatch.scoring.wording import VERDICTS, counted

SPREAD_OF = "spread_of_"


class Estimate(Figures):
    """A mean over years, with Student's 95% interval if there are two or more."""

    mean: float | None
    interval: tuple[float, float] | None

    def shown(self, spec: str) -> str:
        if self.mean is None:
            return "-"
        interval = " ({:{spec}} to {:{spec}})".format(*self.interval, spec=spec) if self.interval else ""
        return f"{self.mean:{spec}}{interval}"


class YearScores(Figures):
    """One year's scores. Its further fields are the portfolios' returns: `q1` upward, and `long_short`."""

    model_config = ConfigDict(extra="allow")

    decided: str
    firms: int
    rank_correlation: float
    twin_rank_correlation: float
    gain_over_twin: float
    hit_rate: float
    rmse: float | None
    rmse_of_zero: float


class RankingScores(Scores):
    """`overall` has an estimate for each of a year's scores."""

    overall: dict[str, Estimate]
    years: list[YearScores]
    spread_by_members: dict[str, float]

    def evidence(self) -> str:
        correlation, years = self.overall["rank_correlation"].shown("+.3f"), counted(len(self.years), "year")
        return f"rank correlation {correlation} over {years}; chance is 0."

    def sentences(self) -> list[str]:
        said = [f"{VERDICTS[self.verdict]}: {self.evidence()}"]
        if (gain := self.overall["gain_over_twin"]).mean:
            low, high = gain.interval or (-1, 1)
            comparison = "beats" if low > 0 else "trails" if high < 0 else "cannot be told from"
            said.append(f"The model {comparison} its linear twin: the difference is {gain.shown('+.3f')}.")
        return said

    def headline(self) -> dict[str, str]:
        return {
            "rank correlation": self.overall["rank_correlation"].shown("+.2f"),
            "linear twin": self.overall["twin_rank_correlation"].shown("+.2f"),
            "hit rate": self.overall["hit_rate"].shown(".0%"),
            "long-short": self.overall["long_short"].shown("+.0%"),
        }


def score(predictions: pd.DataFrame, portfolio: Portfolio, together: float = 1) -> RankingScores:
    """Score rows with `decided`, `y`, `prediction`, `expected` and the linear `twin`'s prediction."""
    years = pd.DataFrame({day: _year(rows) for day, rows in predictions.groupby("decided")}).T
    years = years.join(portfolio_returns(predictions, portfolio))
    overall = {name: _over_years(values) for name, values in years.drop(columns="firms").items()}
    interval = _over_years(years["rank_correlation"], together).interval
    by_year = years.astype({"firms": int}).astype(object).where(years.notna(), None)
    spreads = predictions.filter(like=SPREAD_OF).mean()
    return RankingScores(
        rows=len(predictions),
        verdict="skill" if interval and interval[0] > 0 else "no_evidence",
        overall=overall,
        years=[YearScores(decided=f"{day:%Y-%m}", **row) for day, row in by_year.to_dict("index").items()],
        spread_by_members={name.removeprefix(SPREAD_OF): spread for name, spread in spreads.items()},
    )


def _year(rows: pd.DataFrame) -> dict[str, float]:
    own, twin = rank_correlation(rows, "prediction"), rank_correlation(rows, "twin")
    return {
        "firms": len(rows),
        "rank_correlation": own,
        "twin_rank_correlation": twin,
        "gain_over_twin": own - twin,
        "hit_rate": (groups(rows["prediction"], 2) == groups(rows["y"], 2)).mean(),
        "rmse": np.sqrt(((rows["expected"] - rows["y"]) ** 2).mean()),
        "rmse_of_zero": np.sqrt((rows["y"] ** 2).mean()),
    }


def _over_years(values: pd.Series, together: float = 1) -> Estimate:
    values = values.dropna()
    if len(values) < 2:
        return Estimate(mean=values.iloc[0] if len(values) else None, interval=None)
    mean, margin = values.mean(), stdtrit(len(values) - 1, 1 - FALSE_SKILL / together) * values.sem()
    return Estimate(mean=mean, interval=(mean - margin, mean + margin))
