"""The stages from a market's bars to an index study's features and labels."""

from dataclasses import dataclass

import pandas as pd

from ebbwatch.evaluation.stages import WHOLE, Features, Fingerprint, Labels
from ebbwatch.index.labels import make_labels
from ebbwatch.index.settings import Label
from ebbwatch.market import months
from ebbwatch.market.audit import audit_features
from ebbwatch.market.bars import DailyBars, MonthlyBars, daily_bars, monthly_bars
from ebbwatch.market.features import FeatureSet, make_features
from ebbwatch.stages import Stage


@dataclass(frozen=True, kw_only=True)
class AuditedFeatures(Features):
    """With a row of the look-ahead `audit` for each feature."""

    audit: pd.DataFrame


@Stage
def features(daily_bars: DailyBars, monthly_bars: MonthlyBars, feature_set: FeatureSet) -> AuditedFeatures:
    """Each feature at each month's end, audited by computing it again on the data cut at that day."""
    bars, month_ends = months.within(daily_bars.bars, monthly_bars.bars), monthly_bars.bars.index
    with feature_set.imported() as functions:
        # The audit goes first: a feature that had seen all the bars could remember them.
        audit = audit_features(functions, bars, month_ends)
        rows = make_features(functions, bars, month_ends)
    return AuditedFeatures(rows=rows, audit=audit)


@Stage
def labels(daily_bars: DailyBars, monthly_bars: MonthlyBars, label: Label) -> Labels:
    """Whether the months after each month's end went badly, and the day on which that became known."""
    rows = make_labels(daily_bars.bars["close"], monthly_bars.bars.index, label)
    return Labels(rows=rows, fingerprints={WHOLE: Fingerprint.of_bars(daily_bars.bars.loc[monthly_bars.bars.index])})


STAGES = (daily_bars, monthly_bars, features, labels)
