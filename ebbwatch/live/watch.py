"""Watching one index study: its concerns today, and the messages that they call for."""

import pandas as pd

from ebbwatch.index import monitoring
from ebbwatch.live import webhook
from ebbwatch.live.clock import today
from ebbwatch.records.log import Log
from ebbwatch.results import Results
from ebbwatch.scoring.wording import verdict_sentence
from ebbwatch.splits import LAG_COLUMN, feature_columns


def concerns(results: Results, closes: pd.Series, table: pd.DataFrame) -> dict[str, str | None]:
    """By check, what is wrong. Closes that the records have not seen are added to them."""
    study, test = results.study, results.test
    settings, day = study.settings, today(study)
    features = table[[name for name in feature_columns(table) if not LAG_COLUMN.fullmatch(name)]]
    first_seen = Log(study.project, test.id).first_seen(closes) if test else closes
    walk = settings.split.walk(table, results.split["validation"]["start"])  # type: ignore[index]
    *_, (learned, _) = walk.split()
    return {
        "data_fresh": monitoring.staleness(closes.index[-1], settings.calendar, day),
        "calendar_lasts": monitoring.calendar_running_out(settings.calendar, day),
        "history_unrevised": monitoring.revisions(first_seen, closes, settings.data.accept),
        "features_in_range": monitoring.beyond_training(features.iloc[-1], features.iloc[learned]),
        "no_drift": monitoring.drift(features),
        "live_record_holds": monitoring.falling_behind(results.scored(live=True)),
    }


def announce(results: Results, last_bar: pd.Timestamp, staleness: str | None) -> None:
    """Queue a message for stale data, and for an alert in the latest forecast."""
    study, test = results.study, results.test
    if staleness:
        webhook.announce(study.project, study.name, "stale_data", str(last_bar), f"{study.title}. {staleness}.")
    if test and results.forecasts and (latest := results.forecasts[-1])["alert"]:
        text = (
            f"{study.title}: {'alert' if latest['live'] else 'backfilled alert'} for {latest['month']}, with a "
            f"probability of {latest['probability']:.0%} against a base rate of {latest['base_rate']:.0%}. "
            f"{verdict_sentence(test.scores)} {test.reuse_note}"
        )
        occasion = [test.id, latest["month"]]
        webhook.announce(study.project, study.name, "alert", occasion, text.strip(), **latest)
