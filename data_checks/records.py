"""The checks that compare any study with its records. They only warn: the gate refuses, and a refresh holds."""

from data_checks.suite import concerns
from ebbwatch.live.holds import Hold, first_of_each_market


def _held(hold: Hold) -> str:
    return f"The {hold.subject} is held. {hold.reason}"


TEST = concerns(
    "test_evaluation",
    {"test_is_clean": ("The test's months were unspent.", "")},
    lambda obstacle: {"test_is_clean": obstacle},
)

FORECASTS = concerns(
    "forecasts",
    {
        "recipe_as_tested": ("The study file holds the recipe that was tested.", ""),
        "model_rebuilds": ("The tested model still gives its recorded predictions.", "Recorded forecasts stand."),
        "nothing_held": ("Every forecast that is due has been issued.", ""),
    },
    lambda edits, refreshed: {
        "recipe_as_tested": edits,
        "model_rebuilds": refreshed.mismatch,
        "nothing_held": " ".join(map(_held, first_of_each_market(refreshed.held))),
    },
)
