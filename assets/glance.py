"""What the UI shows first of a study's forecasts: a headline, the state and a picture."""

import pandas as pd

from assets.metadata import picture
from assets.state_checks import days_of
from assets.ui_terms import in_ui_terms
from ebbwatch.live.headline import headline_of
from ebbwatch.live.state import state_of_stored
from ebbwatch.report.forecast_figure import forecasts_by_month
from ebbwatch.workspace.stored_study import StoredStudy


def at_a_glance(stored: StoredStudy) -> dict[str, object]:
    state = state_of_stored(stored)
    shown: dict[str, object] = {
        "headline": headline_of(stored, state),
        "state": state.name,
        "reason": in_ui_terms(state.reason),
        "as of": state.as_of.isoformat(),
        **days_of(state),
    }
    points = [
        (forecast.month, *plotted, bool(summary.alarm()))
        for forecast, summary in zip(stored.log, stored.summaries, strict=True)
        if (plotted := summary.plotted())
    ]
    if points:
        shown["picture"] = picture(
            forecasts_by_month(pd.DataFrame(points, columns=["month", "name", "value", "alert"]))
        )
    return shown
