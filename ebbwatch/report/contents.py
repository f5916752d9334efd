"""What a kind of study hands to the report's shell."""

from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Headline:
    """A study's row in the overview. `strength` ranks opened tests: the interval's low end, less chance."""

    question: str
    score: str = ""
    strength: float | None = None
    forecast: str = ""
    alert: bool = False


@dataclass(frozen=True)
class Contents:
    """`template` extends study.html and is given `values`. A table that the study lacks is None."""

    template: str
    values: dict[str, Any]
    tables: dict[str, pd.DataFrame | None]
    headline: Headline
