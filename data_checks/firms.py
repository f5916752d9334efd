"""The checks on a firm study's own stages. Their evidence holds no firm's return."""

import numpy as np
import pandas as pd

from data_checks.adapter import Check, Suite, flag, only, watchlist
from ebbwatch.firms.settings import Timing
from ebbwatch.firms.statements import months_since

# No market requires annual reports sooner.
_SHORTEST_LAG = 2
_FEWEST_FIRMS, _LEAST_COVERED = 10, 0.5


def _by(place: pd.Series, firm: pd.Series, sound: dict[str, pd.Series]) -> pd.DataFrame:
    """A row for each place: whether all its rows are sound, and the first firm whose row is not."""
    found = pd.DataFrame(sound).groupby(place, dropna=False).all()
    named = {f"{name}_firm": firm[~own].groupby(place[~own]).first() for name, own in sound.items()}
    return found.assign(**named)


def _firm_flag(name: str, holds: str, remedy: str) -> Check:
    return flag(name, holds, remedy, detail=f"{name}_firm")


def _statements(statements: pd.DataFrame) -> pd.DataFrame:
    keyed = statements["firm"].notna() & statements["period_end"].notna()
    sound = {
        "statements_unique": keyed & ~statements.duplicated(["firm", "period_end", "published"]),
        "published_after_period": keyed & ~(statements["published"] < statements["period_end"]),
    }
    return _by(statements["period_end"], statements["firm"], sound)


STATEMENTS = Suite(
    "statements",
    _statements,
    [
        _firm_flag(
            "statements_unique",
            "A firm has one statement for each period, or one for each publication date.",
            "Give a restatement its publication date, or delete it.",
        ),
        _firm_flag("published_after_period", "No statement is published before its period ends.", "Correct the date."),
    ],
)


def _prices(prices: pd.DataFrame) -> pd.DataFrame:
    sound = {
        "prices_unique": prices["date"].notna() & ~prices.duplicated(["firm", "date"]),
        "prices_positive": np.isfinite(prices["close"].astype(float)) & (prices["close"] > 0),
    }
    found = _by(prices["date"].dt.to_period("M"), prices["firm"], sound)
    months = found.index.dropna()
    every = pd.period_range(months.min(), months.max()) if len(months) else months
    absent = pd.DataFrame(dict.fromkeys(sound, True), every.difference(months))
    return pd.concat([found.assign(price_months_consecutive=True), absent.assign(price_months_consecutive=False)])


PRICES = Suite(
    "prices",
    _prices,
    [
        _firm_flag("prices_unique", "A firm has one price a day.", "Delete the wrong row."),
        _firm_flag("prices_positive", "Each price is positive and finite.", "Correct or delete the row."),
        flag("price_months_consecutive", "Each month has prices.", "Add them, or start the sample later."),
    ],
)


def _years(features: pd.DataFrame, audit: pd.DataFrame, timing: Timing) -> pd.DataFrame:
    age, undated = months_since(features["period_end"], features["decided"]), features["published"].isna()
    sound = {
        "one_row_a_firm_and_year": features["entity"].notna() & ~features.duplicated(["entity", "decided"]),
        "lag_respected": (age >= timing.lag_months)
        & (features["published"] <= features["decided"]).where(~undated, age >= _SHORTEST_LAG),
    }
    return _by(features["decided"], features["entity"], sound).join(audit)


FEATURES = Suite(
    "firm_features",
    _years,
    [
        _firm_flag("one_row_a_firm_and_year", "A firm is in each year once.", "Remove the repeated rows."),
        _firm_flag(
            "lag_respected",
            f"Each statement is used after its lag and its publication; with no publication date, after at "
            f"least {_SHORTEST_LAG} months.",
            "It would not have been public yet. Raise timing.lag_months.",
        ),
        Check(
            "no_survivor_filter",
            "Each year's firms are the same when both files are cut at its formation day.",
            only("firms_differ", 0),
            "The sample depends on what happened later.",
            detail="firms",
        ),
        Check(
            "no_look_ahead",
            "Each year's values are the same when both files are cut at its formation day.",
            only("values_differ", 0),
            "They depend on a later statement or a later year.",
            detail="first",
        ),
    ],
)


def _labels(labels: pd.DataFrame, features: pd.DataFrame, coverage: pd.DataFrame) -> pd.DataFrame:
    decided, known = labels["decided"], labels["known"]
    inside = (
        (months_since(decided, known) == 12)
        & (months_since(labels["bought"], decided) == 0)
        & labels["sold"].between(labels["bought"], known)
    )
    found = _by(decided, labels["entity"], {"returns_inside_window": inside})
    years, counts = labels.groupby("decided")["y"], coverage.set_index("decided")
    return found.assign(
        abnormal_returns_average_zero=years.mean().abs() < 1e-9,
        every_firm_labelled=years.count()
        == features.groupby("decided").size().reindex(found.index[found.index.notna()]),
        coverage_enough=(counts["firms"] >= _FEWEST_FIRMS) & (counts["firms"] >= _LEAST_COVERED * counts["trading"]),
        covered=counts["firms"].astype(str) + " of " + counts["trading"].astype(str) + " trading firms",
    )


LABELS = Suite(
    "firm_labels",
    _labels,
    [
        _firm_flag(
            "returns_inside_window",
            "Each return runs from its formation day to at most twelve months later.",
            "The history may be too short for one whole year: give a longer sample.",
        ),
        flag(
            "abnormal_returns_average_zero", "Each year's abnormal returns average zero.", "Subtract that year's mean."
        ),
        flag("every_firm_labelled", "Each firm of a year has a return, even if it stops trading.", "Keep those firms."),
        flag(
            "coverage_enough",
            f"Each year has {_FEWEST_FIRMS} firms or more, and half of those trading.",
            "Those years say little: add statements, or start the sample later.",
            "warning",
            "covered",
        ),
    ],
)

SURVIVORS = watchlist(
    "survivors",
    {"firms_leave": ("Some firms leave the panel.", "Results on survivors are too good: add the delisted firms.")},
)
