"""The rows of format 1, converted in place to those of format 2."""

from typing import Any

import pandas as pd

from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.market.months import monthly_returns
from ebbwatch.records.months import Months
from ebbwatch.records.schema import WEBHOOK

Row = dict[str, Any]
Tables = dict[str, list[Row]]

# The tags of the recipes that were bundled as examples in the days of format 1.
_EXAMPLES = {
    "hs300": "839641af",
    "hs300_drawdown": "f2ce7995",
    "hs300_volatility": "cc502e12",
    "simulated_firms": "4b7e33df",
}


def convert(tables: Tables) -> None:
    tags = {recipe["id"]: recipe["tag"] for recipe in tables["recipes"]}
    for line in tables["ledger"]:
        is_example = _EXAMPLES.get(line["study"]) == tags[line["recipe"]] and not line["reason"]
        line.update(entry=line["id"], example=is_example)
    tables["attempts"] = _attempts(tables)
    tables["returns"] = [row | {"firms": []} for row in tables["returns"]] + _all_that_was_seen(tables)
    for number, row in enumerate(tables["returns"], 1):
        row.update(id=number)
    for forecast in tables["forecasts"]:
        forecast.update(contributions=forecast.pop("shares"), notes=[])
    for recipe in tables["recipes"]:
        recipe.update(partial=True, inputs={})
    for opening in tables["openings"]:
        del opening["outcome"]
        opening.update(markets={WHOLE: opening.pop("series")}, versions={}, opened_with=[], attempts=None)
    for message in tables["messages"]:
        message.update(receivers=[WEBHOOK], covers=[])
    for delivery in tables["deliveries"]:
        delivery.update(receiver=WEBHOOK, result="delivered")


def _attempts(tables: Tables) -> list[Row]:
    """One for each run of a recipe. Unless it was opened, all that is known of its validation is the last month."""
    candidates = {recipe["id"]: len(recipe["settings"]["models"]) for recipe in tables["recipes"]}
    opened = {(opening["recipe"], opening["series"]): opening for opening in tables["openings"]}
    attempts = {}
    for line in [line for line in tables["ledger"] if line["use"] == "development"]:
        known: Row = {"first": line["last"], "text": None, "scores": None}
        if opening := opened.get((line["recipe"], line["series"])):
            first = Months.of(opening["validation"]["predictions"]).first
            known = {"first": first, "text": opening["text"], "scores": opening["validation"]["scores"]}
        attempts[line["study"], line["recipe"], line["series"]] = {
            **{name: line[name] for name in ("id", "at", "study", "recipe", "last", "example")},
            **{"series": [line["series"]], "outcomes": [line["outcome"]]},
            **{"candidates": candidates[line["recipe"]], **known},
        }
    return list(attempts.values())


def _all_that_was_seen(tables: Tables) -> list[Row]:
    """Format 1 knew a series by its sample's returns alone. Its later closes, and a panel's firms, lie elsewhere."""
    seen = []
    for opening in tables["openings"]:
        batches = [row["closes"] for row in tables["closes"] if row["opening"] == opening["id"]]
        closes = pd.Series({pd.Timestamp(day): close for batch in batches for day, close in batch.items()})
        # The last month may not have been over.
        returns = monthly_returns(closes.sort_index().resample("ME").last().dropna()[:-1]) if len(closes) else {}
        known = {month for row in tables["returns"] if row["series"] == opening["series"] for month in row["by_month"]}
        results = [row["predictions"] for row in tables["results"] if row["opening"] == opening["id"]]
        entities = pd.concat([opening["validation"]["predictions"], *results])["entity"]
        seen.append(
            {
                "series": opening["series"],
                "at": opening["at"],
                "by_month": {month: value for month, value in returns.items() if month not in known},
                "firms": sorted(entities.unique()) if opening["outcome"] == "abnormal_return" else [],
            }
        )
    return seen
