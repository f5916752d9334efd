"""The command line. Heavy imports are inside the commands, so that `--help` and `status` are quick."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.console import Console
from rich.text import Text

from ebbwatch.errors import EbbwatchError, StudyError, exit_status_of
from ebbwatch.startup import quick_imports
from ebbwatch.workspace.project import Project

app = typer.Typer(
    help="How bad the next month could be in a market, and how far that answer deserves to be believed.",
    epilog="Exit status: 0 done, 1 bad data, a failed check or a hold that needs you, "
    "2 bad usage or study file, 3 the gate refused.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Studies = Annotated[list[str] | None, typer.Argument(help="Names of studies. None means all.", metavar="[STUDY]...")]
Folder = Annotated[
    Path | None,
    typer.Option("--project", metavar="DIR", help="The project folder. Default: EBBWATCH_PROJECT, or this one."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Key = Annotated[str | None, typer.Option(help="The HDF5 key, Excel sheet or file in a zip, if the file has several.")]
Symbol = Annotated[str | None, typer.Option(help="The symbol, if the file has several.")]
Calendar = Annotated[str | None, typer.Option(help="The exchange's calendar, such as XSHG or XNYS.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="The text's encoding, such as big5 or cp949.")]
Notes = Annotated[bool, typer.Option("--notes", help="Show the notes on history too, which need no action.")]
Reason = Annotated[
    str | None, typer.Option(metavar="REASON", help="Use spent or sealed months anyway. The records keep the reason.")
]


class Answers:
    """Prints what a command has to say, and keeps the gravest exit status."""

    def __init__(self, as_json: bool) -> None:
        self.as_json, self.exit_status = as_json, 0
        # A console or a pipe in a legacy encoding cannot show every title.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        self._console = Console(soft_wrap=True, highlight=False)

    def give(self, answer: dict[str, Any], lines: Iterable[Any]) -> None:
        if self.as_json:
            print(json.dumps(answer, allow_nan=False), flush=True)
        else:
            self._console.print(*lines, "", sep="\n")

    def fail(self, error: str, exit_status: int) -> None:
        print(error, file=sys.stderr)
        self.exit_status = max(self.exit_status, exit_status)

    @contextmanager
    def about(self, **subject: str) -> Iterator[None]:
        """Answer an expected failure in the block with its message, and go on."""
        try:
            yield
        except (EbbwatchError, OSError) as error:
            self.refuse(error, subject)

    def refuse(self, error: EbbwatchError | OSError, subject: dict[str, Any]) -> None:
        exit_status = exit_status_of(error)
        self.fail(str(error), exit_status)
        if self.as_json and subject:
            self.give(subject | {"error": str(error), "exit_status": exit_status}, [])


@contextmanager
def _answering(as_json: bool) -> Iterator[Answers]:
    answers = Answers(as_json)
    with answers.about():
        yield answers
    raise typer.Exit(answers.exit_status)


@app.command()
def init(
    name: Annotated[str, typer.Argument(help="Letters, digits and underscores.")],
    data: Annotated[
        list[Path],
        typer.Option(
            metavar="FILE",
            help="Daily bars: a file or a folder, and as many as you like. With --prices, firms' statements.",
        ),
    ],
    key: Key = None,
    symbol: Symbol = None,
    calendar: Calendar = None,
    encoding: Encoding = None,
    label: Annotated[
        Literal["return", "drawdown", "volatility"] | None,
        typer.Option(help="Write an index study, which warns of this event in one market."),
    ] = None,
    prices: Annotated[Path | None, typer.Option(metavar="FILE", help="Firms' prices, for a firm study.")] = None,
    project: Folder = None,
    as_json: Json = False,
) -> None:
    """Write a commented study file that suits the data: a risk study, unless --label or --prices is given."""
    from ebbwatch.exchanges import keep_exchanges
    from ebbwatch.study import DraftRequest
    from ebbwatch.workspace.kinds import draft

    with _answering(as_json) as answers, answers.about(study=name):
        folder = Project.at(project)
        path = folder.study_file(name)
        if path.exists():
            raise StudyError(f"{path} exists already. Choose another name, or edit that file.")
        if len(data) > 1 and (label or prices):
            raise StudyError(
                "Only a risk study takes several --data. Give one file, or leave out --label and --prices."
            )

        def file(given: Path) -> tuple[Path, str]:
            found = folder.locate(given)
            return found, folder.relative(found)

        first, *more = map(file, data)
        keep_exchanges(folder.cache)
        text = draft(
            DraftRequest(first, file(prices) if prices else None, key, symbol, calendar, label, encoding, (*more,))
        )
        folder.studies.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        answers.give({"study": name, "path": str(path)}, [Text(f"Wrote {path}. Next: ebbwatch run {name}")])


@app.command()
def inspect(
    file: Path,
    key: Key = None,
    symbol: Symbol = None,
    calendar: Calendar = None,
    encoding: Encoding = None,
    project: Folder = None,
    as_json: Json = False,
) -> None:
    """Show how a file is read: the columns chosen, the span, and the rows set aside."""
    from ebbwatch.reading.bars import describe, read_bar_file
    from ebbwatch.reading.source import data_settings
    from pipelines.display import inspected

    with _answering(as_json) as answers, answers.about(file=str(file)):
        path = Project.at(project).locate(file)
        settings = data_settings(str(path), key=key, symbol=symbol, calendar=calendar, encoding=encoding)
        answers.give(*inspected(describe(read_bar_file(path, settings))))


@app.command()
def check(studies: Studies = None, notes: Notes = False, project: Folder = None, as_json: Json = False) -> None:
    """Run the data-quality and leakage checks. This fits nothing and spends no month."""
    from pipelines import display
    from pipelines.outcome import outcomes

    with _answering(as_json) as answers:
        for outcome in outcomes(*_chosen(project, studies), "check"):
            answers.give(*display.checked(outcome, notes))
            if outcome.error:
                answers.fail(outcome.error, outcome.exit_status)


@app.command()
def run(
    studies: Studies = None,
    open_test: Annotated[bool, typer.Option("--open-test", help="Score the test. This works once.")] = False,
    reuse_test: Reason = None,
    project: Folder = None,
    as_json: Json = False,
) -> None:
    """Fit the models and choose on validation. The test stays sealed unless you open it."""
    from pipelines import display

    _run_job("open_test" if open_test else "run", display.ran, studies, project, as_json, reuse_test=reuse_test)


@app.command()
def refresh(
    studies: Studies = None,
    reuse_test: Reason = None,
    accept: Annotated[
        str | None,
        typer.Option(metavar="REASON", help="Issue held forecasts all the same. The records keep the reason."),
    ] = None,
    project: Folder = None,
    as_json: Json = False,
) -> None:
    """Read new data, issue the forecasts that are due, and score past ones."""
    from pipelines import display

    _run_job("refresh", display.refreshed, studies, project, as_json, reuse_test=reuse_test, accept=accept)


@app.command()
def status(
    studies: Studies = None,
    tested: Annotated[bool, typer.Option("--tested", help="Print the study file and code as tested.")] = False,
    notes: Notes = False,
    project: Folder = None,
    as_json: Json = False,
) -> None:
    """Show each study's state and latest forecast, what needs action first. Name one study to see it in full."""
    from ebbwatch.live.state import state_of, state_of_stored
    from ebbwatch.live.status import status as status_of
    from ebbwatch.records.openings import as_tested
    from ebbwatch.workspace.records import records_of
    from ebbwatch.workspace.stored_study import StoredStudy
    from pipelines import display
    from pipelines.status_table import Row, status_table

    with _answering(as_json) as answers:
        folder, names = _chosen(project, studies, with_retired=True)
        if tested:
            for name in names:
                with answers.about(study=name):
                    answers.give(*display.files(name, as_tested(records_of(folder), name)))
            return
        in_full, rows = as_json or notes or len(studies or ()) == 1, []
        for name in names:
            try:
                stored = StoredStudy.load(folder, name)
                state = state_of_stored(stored)
                told = status_of(stored, state)
            except (EbbwatchError, OSError) as error:
                state = state_of(folder, name)
                answers.refuse(error, {"study": name} | state.as_json())
                rows.append(Row(name, state))
                continue
            rows.append(Row.of(stored, state, told["warnings"]))
            if in_full:
                answers.give(*display.status_of_study(told, stored, state, notes))
        if not in_full:
            answers.give({}, status_table(rows))


@app.command()
def history(
    study: str,
    recipe: Annotated[str | None, typer.Option(metavar="TAG", help="Print this attempt's study file and code.")] = None,
    project: Folder = None,
    as_json: Json = False,
) -> None:
    """Show every recipe that a study has tried: what changed, and its scores on validation."""
    from ebbwatch.live.attempts import files_of_attempt, history_of
    from ebbwatch.workspace.stored_study import records_of
    from pipelines import display

    with _answering(as_json) as answers, answers.about(study=study):
        folder = Project.at(project)
        if not (attempts := history_of(records_of(folder), study)):
            folder.require(study)
        if recipe:
            answers.give(*display.files(study, files_of_attempt(records_of(folder), study, recipe)))
        else:
            answers.give(*display.history(study, attempts))


@app.command()
def retire(
    study: str,
    undo: Annotated[bool, typer.Option("--undo", help="Bring a retired study back.")] = False,
    project: Folder = None,
    as_json: Json = False,
) -> None:
    """Stop refreshing a study, and give up its test if that is sealed. Its records stay, and still count."""
    from ebbwatch.live.retiring import retire_study

    with _answering(as_json) as answers, answers.about(study=study):
        retire_study(Project.at(project), study, undo=undo)
        said = f"{study} is back." if undo else f"{study} is retired. Its records stay; --undo brings it back."
        answers.give({"study": study, "retired": not undo}, [Text(said)])


@app.command()
def notify(
    test: Annotated[bool, typer.Option("--test", help="Send a test message instead.")] = False,
    project: Folder = None,
    as_json: Json = False,
) -> None:
    """Send the messages that are waiting, and show the result for each receiver."""
    from pipelines import notifying

    with _answering(as_json) as answers:
        for delivery in notifying.notify(Project.at(project), test=test):
            answers.give(*notifying.shown(delivery))
            for trouble in delivery.troubles:
                answers.fail(trouble, 1)


@app.command()
def ui(
    project: Folder = None, port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000
) -> None:
    """Start the Dagster UI, with the monthly schedule and the sensors."""
    from ebbwatch.workspace.examples import project_to_serve
    from pipelines.ui import serve

    with _answering(False) as answers:
        answers.exit_status = serve(project_to_serve(project), port)


@app.command()
def worker(
    project: Folder = None,
    processes: Annotated[int | None, typer.Option(min=1, help="Steps at a time. Default: one a core.")] = None,
) -> None:
    """Run steps for a project that has a cluster.toml."""
    from pipelines.worker import work

    with _answering(False):
        work(Project.at(project), processes)


def _chosen(folder: Path | None, studies: list[str] | None, *, with_retired: bool = False) -> tuple[Project, list[str]]:
    """The studies that were named, among which may be examples that the project lacks; or else all."""
    from ebbwatch.records.retirements import retired_studies
    from ebbwatch.workspace.examples import add_examples
    from ebbwatch.workspace.stored_study import records_of

    project = Project.at(folder)
    if studies:
        add_examples(project, studies)
        return project, list(dict.fromkeys(studies))
    names = project.require_names()
    with records_of(project).connection() as records:
        left_out = set() if with_retired else retired_studies(records)
    return project, [name for name in names if name not in left_out]


def _run_job(
    job: str,
    present: Callable[..., Any],
    studies: list[str] | None,
    folder: Path | None,
    as_json: bool,
    **reasons: str | None,
) -> None:
    with quick_imports():
        from ebbwatch.live.publishing import write_overview
        from ebbwatch.workspace.stored_study import StoredStudy
        from pipelines.notifying import refreshing
        from pipelines.outcome import openings, outcomes

    with _answering(as_json) as answers, refreshing(Project.at(folder)) if job == "refresh" else nullcontext():
        for option, reason in reasons.items():
            if reason is not None and not reason.strip():
                raise StudyError(f"--{option.replace('_', '-')} needs a reason, which is shown beside the result.")
        project, names = _chosen(folder, studies)
        request = reasons | {"overview": False}
        ended = openings(project, names, **request) if job == "open_test" else outcomes(project, names, job, **request)
        for outcome in ended:
            with answers.about(study=outcome.study):
                outcome.raise_any_error()
                answers.give(*present(outcome, StoredStudy.load(project, outcome.study)))
                for hold in [hold for hold in outcome.held if hold["needs_a_person"]][:1]:
                    answers.fail(f"{outcome.study}: the forecast for {hold['month']} is held until someone acts.", 1)
        # Once for all the studies. Records that cannot be read have stopped each of them, and it has said so.
        if project.names():
            with suppress(EbbwatchError):
                write_overview(project)
