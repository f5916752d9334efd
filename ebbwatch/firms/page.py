"""The contents of a firm study's report."""

from typing import Any

import pandas as pd

from ebbwatch.firms import wording
from ebbwatch.index import figures
from ebbwatch.report.axes import Axis
from ebbwatch.report.charts import BLUE, GREY, Dots, Line, Mark, chart
from ebbwatch.report.contents import Contents, Headline
from ebbwatch.report.periods import periods_of, stacked
from ebbwatch.results import Results

_QUESTION = "Which firms will do better than the rest over the next twelve months?"


def contents(results: Results) -> Contents:
    periods, validation = periods_of(results), results.validation
    labels = results.store.peek("labels")
    ranking = _ranking(results.log[-1].predictions) if results.log else None
    values = {
        "periods": periods,
        "coverage": labels and labels["coverage"],
        "ranking": ranking,
        "firms": wording,
        "draw": {"years": _years, "quantiles": _quantiles, "members": _members, "learning": figures.learning_curves},
    }
    tables = {
        "scores": stacked(periods, {name: pd.DataFrame(own.scores["years"]) for name, own in periods.items()}),
        "predictions": stacked(periods, {name: own.predictions for name, own in periods.items()}),
        "leaderboard": stacked(periods, {"validation": validation.leaderboard} if validation else {}),
        "importance": stacked(periods, {"validation": validation.importance} if validation else {}),
        "ranking": ranking,
    }
    return Contents("firm_study.html", values, tables, _headline(results))


def _ranking(predictions: pd.DataFrame) -> pd.DataFrame:
    ranked = predictions.sort_values("prediction", ascending=False, kind="stable", ignore_index=True)
    return ranked[["entity", "decided", "prediction", "spread"]].assign(rank=ranked.index + 1)


def _years(scores: dict[str, Any]) -> str:
    years = pd.DataFrame(scores["years"])
    days, own, twin = (pd.to_datetime(years["decided"]), years["rank_correlation"], years["twin_rank_correlation"])
    marks = (
        Line("Chance", days, 0 * own, GREY, dashed=True),
        Dots("Linear twin", days, twin, GREY),
        Dots("Model", days, own, BLUE),
    )
    return chart("Rank correlation by year", Axis.dates(days), Axis.linear("Rank correlation", [0, *own, *twin]), marks)


def _quantiles(scores: dict[str, Any]) -> str:
    returns = [score for name, score in scores["overall"].items() if name[0] == "q"]
    means, numbers = [score["mean"] for score in returns], range(1, len(returns) + 1)
    low, high = zip(*(score["interval"] or [score["mean"]] * 2 for score in returns), strict=True)
    x = Axis("Portfolio, lowest predictions first", 0.5, len(returns) + 0.5, {n: str(n) for n in numbers})
    marks: list[Mark] = [
        Line("", [x.low, x.high], [0, 0], GREY, dashed=True),
        Dots("Mean, with 95% interval", numbers, means, BLUE, (low, high)),
    ]
    return chart("Portfolios", x, Axis.linear("Abnormal return a year", [0, *low, *high], "+.0%"), marks)


def _members(scores: dict[str, Any]) -> str:
    sizes, spreads = [*map(int, scores["spread_by_members"])], [*scores["spread_by_members"].values()]
    x, y = Axis.linear("Members", [0, *sizes]), Axis.linear("Spread of a prediction", [0, *spreads])
    return chart("Spread by ensemble size", x, y, [Line("", sizes, spreads), Dots("", sizes, spreads)])


def _headline(results: Results) -> Headline:
    forecast = f"ranked for {results.log[-1].month}" if results.log else ""
    if not results.test:
        return Headline(_QUESTION)
    correlation = results.test.scores["overall"]["rank_correlation"]
    score = f"rank correlation {wording.estimate(correlation, '+.2f')}"
    # Half a rank correlation is about the same step from chance as an AUC less 0.5.
    return Headline(_QUESTION, score, correlation["interval"][0] / 2, forecast)
