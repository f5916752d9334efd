"""How far to believe a market's reading, in plain words."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Trust:
    """`word` stands in the market's row, in the colour of its `tone`. The page's key gives its `meaning`."""

    word: str
    tone: Literal["good", "", "caution", "bad"]
    meaning: str
