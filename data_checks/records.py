"""The checks that compare any study with its records. They only warn: the gate refuses, and a refresh holds."""

from data_checks.suite import concerns
from ebbwatch.live.holds import Hold, first_of_each_market
from ebbwatch.reading.files import some

_HOLDS_EXPLAINED = 3


def _held(holds: list[Hold]) -> str:
    """Those that need a person come first."""
    firsts = sorted(first_of_each_market(holds), key=lambda hold: not hold.needs_a_person)
    said = [f"The {hold.subject} is held. {hold.reason}" for hold in firsts[:_HOLDS_EXPLAINED]]
    if others := [hold.market for hold in firsts[_HOLDS_EXPLAINED:]]:
        said.append(f"Also held: {some(others)}. `refresh --json` gives each reason.")
    return " ".join(said)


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
        "nothing_held": _held(refreshed.held),
    },
)
