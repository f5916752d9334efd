"""A verdict that may be read again every month, for ever, and keep its error rate."""

from math import log, sqrt
from statistics import NormalDist

from ebbwatch.scoring.verdict import FALSE_SKILL

EVER_FALSE = 0.05
# This makes the boundary lowest near ten years of months.
_PRIOR_MONTHS = 15


def looks_allowed_for(months: int, together: int = 1) -> float:
    """The number of recipes whose shared verdict would be as strict as a running one after this many months.

    The boundary is Robbins's normal mixture, a confidence sequence. It is crossed upwards with about half the
    probability that it is set for.
    """
    level = 2 * EVER_FALSE / together
    z = sqrt((1 + _PRIOR_MONTHS / months) * (log(1 + months / _PRIOR_MONTHS) - 2 * log(level)))
    return FALSE_SKILL / NormalDist().cdf(-z)
