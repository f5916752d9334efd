"""Putting a new state on a report that cannot be written afresh, so that the last good one is kept."""

from contextlib import suppress
from pathlib import Path

from ebbwatch.files import write_unless_open
from ebbwatch.report.states import State
from ebbwatch.report.templating import render

# The templates write these. A user's text is escaped, and so cannot hold one.
_OPENS, _CLOSES, _HAS_RESULTS = "<!--state-->", "<!--/state-->", "<!--results-->"


def stamp_report(path: Path, state: State, not_run: list[str]) -> bool:
    """Replace the state of a report that has results, and say whether there was one."""
    page = ""
    with suppress(OSError, ValueError):
        page = path.read_text(encoding="utf-8")
    if _HAS_RESULTS not in page:
        return False
    block = render("state.html", state=state, kept=True, not_run=not_run, as_tested=[])
    write_unless_open(path, (page.partition(_OPENS)[0] + str(block) + page.partition(_CLOSES)[2]).encode())
    return True


def write_state_alone(path: Path, study: str, state: State) -> None:
    """For a study that has no results to keep, and whose file cannot be read."""
    write_unless_open(
        path, render("unreadable.html", title=study, state=state, kept=False, not_run=[], as_tested=[]).encode()
    )


def shows_another_state(path: Path, name: str) -> bool:
    """Whether there is a report, and it was written in a state other than this."""
    return path.exists() and f'id="state" data-state="{name}"'.encode() not in path.read_bytes()
