"""Each study's standing on the desk page. One is worked out again only when its files or the date have changed."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from ebbwatch import clock
from ebbwatch.calendars import time_zone
from ebbwatch.errors import EbbwatchError
from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.files import digest, write_whole
from ebbwatch.live.readings import current_readings, months_so_far
from ebbwatch.live.state import State, state_of, state_of_stored
from ebbwatch.market.own_features import path_of
from ebbwatch.report.contents import Headline
from ebbwatch.report.standing import MarketRow, Standing
from ebbwatch.versions import code_version
from ebbwatch.workspace.kinds import load_study
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.stored_study import StoredStudy


@dataclass(frozen=True)
class _Kept:
    """A standing holds while its `files`, and the date in its time `zones`, give the same `stamp`."""

    files: list[Path]
    zones: list[str]
    stamp: str
    standing: Standing


_KEPT, _HEADLINE = TypeAdapter(_Kept), TypeAdapter(Headline)


def leave_headline(stored: StoredStudy, headline: Headline) -> None:
    """It takes a study's whole report to work one out."""
    write_whole(_headline_file(stored), _HEADLINE.dump_json(headline))


def standing_of(project: Project, name: str) -> Standing:
    with suppress(OSError, ValueError):
        kept = _KEPT.validate_json(_standing_file(project, name).read_bytes())
        if kept.stamp == _stamp(project, kept.files, kept.zones):
            return kept.standing
    try:
        kept = _work_out(StoredStudy.load(project, name))
    except (EbbwatchError, OSError):
        return Standing(name, name, state_of(project, name))
    write_whole(_standing_file(project, name), _KEPT.dump_json(kept))
    return kept.standing


def leave_standing(stored: StoredStudy) -> None:
    """A run has all that this takes at hand, unless the study's files have changed since it began."""
    project, study = stored.project, stored.study
    with suppress(EbbwatchError):
        kept = _work_out(stored)
        stored.store.require_same_data()
        if load_study(project, study.name) == study:
            write_whole(_standing_file(project, study.name), _KEPT.dump_json(kept))


def _work_out(stored: StoredStudy) -> _Kept:
    """The report stands in for the records: whatever adds to them writes it again.

    The stamp is taken first, so that a file that changes meanwhile spoils it.
    """
    project, study = stored.project, stored.study
    files = [
        project.study_file(study.name),
        *(project.studies / path_of(module) for module in study.code),
        *map(study.path_of, study.settings.files.values()),
        stored.store.folder,
        stored.folder / "report.html",
        _headline_file(stored),
    ]
    calendars = {study.settings.calendar, *map(study.settings.calendar_of, study.market_titles)}
    zones = sorted(set(map(time_zone, calendars)))
    stamp = _stamp(project, files, zones)
    return _Kept(files, zones, stamp, _standing(stored))


def _stamp(project: Project, files: list[Path], zones: list[str]) -> str:
    days = [str(clock.now().tz_convert(zone).date()) for zone in zones]
    return digest([str(project.root), code_version(), days, list(map(_last_touched, files))])


def _last_touched(path: Path) -> tuple[int, ...] | None:
    with suppress(OSError):
        stat = path.stat()
        return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    return None


def _standing(stored: StoredStudy) -> Standing:
    study, test, state = stored.study, stored.test, state_of_stored(stored)
    running_verdict = [str(stored.running_verdict)] if state.markets and stored.running_verdict else []
    forecast, alert = _latest_forecast(stored)
    return Standing(
        name=study.name,
        title=study.title,
        state=state,
        question=study.question,
        verdict=test.scores.verdict if test else None,
        headline=_headline(stored) if test else Headline(),
        evidence=test.scores.sentences() if test else [],
        context=[*test.context, *running_verdict] if test else [],
        reuse_note=test.reuse_note if test else "",
        warnings=len(stored.warnings),
        has_report=(stored.folder / "report.html").exists(),
        forecast=forecast,
        alert=alert,
        month_so_far=months_so_far(stored).get(WHOLE),
        markets=_market_rows(stored, state),
    )


def _latest_forecast(stored: StoredStudy) -> tuple[str, bool]:
    if WHOLE not in stored.latest:
        return "", False
    forecast, summary, _ = stored.latest[WHOLE]
    return f"{forecast.month}{'' if forecast.live else ', backfilled'}: {summary.words()}.", bool(summary.alarm())


def _market_rows(stored: StoredStudy, state: State) -> list[MarketRow]:
    study, test = stored.study, stored.test
    if not test or stored.retired:
        return []
    readings = {reading.market: reading for reading in current_readings(stored)}
    return [
        MarketRow(study.name, title, state.of_market(market), readings.get(market), study.trust(test, market))
        for market, title in study.market_titles.items()
    ]


def _headline(stored: StoredStudy) -> Headline:
    with suppress(OSError, ValueError):
        return _HEADLINE.validate_json(_headline_file(stored).read_bytes())
    return Headline()


def _standing_file(project: Project, name: str) -> Path:
    return project.cache / "standings" / f"{name}.json"


def _headline_file(stored: StoredStudy) -> Path:
    return stored.folder / "summary.json"
