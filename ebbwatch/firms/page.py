"""The contents of a firm study's report."""

import pandas as pd

from ebbwatch import clock
from ebbwatch.firms.ranking import ranking
from ebbwatch.firms.scores import RankingScores
from ebbwatch.firms.statements import LEAST_COVERED
from ebbwatch.report.axes import Axis
from ebbwatch.report.charts import BLUE, GREY, Dots, Line, Mark, chart
from ebbwatch.report.contents import Contents, Headline, Material
from ebbwatch.report.periods import stacked


def contents(material: Material[RankingScores]) -> Contents:
    periods, labels, features = material.periods, material.output("labels"), material.output("features")
    read = [output for stage in ("statements", "prices") if (output := material.output(stage))]
    listed = _ranking(material)
    year_ends = listed["decided"].max() + pd.offsets.MonthEnd(12) if listed is not None else None
    values = {
        "coverage": labels.coverage if labels else None,
        "feature_coverage": features.coverage if features else None,
        "least_covered": LEAST_COVERED,
        "reading_notes": [note for output in read for note in output.notes],
        "ranking": listed,
        "year_ends": year_ends,
        "expired": year_ends is not None and clock.today(material.study.settings.calendar) > year_ends,
        "draw": {"years": _years, "quantiles": _quantiles, "members": _members},
    }
    tables = {
        "scores": stacked(periods, {name: _by_year(own.scores) for name, own in periods.items()}),
        "predictions": stacked(periods, {name: own.predictions for name, own in periods.items()}),
        "ranking": listed,
        "coverage": features.coverage.reset_index() if features else None,
    }
    return Contents("firms/templates/study.html", values, tables, _headline(material))


def _by_year(scores: RankingScores) -> pd.DataFrame:
    return pd.DataFrame(year.as_json() for year in scores.years)


def _ranking(material: Material[RankingScores]) -> pd.DataFrame | None:
    """The newest ranking, against the one before it: the first is set against the test's last year."""
    if not (material.test and material.log):
        return None
    earlier = material.log[-2].predictions if len(material.log) > 1 else material.test.predictions
    year_before = earlier[earlier["decided"] == earlier["decided"].max()]
    return ranking(material.log[-1].predictions, year_before, material.study.settings.portfolio)


def _years(scores: RankingScores) -> str:
    years = _by_year(scores)
    days, own, twin = (pd.to_datetime(years["decided"]), years["rank_correlation"], years["twin_rank_correlation"])
    marks = (
        Line("Chance", days, 0 * own, GREY, dashed=True),
        Dots("Linear twin", days, twin, GREY),
        Dots("Model", days, own, BLUE),
    )
    return chart("Rank correlation by year", Axis.dates(days), Axis.linear("Rank correlation", [0, *own, *twin]), marks)


def _quantiles(scores: RankingScores) -> str:
    returns = [score for name, score in scores.overall.items() if name[0] == "q"]
    means, numbers = [score.mean or 0.0 for score in returns], range(1, len(returns) + 1)
    low, high = zip(*(score.interval or [score.mean or 0.0] * 2 for score in returns), strict=True)
    x = Axis("Portfolio, lowest predictions first", 0.5, len(returns) + 0.5, {n: str(n) for n in numbers})
    marks: list[Mark] = [
        Line("", [x.low, x.high], [0, 0], GREY, dashed=True),
        Dots("Mean, with 95% interval", numbers, means, BLUE, (low, high)),
    ]
    return chart("Portfolios", x, Axis.linear("Abnormal return a year", [0, *low, *high], "+.0%"), marks)


def _members(scores: RankingScores) -> str:
    sizes, spreads = [*map(int, scores.spread_by_members)], [*scores.spread_by_members.values()]
    x, y = Axis.linear("Members", [0, *sizes]), Axis.linear("Spread of a prediction", [0, *spreads])
    return chart("Spread by ensemble size", x, y, [Line("", sizes, spreads), Dots("", sizes, spreads)])


def _headline(material: Material[RankingScores]) -> Headline:
    if not material.test:
        return Headline()
    correlation = material.test.scores.overall["rank_correlation"]
    # Half a rank correlation is about the same step from chance as an AUC less 0.5.
    strength = correlation.interval[0] / 2 if correlation.interval else None
    return Headline(f"rank correlation {correlation.shown('+.2f')}", strength)
