"""A study's state and its alerts as two checks on `forecasts`, so that the UI's list of assets shows them.

A refresh evaluates them, and between runs a sensor does: data go stale without any run.
"""

import dagster as dg

from assets.ui_terms import in_ui_terms
from ebbwatch.errors import EbbwatchError
from ebbwatch.live.headline import alerts_of
from ebbwatch.live.state import State, state_of, state_of_stored
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.stored_study import StoredStudy

ASSET = "forecasts"
CHECKS = {
    "up_to_date": "The study has not failed, been edited or gone stale, and no forecast is held.",
    "no_alert": "No current reading, and no forecast that covers today, is an alert.",
}
_AT_REST = ("current", "sealed", "draft", "retired")


def evaluations(project: Project, study: str) -> list[dg.AssetCheckEvaluation]:
    try:
        return _evaluations(StoredStudy.load(project, study))
    except (EbbwatchError, OSError):
        return [_up_to_date(study, state_of(project, study))]


def _evaluations(stored: StoredStudy) -> list[dg.AssetCheckEvaluation]:
    study, state = stored.study.name, state_of_stored(stored)
    alerts = alerts_of(stored, state)
    no_alert = dg.AssetCheckEvaluation(
        asset_key=dg.AssetKey([study, ASSET]),
        check_name="no_alert",
        passed=not alerts,
        severity=dg.AssetCheckSeverity.WARN,
        description=" ".join(alerts) or CHECKS["no_alert"],
        metadata={"alerts": len(alerts)},
    )
    return [_up_to_date(study, state), no_alert]


def results(stored: StoredStudy) -> list[dg.AssetCheckResult]:
    """The same, as an asset gives them."""
    return [
        dg.AssetCheckResult(
            check_name=each.check_name,
            passed=each.passed,
            severity=each.severity,
            description=each.description,
            metadata=each.metadata,
        )
        for each in _evaluations(stored)
    ]


def days_of(state: State) -> dict[str, str]:
    days = {"last bar": state.last_bar, "next forecast due": state.next_due, "stale from": state.expires}
    return {name: day.isoformat() for name, day in days.items() if day}


def _up_to_date(study: str, state: State) -> dg.AssetCheckEvaluation:
    return dg.AssetCheckEvaluation(
        asset_key=dg.AssetKey([study, ASSET]),
        check_name="up_to_date",
        passed=state.name in _AT_REST,
        severity=dg.AssetCheckSeverity.ERROR if state.needs_action else dg.AssetCheckSeverity.WARN,
        description=f"{state.name.capitalize()}. {in_ui_terms(state.reason)}",
        metadata={"state": state.name, **days_of(state)},
    )
