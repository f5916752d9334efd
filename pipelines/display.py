"""What each command answers: a JSON object, and the same for a person to read."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ebbwatch.errors import StaleInput
from ebbwatch.results import Results
from ebbwatch.scoring.wording import threshold_words
from ebbwatch.wording import FLATTERED, how_to_open, wording_of
from pipelines.outcome import Outcome

Answer = tuple[dict[str, Any], Iterable[RenderableType]]


def checked(outcome: Outcome) -> Answer:
    checks = [asdict(finding) for finding in outcome.checks]
    if outcome.error and not any(finding.blocks for finding in outcome.checks):
        checks.append({"name": "study_runs", "passed": False, "severity": "error", "message": outcome.error})
    held = sum(check["passed"] for check in checks)
    state = "failed" if outcome.error else "passed"
    lines = [Text(f"{outcome.study}: {state}; {held} of {len(checks)} checks hold.", "bold"), *_warn(_doubts(outcome))]
    return {"study": outcome.study, "passed": not outcome.error, "checks": checks}, lines


def ran(outcome: Outcome, results: Results) -> Answer:
    validation, test, split = results.validation, results.test, results.split
    if not (validation and split):
        raise StaleInput(f"{outcome.study}: the study or its data changed during the run. Run it again.")
    answer = {
        "study": outcome.study,
        "model": validation.model,
        "threshold": validation.threshold,
        "report": str(results.folder / "report.html"),
        "split": split,
        "validation": validation.scores,
        "test": test.summary() if test else None,
        "candidates": len(validation.leaderboard),
        "warnings": _doubts(outcome),
    }
    tried = f", the best of {answer['candidates']}," if len(validation.leaderboard) > 1 else ""
    trained = "trained on {rows:,} rows, {start} to {end}".format(**split["train"])
    alert = "" if validation.threshold is None else f" Threshold: {threshold_words(validation.threshold)}."
    table = Table("", "validation", "test", box=box.SIMPLE_HEAD)
    table.add_row("decided", *("{start} to {end}".format(**split[part]) for part in ("validation", "test")))
    table.add_row("rows", *(f"{split[part]['rows']:,}" for part in ("validation", "test")))
    headline = wording_of(results.study).headline
    for name, value in headline(validation.scores).items():
        table.add_row(name, value, headline(test.scores)[name] if test else "sealed")
    return answer, [
        _heading(results),
        Text(f"Model {validation.model}{tried} {trained}.{alert}"),
        table,
        Text(FLATTERED, "dim"),
        *_verdict(results),
        *_warn(_doubts(outcome)),
        Text(f"Report: {answer['report']}"),
    ]


def refreshed(outcome: Outcome, results: Results) -> Answer:
    sealed = [] if results.test else [f"There is no forecast while the test is sealed. {how_to_open(outcome.study)}"]
    warnings = sealed + _doubts(outcome)
    answer = {"study": outcome.study, "issued": outcome.issued, "warnings": warnings, "forecasts": results.forecasts}
    counts = Text(f"Issued {outcome.issued}; the log holds {len(results.forecasts)}.")
    lines = [counts, *_latest(results), *_verdict(results)] if results.test else []
    return answer, [_heading(results), *lines, *_warn(warnings), Text(f"Report: {results.folder / 'report.html'}")]


def standing(status: dict[str, Any], results: Results) -> Answer:
    learned = f"; trained on outcomes up to {month}" if (month := status["last_training_month"]) else ""
    lines = [_heading(results), Text(f"Recipe {status['recipe']}; stage: {status['stage'] or 'not run'}{learned}.")]
    lines += [*_verdict(results), *_latest(results)]
    for rival in status["rivals"]:
        record = "no live month in common has been scored yet"
        if rival["live_months"]:
            record = "Brier score {brier:.3f} against its {rival_brier:.3f} over {live_months} live months".format(
                **rival
            )
        lines.append(Text(f"Beside {rival['study']}: {record}."))
    if entries := results.ledger:
        lines += [Text("Months spent or sealed, for this series and label:"), *(Text(f"  {each}") for each in entries)]
    return status, [*lines, *_warn(status["warnings"])]


def inspected(description: dict[str, Any]) -> Answer:
    span = "{rows:,} bars, from {first} (close {first_close:g}) to {last} (close {last_close:g})"
    columns = [Text(f"  {name:<9}{header}") for name, header in description["columns"].items()]
    return description, [Text(span.format(**description), "bold"), *columns, *_warn(description["warnings"])]


def _heading(results: Results) -> Text:
    study = results.study
    return Text(f"{study.name}: {study.title}" if study.settings.title else study.name, "bold")


def _verdict(results: Results) -> Iterator[Text]:
    if not (test := results.test):
        yield Text(f"The test is sealed. {how_to_open(results.study.name)}")
        return
    verdict, *rest = wording_of(results.study).sentences(test.scores)
    yield Text(f"Test, opened on {test.opened_at[:10]}. {verdict}", "bold")
    yield from map(Text, [*rest, *test.disclosures])
    if test.reuse:
        yield Text(test.reuse_note, "bold yellow")


def _latest(results: Results) -> Iterator[Text]:
    for forecast in results.forecasts[-1:]:
        kind = "live" if forecast["live"] else "backfilled"
        yield Text(
            f"Forecast for {forecast['month']} ({kind}): {wording_of(results.study).forecast(forecast)}.", "bold"
        )


def _doubts(outcome: Outcome) -> list[str]:
    failed = [finding.message for finding in outcome.checks if not finding.passed and not finding.blocks]
    return list(dict.fromkeys(filter(None, [*failed, outcome.webhook])))


def _warn(warnings: Iterable[str]) -> list[Text]:
    return [Text.assemble(("Warning: ", "yellow"), warning) for warning in warnings]
