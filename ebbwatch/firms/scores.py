"""A ranking's scores, by year and overall. Firms within a year move together, so intervals are over years."""

import numpy as np
import pandas as pd
from pydantic import ConfigDict
from scipy.special import stdtrit

from ebbwatch.firms.portfolios import portfolio_returns
from ebbwatch.firms.ranks import groups, rank_correlations
from ebbwatch.firms.rivals import EQUAL_RANKS, SORT_BY, rival_columns
from ebbwatch.firms.settings import Portfolio
from ebbwatch.scoring.scores import Figures, Scores
from ebbwatch.scoring.verdict import FALSE_SKILL
from ebbwatch.scoring.wording import VERDICTS, counted

SPREAD_OF = "spread_of_"
# Student's interval knows no bounds, and over few years it reaches past what a score can be.
_CORRELATION, _GAIN, _ANY = (-1.0, 1.0), (-2.0, 2.0), (-np.inf, np.inf)
_RANGES = {
    "rank_correlation": _CORRELATION,
    "twin_rank_correlation": _CORRELATION,
    "gain_over_twin": _GAIN,
    "hit_rate": (0.0, 1.0),
    "rmse": (0.0, np.inf),
    "rmse_of_zero": (0.0, np.inf),
}


class Estimate(Figures):
    """A mean over years, with Student's 95% interval if there are two or more."""

    mean: float | None
    interval: tuple[float, float] | None

    def shown(self, spec: str) -> str:
        if self.mean is None:
            return "-"
        interval = " ({:{spec}} to {:{spec}})".format(*self.interval, spec=spec) if self.interval else ""
        return f"{self.mean:{spec}}{interval}"


class Rival(Figures):
    """A plain sort on one `feature` or, with None, the mean of those ranks. `gain` is the model's lead over it."""

    feature: str | None
    rank_correlation: Estimate
    gain: Estimate

    @property
    def name(self) -> str:
        return f"the sort on {self.feature}" if self.feature else "the equally weighted ranks"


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
    """`overall` has an estimate for each of a year's scores. The best of the `rivals` comes first."""

    overall: dict[str, Estimate]
    years: list[YearScores]
    spread_by_members: dict[str, float]
    rivals: tuple[Rival, ...] = ()

    def evidence(self) -> str:
        correlation, years = self.overall["rank_correlation"].shown("+.3f"), counted(len(self.years), "year")
        return f"rank correlation {correlation} over {years}; chance is 0."

    def sentences(self) -> list[str]:
        said = [f"{VERDICTS[self.verdict]}: {self.evidence()}"]
        if (gain := self.overall["gain_over_twin"]).mean:
            said.append(f"The model {_against(gain)} its linear twin: the difference is {gain.shown('+.3f')}.")
        if self.rivals:
            best = self.rivals[0]
            said.append(
                f"The model {_against(best.gain)} the best simple rival, {best.name}: "
                f"the difference is {best.gain.shown('+.3f')}."
            )
        return said

    def headline(self) -> dict[str, str]:
        return {
            "rank correlation": self.overall["rank_correlation"].shown("+.2f"),
            "linear twin": self.overall["twin_rank_correlation"].shown("+.2f"),
            "best simple rival": self.rivals[0].rank_correlation.shown("+.2f") if self.rivals else "-",
            "hit rate": self.overall["hit_rate"].shown(".0%"),
            "long-short": self.overall["long_short"].shown("+.0%"),
        }


def score(predictions: pd.DataFrame, portfolio: Portfolio, together: float = 1) -> RankingScores:
    """Score rows with `decided`, `y`, `prediction`, `expected` and the linear `twin`'s prediction."""
    years = pd.DataFrame({day: _year(rows) for day, rows in predictions.groupby("decided")}).T
    years = years.join(portfolio_returns(predictions, portfolio))
    overall = {
        name: _over_years(values, _RANGES.get(name, _ANY)) for name, values in years.drop(columns="firms").items()
    }
    interval = _over_years(years["rank_correlation"], _CORRELATION, together).interval
    by_year = years.astype({"firms": int}).astype(object).where(years.notna(), None)
    spreads = predictions.filter(regex=f"^{SPREAD_OF}").mean()
    return RankingScores(
        rows=len(predictions),
        verdict="skill" if interval and interval[0] > 0 else "no_evidence",
        overall=overall,
        years=[YearScores(decided=f"{day:%Y-%m}", **row) for day, row in by_year.to_dict("index").items()],
        spread_by_members={name.removeprefix(SPREAD_OF): spread for name, spread in spreads.items()},
        rivals=_rivals(predictions),
    )


def _year(rows: pd.DataFrame) -> dict[str, float]:
    own, twin = rank_correlations(rows, ["prediction", "twin"]).iloc[0]
    return {
        "firms": len(rows),
        "rank_correlation": own,
        "twin_rank_correlation": twin,
        "gain_over_twin": own - twin,
        "hit_rate": (groups(rows["prediction"], 2) == groups(rows["y"], 2)).mean(),
        "rmse": np.sqrt(((rows["expected"] - rows["y"]) ** 2).mean()),
        "rmse_of_zero": np.sqrt((rows["y"] ** 2).mean()),
    }


def _rivals(predictions: pd.DataFrame) -> tuple[Rival, ...]:
    """None unless every year has them: the records may hold years that were ranked without."""
    columns = [column for column in rival_columns(predictions) if predictions[column].notna().all()]
    years = rank_correlations(predictions, ["prediction", *columns])
    return tuple(
        Rival(
            feature=None if column == EQUAL_RANKS else column.removeprefix(SORT_BY),
            rank_correlation=_over_years(years[column], _CORRELATION),
            gain=_over_years(years["prediction"] - years[column], _GAIN),
        )
        for column in years[columns].mean().sort_values(ascending=False, kind="stable").index
    )


def _over_years(values: pd.Series, bounds: tuple[float, float], together: float = 1) -> Estimate:
    values = values.dropna()
    if len(values) < 2:
        return Estimate(mean=values.iloc[0] if len(values) else None, interval=None)
    mean, margin = values.mean(), stdtrit(len(values) - 1, 1 - FALSE_SKILL / together) * values.sem()
    lowest, highest = bounds
    return Estimate(mean=mean, interval=(max(mean - margin, lowest), min(mean + margin, highest)))


def _against(gain: Estimate) -> str:
    low, high = gain.interval or _GAIN
    return "beats" if low > 0 else "trails" if high < 0 else "cannot be told from"
