"""What each command answers: a JSON object, and the same for a person to read."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ebbwatch.errors import StaleInput
from ebbwatch.findings import Finding
from ebbwatch.scoring.wording import FLATTERED, counted, frozen_alert, how_to_open, retired_note, threshold_words
from pipelines.outcome import Outcome

if TYPE_CHECKING:  # `inspect` has no need of these, or of all that they import.
    from ebbwatch.report.contents import Attempt
    from ebbwatch.report.states import State
    from ebbwatch.workspace.stored_study import StoredStudy

Answer = tuple[dict[str, Any], Iterable[RenderableType]]


def checked(outcome: Outcome, with_notes: bool = False) -> Answer:
    checks = [finding.as_json() for finding in outcome.checks]
    if outcome.error and not any(finding.blocks for finding in outcome.checks):
        checks.append(Finding("study_runs", False, "error", outcome.error).as_json())
    held = sum(finding.passed for finding in outcome.checks)
    state = "failed" if outcome.error else "passed"
    lines = [Text(f"{outcome.study}: {state}; {held} of {len(checks)} checks hold.", "bold"), *_warn(_doubts(outcome))]
    if notes := [finding.message for finding in outcome.checks if finding.note]:
        lines += (
            _noted(notes) if with_notes else [Text("The notes on history need no action; --notes shows them.", "dim")]
        )
    return {"study": outcome.study, "passed": not outcome.error, "checks": checks}, lines


def ran(outcome: Outcome, stored: "StoredStudy") -> Answer:
    validation, test, split, tally = stored.validation, stored.test, stored.split, stored.attempts
    if not (validation and split and tally):
        raise StaleInput(f"{outcome.study}: the study or its data changed during the run. Run it again.")
    answer = {
        "study": outcome.study,
        "model": validation.model,
        "threshold": validation.threshold,
        "report": str(stored.folder / "report.html"),
        "split": asdict(split),
        "validation": validation.scores.as_json() | {"attempts": tally.recipes, "candidates": tally.candidates},
        "test": test.summary() if test else None,
        "candidates": len(validation.leaderboard),
        "warnings": _doubts(outcome),
    }
    tried = f", the best of {answer['candidates']}," if len(validation.leaderboard) > 1 else ""
    trained = f"trained on {split.train.rows:,} rows, {split.train.start} to {split.train.end}"
    alert = "" if validation.threshold is None else f" Threshold: {threshold_words(validation.threshold)}."
    frozen = validation.threshold is not None and frozen_alert(validation.threshold)
    table = Table("", "validation", "test", box=box.SIMPLE_HEAD)
    table.add_row("decided", *(f"{part.start} to {part.end}" for part in (split.validation, split.test)))
    table.add_row("rows", *(f"{part.rows:,}" for part in (split.validation, split.test)))
    for name, value in validation.scores.headline().items():
        table.add_row(name, value, test.scores.headline()[name] if test else "sealed")
    return answer, [
        _heading(stored),
        Text(f"Model {validation.model}{tried} {trained}.{alert}"),
        table,
        Text(f"{tally}. {FLATTERED}", "dim"),
        *([Text(frozen, "yellow")] if frozen and not test else []),
        *_verdict(stored),
        *_warn(_doubts(outcome)),
        Text(f"Report: {answer['report']}"),
    ]


def refreshed(outcome: Outcome, stored: "StoredStudy") -> Answer:
    from pipelines import readings  # `inspect` has no need of all that it imports.

    sealed = [] if stored.test else [f"There is no forecast while the test is sealed. {how_to_open(outcome.study)}"]
    warnings = [retired_note(outcome.study)] if stored.retired else sealed + _doubts(outcome)
    answer = {
        "study": outcome.study,
        "issued": outcome.issued,
        "held": [{key: hold[key] for key in ("market", "month", "reason") if hold[key]} for hold in outcome.held],
        "warnings": warnings,
        "running_verdict": asdict(stored.running_verdict) if stored.running_verdict else None,
        "forecasts": stored.forecasts,
        **readings.as_json(stored),
    }
    counts = Text(f"Issued {outcome.issued}; the log holds {len(stored.forecasts)}.")
    lines = [*readings.as_lines(stored), counts, *_latest(stored), *_verdict(stored)] if stored.test else []
    return answer, [_heading(stored), *lines, *_warn(warnings), Text(f"Report: {stored.folder / 'report.html'}")]


def status_of_study(status: dict[str, Any], stored: "StoredStudy", state: "State", with_notes: bool) -> Answer:
    from pipelines import readings
    from pipelines.status_table import state_lines

    learned = f"; trained on outcomes up to {month}" if (month := status["last_training_month"]) else ""
    lines = [_heading(stored), *state_lines(state), *readings.as_lines(stored)]
    lines.append(Text(f"Recipe {status['recipe']}; stage: {status['stage'] or 'not run'}{learned}."))
    lines += [*_verdict(stored), *_latest(stored)] if stored.test else []
    for rival in status["rivals"]:
        record = "no live month in common has been scored yet"
        if rival["live_months"]:
            record = "Brier score {brier:.3f} against its {rival_brier:.3f} over {live_months} live months".format(
                **rival
            )
        lines.append(Text(f"Beside {rival['study']}: {record}."))
    if entries := stored.ledger:
        lines += [Text("Months spent or sealed, for this series and label:"), *(Text(f"  {each}") for each in entries)]
    warnings = [warning for warning in status["warnings"] if warning not in state.reason]
    return status, [*lines, *_warn(warnings), *_noted(status["notes"] if with_notes else [])]


def history(study: str, attempts: "list[Attempt]") -> Answer:
    listed = [
        {
            "at": each.at,
            "recipe": each.recipe,
            "changes": each.changes,
            "validation": each.scores and each.scores.as_json(),
        }
        for each in attempts
    ]
    lines = [Text(f"{study}: {counted(len(attempts), 'attempt')}. {FLATTERED}", "bold")]
    for number, attempt in enumerate(attempts, 1):
        headline = attempt.scores.headline() if attempt.scores else {"scores": "not recorded"}
        lines.append(Text(f"{number}. {attempt.at[:10]}, recipe {attempt.recipe}", "bold"))
        lines += [Text(f"   {change}") for change in attempt.changes]
        lines.append(Text(f"   {', '.join(f'{name} {value}' for name, value in headline.items())}"))
    lines += [Text(f"`ebbwatch history {study} --recipe TAG` prints an attempt's files.", "dim")] if attempts else []
    return {"study": study, "attempts": listed}, lines


def files(study: str, texts: dict[str, str]) -> Answer:
    return {"study": study, "files": texts}, [Text(f"# {path}\n{text}") for path, text in texts.items()]


def inspected(description: dict[str, Any]) -> Answer:
    span = "{rows:,} bars, from {first} (close {first_close:g}) to {last} (close {last_close:g})"
    columns = [Text(f"  {name:<9}{header}") for name, header in description["columns"].items()]
    if description["not_read"]:
        columns.append(
            Text(f"Numbers that are not read: {', '.join(description['not_read'])}. `columns` can name one.")
        )
    return description, [Text(span.format(**description), "bold"), *columns, *_warn(description["warnings"])]


def _heading(stored: "StoredStudy") -> Text:
    study = stored.study
    return Text(f"{study.name}: {study.title}" if study.settings.title else study.name, "bold")


def _verdict(stored: "StoredStudy") -> Iterator[Text]:
    if not (test := stored.test):
        yield Text(f"The test is sealed. {how_to_open(stored.study.name)}")
        return
    verdict, *rest = test.scores.sentences()
    yield Text(f"Test, opened on {test.opened_at[:10]}. {verdict}", "bold")
    yield from map(Text, [*rest, *test.context, *map(str, filter(None, [stored.running_verdict]))])
    if test.reuse:
        yield Text(test.reuse_note, "bold yellow")


def _latest(stored: "StoredStudy") -> Iterator[Text]:
    said: set[str] = set()
    for market, (forecast, summary, told) in sorted(stored.latest.items()):
        kind = ("live" if forecast.live else "backfilled") + ("" if told.get("tested", True) else ", untested")
        subject = f"{market}, {forecast.month}" if market else f"Forecast for {forecast.month}"
        yield Text(f"{subject} ({kind}): {summary.words()}.", "bold" if summary.alarm() or not market else "")
        yield from (Text(note) for note in forecast.notes if note not in said)
        said.update(forecast.notes)
        if forecast.accepted:
            yield Text(f"It was held, and issued all the same: {forecast.accepted}", "bold yellow")


def _doubts(outcome: Outcome) -> list[str]:
    failed = [finding.message for finding in outcome.checks if finding.needs_action and not finding.blocks]
    return list(dict.fromkeys(filter(None, [*failed, outcome.webhook])))


def _warn(warnings: Iterable[str]) -> list[Text]:
    return [Text.assemble(("Warning: ", "yellow"), warning) for warning in warnings]


def _noted(notes: Iterable[str]) -> list[Text]:
    return [Text.assemble(("Note: ", "dim"), note) for note in notes]
