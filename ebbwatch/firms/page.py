"""The contents of a firm study's report."""

import pandas as pd

from ebbwatch.firms.scores import RankingScores
from ebbwatch.report.axes import Axis
from ebbwatch.report.charts import BLUE, GREY, Dots, Line, Mark, chart
from ebbwatch.report.contents import Contents, Headline, Material
from ebbwatch.report.periods import stacked


def contents(material: Material[RankingScores]) -> Contents:
    periods, labels = material.periods, material.output("labels")
    ranking = _ranking(material.log[-1].predictions) if material.log else None
    values = {
        "coverage": labels.coverage if labels else None,
        "draw": {"years": _years, "quantiles": _quantiles, "members": _members},
    }
    tables = {
        "scores": stacked(periods, {name: _by_year(own.scores) for name, own in periods.items()}),
        "predictions": stacked(periods, {name: own.predictions for name, own in periods.items()}),
        "ranking": ranking,
    }
    return Contents("firms/templates/study.html", values, tables, _headline(material))


def _by_year(scores: RankingScores) -> pd.DataFrame:
    return pd.DataFrame(year.as_json() for year in scores.years)


def _ranking(predictions: pd.DataFrame) -> pd.DataFrame:
    ranked = predictions.sort_values("prediction", ascending=False, kind="stable", ignore_index=True)
    return ranked[["entity", "decided", "prediction", "spread"]].assign(rank=ranked.index + 1)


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
    forecast = f"ranked for {material.log[-1].month}" if material.log else ""
    return Headline(f"rank correlation {correlation.shown('+.2f')}", strength, forecast)
