"""The columns of a risk study's table that are not the study's own features."""

import pandas as pd

from ebbwatch.splits import feature_columns

MEASURES = ("volatility", "drawdown", "return")
OUTCOMES = [f"y[{measure}]" for measure in MEASURES]

SESSIONS = "sessions_ahead"
"""How many sessions the outcomes are expected to span, as far as that is known on the day of the decision."""

HAR_INPUTS = {
    "har_short": "log_average_move_5d",
    "har_medium": "log_average_move_20d",
    "har_long": "log_average_move_120d",
}
"""The `har` rival's columns and the built-in feature in each. It reads these whatever features the study lists."""

RESERVED = (SESSIONS, *HAR_INPUTS)


def model_inputs(rows: pd.DataFrame) -> list[str]:
    return [column for column in feature_columns(rows) if column not in RESERVED]
