"""The checks on monthly bars."""

import pandas as pd

from data_checks.adapter import Check, Suite, flag, only


def evidence(monthly: pd.DataFrame, complete: pd.PeriodIndex, end: pd.Timestamp | None) -> pd.DataFrame:
    """A row for each month that has a bar or should have one. `end` is the last day that the study wants."""
    closes = monthly["close"].dropna()
    closes = closes.set_axis(closes.index.to_period("M"))
    months = complete.union(closes.index) if len(closes) else complete[:0]
    wanted = (end + pd.Timedelta(days=1)).to_period("M") - 1 if end else months.max()
    return pd.DataFrame(
        {
            "bars": closes.index.value_counts().reindex(months, fill_value=0),
            "months_complete": months.isin(complete),
            "sample_reached": (months != months.max()) | (months >= wanted),
            "short": f"the last complete month; the sample ends in {wanted}",
        },
        index=months,
    )


MONTHS = Suite(
    "monthly_bars",
    evidence,
    [
        Check(
            "months_consecutive",
            "Each month from the first to the last has a bar.",
            only("bars", 1),
            "Add the missing month's daily bars to the file, or start the sample after it.",
        ),
        flag("months_complete", "Only complete months have a bar.", "A month needs its first and last sessions."),
        flag(
            "sample_reached",
            "The data reach the end of the sample.",
            "Until they do, new rows will change the study. Add the bars, or move sample.end.",
            "warning",
            "short",
        ),
    ],
)
