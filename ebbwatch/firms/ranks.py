"""Ranks within one year's firms."""

import pandas as pd


def rank_correlations(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Years by columns: Spearman's correlation with `y`. Values that are all equal rank nothing, and score 0."""
    years = {day: year[[*columns, "y"]].corr("spearman").loc["y", columns] for day, year in rows.groupby("decided")}
    return pd.DataFrame(years).T.fillna(0.0)


def mean_rank_correlation(predictions: pd.DataFrame) -> float:
    return float(rank_correlations(predictions, ["prediction"])["prediction"].mean())


def groups(values: pd.Series, count: int) -> pd.Series:
    """Equal groups numbered from 0, the lowest values first. Equal values share a group."""
    return (values.rank() - 0.5) * count // len(values)


def clipped(values: pd.DataFrame | pd.Series, share: float) -> pd.DataFrame | pd.Series:
    """The values with that share at either end pulled in."""
    by_column = {"axis": 1} if values.ndim == 2 else {}
    return values.clip(values.quantile(share), values.quantile(1 - share), **by_column)
