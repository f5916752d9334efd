"""Other series, joined to the bars as of the day each value became public."""

import pandas as pd

from ebbwatch.index.settings import Publication


def as_of(days: pd.DatetimeIndex, values: pd.Series, publication: Publication) -> pd.Series:
    """For each day, the latest value that is public and not too old."""
    published = values.dropna().shift(publication.lag_days, freq="D")
    return published.reindex(days, method="ffill", tolerance=pd.Timedelta(days=publication.max_age_days))
