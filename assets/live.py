"""The assets after the test, for every kind of study: forecasts, their record, monitoring, and the report."""

from collections.abc import Sequence
from dataclasses import asdict

import dagster as dg
import pandas as pd

from assets.asset import Asset, Metadata, asset, publish
from assets.glance import at_a_glance
from assets.metadata import table
from assets.step import Step
from assets.ui_terms import in_ui_terms
from data_checks.records import FORECASTS
from data_checks.suite import Suite
from ebbwatch.errors import GateRefusal, StaleInput
from ebbwatch.live import watch
from ebbwatch.live.forecasts import Refreshed, refresh
from ebbwatch.live.holds import first_of_each_market
from ebbwatch.live.last_run import LastRun
from ebbwatch.live.notifications import announcements
from ebbwatch.live.notifications.delivery import deliver, trouble_in
from ebbwatch.live.readings import take_readings
from ebbwatch.scoring.wording import how_to_open, retired_note

_FORECASTS_SHOWN = 300
_REFRESHES_KEPT = 10


@asset(after=["latest_rows", "test_evaluation"], phase="live", suites=[FORECASTS])
def forecasts(step: Step) -> Metadata:
    """A forecast for each complete month after the sample, from the tested model. None is ever changed."""
    stored, latest = step.stored(), step.store.read(step.study.graph.latest_rows)
    if stored.retired:
        step.check([FORECASTS], {"edits": None, "refreshed": Refreshed(0, [], None)})
        return {"issued": 0, "forecasts": retired_note(step.study.name)}
    if not stored.test:
        edits = stored.gate.edits_since_test()
        step.check([FORECASTS], {"edits": edits, "refreshed": Refreshed(0, [], None)})
        if edits and step.request.refresh:
            raise GateRefusal(edits)
        if edits:
            return {"issued": 0, "forecasts": "stopped", "edited": edits}
        return {"issued": 0, "forecasts": "sealed", "to open the test": in_ui_terms(how_to_open(step.study.name))}
    refreshed = refresh(step.gate, step.store, stored.test, latest, step.accepted)
    step.check([FORECASTS], {"edits": None, "refreshed": refreshed})
    stored = step.stored()
    announcements.announce_holds(stored, first_of_each_market(refreshed.held))
    take_readings(stored, is_as_tested=not refreshed.mismatch)
    LastRun(step.store).note_holds(first_of_each_market(refreshed.held))
    _end_own_failure(step, "forecasts")
    held = dg.MetadataValue.json([asdict(hold) for hold in refreshed.held])
    return {
        **at_a_glance(stored),
        "issued": refreshed.issued,
        "held": held,
        "log": table(pd.DataFrame(stored.forecasts[::-1][:_FORECASTS_SHOWN])),
    }


@asset(after=["forecasts"], phase="live")
def track_record(step: Step) -> Metadata:
    """The forecasts whose outcomes are known, scored as the test was: live ones and backfills apart."""
    step.store.require(step.study.graph.latest_rows)
    stored = step.stored()
    periods = {name: scores.evidence() if scores else "none scored yet" for name, scores in stored.track_record.items()}
    return periods | ({"running verdict": str(stored.running_verdict)} if stored.running_verdict else {})


@asset(after=["splits", "test_evaluation", "track_record", "monitoring"], phase="always")
def report(step: Step) -> Metadata:
    """report.html, its tables as CSV, and Data Docs: whatever exists so far. Sealed parts say so."""
    _require_sound_inputs(step)
    _end_own_failure(step, "report")
    stored = step.stored()
    publish(stored, overview=step.request.overview)
    if step.request.refresh:
        _forget_old_refreshes(step)
    trouble = trouble_in(deliver(stored.records))
    return {"path": dg.MetadataValue.path(stored.folder / "report.html")} | ({"webhook": trouble} if trouble else {})


def _forget_old_refreshes(step: Step) -> None:
    """Dagster keeps every run's log for ever, and a refresh may come every day. No result is kept in those logs."""
    if not (studies := step.run.tags.get("study")):
        return
    instance = step.context.instance
    for run in instance.get_runs(dg.RunsFilter(job_name="refresh", tags={"study": studies}))[_REFRESHES_KEPT:]:
        instance.delete_run(run.run_id)


def _end_own_failure(step: Step, name: str) -> None:
    """An asset that shows the state must not show its own last failure, which it has just got past."""
    LastRun(step.store).note_success(name, in_refresh=step.request.refresh)


def _require_sound_inputs(step: Step) -> None:
    """A run that builds the sample, or opens its test, is not stopped by a failure in the data after it."""
    step.store.require(step.study.graph.splits)
    selection, failure = step.run.asset_selection, LastRun(step.store).failure()
    builds_the_sample = not selection or dg.AssetKey([step.study.name, "splits"]) in selection
    if failure and failure.step != "report" and not (builds_the_sample or step.request.open_test):
        raise StaleInput(f"{failure.cause}\nMend that, and materialize {failure.step} first.")


def assets(watching: Sequence[Suite]) -> list[Asset]:
    """With the kind's own suites for monitoring."""

    @asset(after=["latest_rows", "forecasts"], phase="live", suites=watching)
    def monitoring(step: Step) -> Metadata:
        """Stale or revised data, unfamiliar features and a live record that falls behind; and messages."""
        step.store.require(step.study.graph.latest_rows)
        stored = step.stored()
        history = stored.history_in_files
        announcements.announce_stale_data(stored, history)
        announcements.announce_alerts(stored, history)
        watched = watch.watched(stored, history)
        step.check(watching, {"settings": step.study.settings, "history": history, "watched": watched})
        return {"last bar": f"{history.days[-1]:%Y-%m-%d}"}

    return [forecasts, track_record, monitoring, report]
