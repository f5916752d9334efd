"""A firm study's suites, by stage. A failure names a day and a firm, and never a firm's return."""

import pandas as pd

from data_checks import gxe, models, monitoring, splits
from data_checks.features import never
from data_checks.suite import Check, Expectations, Suite, concerns, equal, filled, finite, ordered
from ebbwatch import clock
from ebbwatch.firms import jumps, targets
from ebbwatch.firms.panels import months_since
from ebbwatch.firms.statement_file import Statements
from ebbwatch.firms.statements import LEAST_COVERED, Formation
from ebbwatch.firms.table import FirmFeatures, FirmLabels, MonthlyPrices, PriceFile, prices_in
from ebbwatch.reading.files import some
from ebbwatch.stages import Span

# No market requires annual reports sooner.
_SHORTEST_LAG = 2
_FEWEST_FIRMS, _LEAST_IN_SAMPLE = 10, 0.5
_ROUNDING = 1e-9


def _once(*columns: str) -> Expectations:
    return [*filled(*columns), gxe.ExpectCompoundColumnsToBeUnique(column_list=list(columns))]


def _statements(statements: Statements) -> pd.DataFrame:
    rows = statements.rows[["firm", "period_end", "published"]]
    return rows.assign(version=rows["published"].fillna(pd.Timestamp.min)).set_axis(rows["period_end"].array)


STATEMENTS = Suite(
    "statements",
    _statements,
    [
        Check(
            "statements_unique",
            "A firm has one statement for each period, or one for each publication date.",
            lambda: _once("firm", "period_end", "version"),
            "Give a restatement its publication date, or delete it.",
            detail="{firm}",
        ),
        Check(
            "published_after_period",
            "No statement is published before its period ends.",
            lambda: ordered("period_end", "published", or_equal=True),
            "Correct the date.",
            detail="{firm}",
        ),
    ],
)


def _unread_days(statements: Statements) -> dict[str, str | None]:
    headers = some(statements.unread_days)
    return {"publication_days_read": f"No day of publication is read, and {headers} could be one" if headers else None}


PUBLICATION = concerns(
    "publication",
    {
        "publication_days_read": (
            "The statements' days of publication are read, if the file has them.",
            'A late filing would be used before it came out. Under [data], set columns = { published = "HEADER" }.',
        )
    },
    _unread_days,
)


def _prices(price_file: PriceFile, span: Span) -> pd.DataFrame:
    rows = prices_in(price_file, span)
    return rows.assign(date=rows["date"].dt.as_unit("ns")).set_axis(rows["date"].array)


def _no_future_prices(price_file: PriceFile) -> Expectations:
    today = clock.latest_possible_day(price_file.settings.calendar)
    return [gxe.ExpectColumnValuesToBeBetween(column="date", max_value=today.to_pydatetime())]


PRICES = Suite(
    "prices",
    _prices,
    [
        Check(
            "prices_unique",
            "A firm has one price a day.",
            lambda: _once("firm", "date"),
            "Delete the wrong row.",
            detail="{firm}",
        ),
        Check(
            "prices_positive",
            "Each price is positive and finite.",
            lambda: filled("close") + finite("close", above=0),
            "Correct or delete the row.",
            detail="{firm}",
        ),
        Check(
            "no_future_prices",
            "No price is dated after today.",
            _no_future_prices,
            "Correct or delete those rows; or, if they are right, this machine's clock.",
            detail="{firm}",
        ),
    ],
)


def _price_months(prices: MonthlyPrices) -> pd.DataFrame:
    firms = prices.rows.groupby("month").size().to_period("M")
    months = pd.period_range(firms.index.min(), firms.index.max()) if len(firms) else firms.index
    return firms.reindex(months).to_frame("firms")


PRICE_MONTHS = Suite(
    "price_months",
    _price_months,
    [
        Check(
            "price_months_consecutive",
            "Each month has prices.",
            lambda: filled("firms"),
            "Add them, or start the sample later.",
        )
    ],
)


def _jumps(prices: MonthlyPrices, price_file: PriceFile) -> pd.DataFrame:
    rows = jumps.jumps(prices.rows, price_file.settings)
    return rows.set_axis(rows["date"].array)


def _at_most(**limits: float) -> Expectations:
    return [gxe.ExpectColumnValuesToBeBetween(column=column, max_value=limit) for column, limit in limits.items()]


def _no_splits(price_file: PriceFile) -> Expectations:
    """Month ends cannot tell a split from a crash, so closes that nothing says are adjusted may have neither."""
    return [] if price_file.contents.adjusted else _at_most(fall=jumps.SPLIT, rise=jumps.CONSOLIDATION)


_ACCEPT = 'If the move is real, say why under [prices]: accept = { "FIRM" = { 2015-04-30 = "REASON" } }.'

JUMPS = Suite(
    "price_jumps",
    _jumps,
    [
        Check(
            "no_bad_prints",
            f"No month-end price moves {jumps.THERE_AND_BACK}-fold and straight back, or {jumps.ONE_WAY}-fold "
            "without a suspension.",
            lambda: _at_most(there_and_back=jumps.THERE_AND_BACK, fall=jumps.ONE_WAY, rise=jumps.ONE_WAY),
            f"Correct the price. {_ACCEPT}",
            detail="{firm}",
        ),
        Check(
            "splits_adjusted",
            "The closes are known to be adjusted, or none moves as it would at a split.",
            _no_splits,
            "Give the file adj_close or adj_factor. If the closes are adjusted already, set prices.adjusted = true.",
            detail="{firm}",
        ),
        Check(
            "no_missed_splits",
            "No calm firm's price falls, out of the blue, as it would at a split.",
            lambda: _at_most(suddenness=jumps.OUT_OF_THE_BLUE),
            f"See whether the vendor missed a split. {_ACCEPT}",
            "warning",
            "{firm}",
        ),
    ],
)


def _firm_years(features: FirmFeatures) -> pd.DataFrame:
    rows = features.rows[["entity", "decided"]].join(features.sources)
    age = months_since(rows["period_end"], rows["decided"])
    return rows.assign(age=age, age_if_undated=age.where(rows["published"].isna())).set_axis(rows["decided"].array)


def _lag_respected(formation: Formation) -> Expectations:
    return [
        *filled("age"),
        gxe.ExpectColumnValuesToBeBetween(column="age", min_value=formation.timing.lag_months),
        gxe.ExpectColumnValuesToBeBetween(column="age_if_undated", min_value=_SHORTEST_LAG),
        *ordered("published", "decided", or_equal=True),
    ]


FEATURES = Suite(
    "firm_features",
    _firm_years,
    [
        Check(
            "one_row_a_firm_and_year",
            "A firm is in each year once.",
            lambda: _once("entity", "decided"),
            "Remove the repeated rows.",
            detail="{entity}",
        ),
        Check(
            "lag_respected",
            f"Each statement is used after its lag and its publication; with no publication date, after at "
            f"least {_SHORTEST_LAG} months.",
            _lag_respected,
            "It would not have been public yet. Raise timing.lag_months.",
            detail="{entity}",
        ),
    ],
)


def _thin_years(rows: pd.DataFrame) -> pd.Series:
    return rows["years"] + ", down to " + rows["lowest"].map("{:.0%}".format)


def _coverage(features: FirmFeatures) -> pd.DataFrame:
    """A row for each feature, so that one which is absent for years is named once."""
    shares = features.coverage
    years = {name: ", ".join(own.index[own < LEAST_COVERED].strftime("%Y")) for name, own in shares.items()}
    return pd.DataFrame({"lowest": shares.min(), "years": years})


COVERAGE = Suite(
    "feature_coverage",
    _coverage,
    [
        Check(
            "features_covered",
            "In every year, at least half of the firms report each feature.",
            lambda: [gxe.ExpectColumnValuesToBeBetween(column="lowest", min_value=LEAST_COVERED)],
            "The rest are given the median. Fill in the items, drop the feature, or start the sample later.",
            "warning",
            _thin_years,
        )
    ],
)

AGES = Suite(
    "statement_ages",
    lambda features: _firm_years(features).groupby("decided")[["age"]].median(),
    [
        Check(
            "statements_fresh",
            "In every year, most firms are ranked on a statement that was not yet usable a year before.",
            lambda formation: _at_most(age=formation.timing.lag_months + 11),
            "The newer ones are missing, or may have come out after the month's last session. Add them with their "
            "publication dates, or set timing.formation_month a month later.",
            "warning",
            "{age:.0f} months old",
        )
    ],
)

AUDIT = Suite(
    "firm_audit",
    lambda features: features.audit,
    [
        Check(
            "no_survivor_filter",
            "Each year's firms are the same when both files are cut at its formation day.",
            lambda: never("firms_differ"),
            "The sample depends on what happened later.",
            detail="{firms}",
        ),
        Check(
            "no_look_ahead",
            "Each year's values are the same when both files are cut at its formation day.",
            lambda: never("values_differ"),
            "They depend on a later statement or a later year.",
            detail="{first}",
        ),
    ],
)


def _returns(labels: FirmLabels) -> pd.DataFrame:
    rows = labels.rows
    return rows.assign(
        formation_month_starts=rows["decided"] - pd.offsets.MonthBegin(),
        months_held=months_since(rows["decided"], rows["known"]),
    ).set_axis(rows["decided"].array)


def _returns_inside_window() -> Expectations:
    return [
        *filled("bought", "sold", "months_held"),
        gxe.ExpectColumnValuesToBeInSet(column="months_held", value_set=[12]),
        *ordered("formation_month_starts", "bought", or_equal=True),
        *ordered("bought", "decided", or_equal=True),
        *ordered("bought", "sold", or_equal=True),
        *ordered("sold", "known", or_equal=True),
    ]


RETURNS = Suite(
    "firm_returns",
    _returns,
    [
        Check(
            "returns_inside_window",
            "Each return runs from its formation day to at most twelve months later.",
            _returns_inside_window,
            "The history may be too short for one whole year: give a longer sample.",
            detail="{entity}",
        )
    ],
)


def _years(labels: FirmLabels, features: FirmFeatures) -> pd.DataFrame:
    years = labels.rows.groupby("decided")["y"].agg(mean_return="mean", labelled="count")
    years = years.join(labels.coverage.set_index("decided")).assign(formed=features.rows.groupby("decided").size())
    return years.assign(share=years["firms"] / years["trading"])


YEARS = Suite(
    "firm_years",
    _years,
    [
        Check(
            "abnormal_returns_average_zero",
            "Each year's abnormal returns average zero.",
            lambda: [
                *filled("mean_return"),
                gxe.ExpectColumnValuesToBeBetween(column="mean_return", min_value=-_ROUNDING, max_value=_ROUNDING),
            ],
            "Subtract that year's mean.",
        ),
        Check(
            "every_firm_labelled",
            "Each firm of a year has a return, even if it stops trading.",
            lambda: equal("labelled", "formed"),
            "Keep those firms.",
        ),
        Check(
            "coverage_enough",
            f"Each year has {_FEWEST_FIRMS} firms or more, and half of those trading.",
            lambda: [
                gxe.ExpectColumnValuesToBeBetween(column="firms", min_value=_FEWEST_FIRMS),
                gxe.ExpectColumnValuesToBeBetween(column="share", min_value=_LEAST_IN_SAMPLE),
            ],
            "Those years say little: add statements, or start the sample later.",
            "warning",
            "{firms} of {trading} trading firms",
        ),
    ],
)

SURVIVORS = concerns(
    "survivors",
    {"firms_leave": ("Some firms leave the panel.", "Results on survivors are too good: add the delisted firms.")},
    lambda prices: {"firms_leave": targets.survivors_only(prices.rows)},
)

SUITES = {
    "statements": [STATEMENTS, PUBLICATION],
    "prices": [PRICES, PRICE_MONTHS, JUMPS],
    "features": [FEATURES, COVERAGE, AGES, AUDIT],
    "labels": [RETURNS, YEARS, SURVIVORS],
    "splits": [splits.ROWS, splits.SIZES, splits.COPIES],
    "model": [models.SCALERS, models.FITS],
    "validation": [models.predictions("prediction")],
    "monitoring": [monitoring.FRESHNESS, monitoring.CALENDAR],
}
