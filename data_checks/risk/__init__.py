"""A risk study's suites, by stage."""

from data_checks import models, splits
from data_checks.risk import markets, monitoring, stages

SUITES = {
    "daily_bars": markets.SUITES,
    "features": [stages.AUDIT, stages.VALUES],
    "labels": [stages.LABELS],
    "splits": [splits.ROWS, stages.SIZES, stages.COPIES],
    "model": [stages.SCALERS, models.FITS],
    "validation": [stages.PREDICTIONS],
    "monitoring": monitoring.SUITES,
}
