"""Ranks within one year's firms."""

import numpy as np
import pandas as pd


def rank_correlation(year: pd.DataFrame, column: str) -> float:
    """Spearman's correlation of a column with `y`. Predictions that are all equal rank nothing, and score 0."""
    return float(np.nan_to_num(year[[column, "y"]].corr("spearman").iloc[0, 1]))


def groups(values: pd.Series, count: int) -> pd.Series:
    """Equal groups numbered from 0, the lowest values first. Equal values share a group."""
    return (values.rank() - 0.5) * count // len(values)


def clipped(values: pd.DataFrame | pd.Series, share: float) -> pd.DataFrame | pd.Series:
    """The values with that share at either end pulled in."""
    by_column = {"axis": 1} if values.ndim == 2 else {}
    return values.clip(values.quantile(share), values.quantile(1 - share), **by_column)
