"""The checks that compare a study with its records and watch it run. They warn; it is the gate that refuses."""

from data_checks.adapter import watchlist

TEST = watchlist("test_evaluation", {"test_is_clean": ("The test's months were unspent.", "")})

FORECASTS = watchlist(
    "forecasts",
    {
        "recipe_as_tested": ("The study file holds the recipe that was tested.", ""),
        "model_rebuilds": (
            "The model, rebuilt from today's data, gives the latest recorded predictions.",
            "The data were revised, or a library has changed. Recorded forecasts stand.",
        ),
    },
)

MONITORING = watchlist(
    "monitoring",
    {
        "data_fresh": ("The data cover the month that has just ended.", "Update the data file."),
        "calendar_lasts": (
            "The exchange's calendar reaches at least three months ahead.",
            "Upgrade exchange_calendars. Past its end, a month is complete on its last weekday.",
        ),
        "history_unrevised": (
            "Each close is what it was when first seen.",
            "Recorded forecasts stand. Name a day in data.accept once you have looked into it.",
        ),
        "features_in_range": (
            "The latest features lie within the range of the training rows.",
            "The model is extrapolating: trust this forecast less.",
        ),
        "no_drift": ("The last year's features look like the years before.", "The test may no longer speak for today."),
        "live_record_holds": (
            "The live forecasts have a Brier score no worse than the base rate's.",
            "Consider a challenger.",
        ),
    },
)
