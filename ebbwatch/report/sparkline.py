"""The geometry of the desk page's small charts. All share one scale, so that rows can be compared by eye."""

import numpy as np

from ebbwatch.evaluation.readings import Reading

WIDTH, HEIGHT = 100, 24
_WEEKS = 50
# In multiples of the usual volatility. What lies beyond is drawn at the edge.
_LOWEST, _HIGHEST = 0.6, 4.0


def share(times_usual: float) -> float:
    """From 0 to 1 along the scale, which is logarithmic."""
    return float(np.log(np.clip(times_usual, _LOWEST, _HIGHEST) / _LOWEST) / np.log(_HIGHEST / _LOWEST))


def height(times_usual: float) -> float:
    return round(HEIGHT * (1 - share(times_usual)), 1)


def points(reading: Reading) -> str:
    """For an SVG polyline that ends at the right edge."""
    newest_first = reversed(reading.past_year)
    return " ".join(
        f"{WIDTH * (1 - weeks / _WEEKS):.0f},{height(volatility / reading.usual_volatility):g}"
        for weeks, volatility in enumerate(newest_first)
    )
