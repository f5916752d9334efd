"""The checks on daily bars. `ebbwatch.market.quality` finds the faults; this suite expects none."""

import numpy as np
import pandas as pd

from data_checks.adapter import Check, Suite, only, watchlist
from ebbwatch.findings import Severity
from ebbwatch.market.quality import Inspection, faults, rules, unused_faults
from ebbwatch.reading.source import BAR_COLUMNS

_SOUND = "sound"


def evidence(inspection: Inspection) -> pd.DataFrame:
    """Return a row for each bar of the span and each missing day, with two columns for each check.

    One holds "sound" or else the day, so that Data Docs list the faulty days; the other says what is wrong.
    """
    frame = inspection.bars.frame
    closes = inspection.within(frame.reindex(columns=["close"])["close"]).dropna()
    lacking = ", ".join(sorted(inspection.used.difference(frame.columns)))
    found = {
        "columns_present": pd.Series(f"the file has no {lacking}", closes.index[: bool(lacking)]),
        "unused_columns_sound": unused_faults(inspection),
    }
    for rule in rules(inspection.settings.calendar):
        columns = inspection.used if rule.severity == "error" else frozenset(BAR_COLUMNS)
        found[rule.name] = faults(inspection, rule, columns)
    days = closes.index.append([each.index for each in found.values()]).unique().sort_values()
    # With no close at all there is no evidence, and every check fails.
    details = pd.DataFrame(found, days if len(closes) else days[:0], dtype="str")
    verdicts = np.where(details.isna(), _SOUND, details.index.astype(str).to_numpy()[:, None])
    return pd.DataFrame(verdicts, details.index, details.columns).join(details.add_suffix("_detail"))


def _check(name: str, holds: str, remedy: str, severity: Severity) -> Check:
    return Check(name, holds, only(name, _SOUND), remedy, severity, detail=f"{name}_detail")


SUITES = (
    Suite(
        "daily_bars",
        evidence,
        [
            _check(
                "columns_present",
                "The file has every column that the study uses.",
                "Name the column in data.columns, or use features that do not need it.",
                "error",
            ),
            *(_check(rule.name, rule.holds, rule.remedy, rule.severity) for rule in rules()),
            _check(
                "unused_columns_sound",
                "The columns that the study does not use are sound too.",
                "This changes no result, but would stop a feature that needs the column.",
                "warning",
            ),
        ],
    ),
)

READING = watchlist("reading", {"file_reads_cleanly": ("No row or header of the file was in doubt.", "")})
