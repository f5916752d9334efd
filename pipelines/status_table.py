"""The studies' states as one table, with what needs action first."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ebbwatch.live.headline import alerts_of, headline_of
from ebbwatch.report.states import STATE_NAMES, State
from ebbwatch.scoring.wording import counted
from ebbwatch.workspace.stored_study import StoredStudy

_STYLES = {"failed": "bold red", "edited": "yellow", "stale": "yellow", "held": "yellow", "current": "green"}
_MOST_LINES_OF_A_REASON = 3


@dataclass(frozen=True)
class Row:
    study: str
    state: State
    forecast: str = ""
    verdict: str = ""
    alert: bool = False
    warnings: int = 0

    @classmethod
    def of(cls, stored: StoredStudy, state: State, warnings: Sequence[str]) -> "Row":
        verdict = stored.test.scores.verdict.replace("_", " ") if stored.test else ""
        verdict += ", reused" if stored.test and stored.test.reuse else ""
        forecast = headline_of(stored, state) if stored.log else ""
        further = len(warnings) if state.name in ("current", "sealed") else 0
        return cls(stored.study.name, state, forecast, verdict, bool(alerts_of(stored, state)), further)

    @property
    def urgency(self) -> tuple[bool, bool, int, str]:
        """The smallest comes first: what needs action, then alerts, and retired studies last."""
        order = STATE_NAMES.index(self.state.name)
        return not self.state.needs_action, not self.alert, order if self.state.needs_action else -order, self.study


def status_table(rows: Sequence[Row]) -> list[RenderableType]:
    rows = sorted(rows, key=lambda row: row.urgency)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in ("study", "state", "latest forecast", "verdict"):
        table.add_column(heading, overflow="fold", no_wrap=heading == "state")
    for row in rows:
        state = Text(row.state.name, _STYLES.get(row.state.name, ""))
        forecast = Text(row.forecast, "bold red" if row.alert else "" if row.state.in_force else "dim")
        table.add_row(Text(row.study), state, forecast, row.verdict)
    to_do = [row for row in rows if row.state.needs_action]
    summary = f"{len(to_do)} of {len(rows)} studies {'needs' if len(to_do) == 1 else 'need'} action"
    lines: list[RenderableType] = [Text(f"{summary if to_do else 'Nothing needs action'}.", "bold"), table]
    lines += [Text.assemble((f"{row.study}: ", "bold"), _opening_of(row.state.reason)) for row in to_do]
    if warned := [f"{row.study} ({counted(row.warnings, 'warning')})" for row in rows if row.warnings]:
        lines.append(Text(f"Worth a look: {', '.join(warned)}.", "yellow"))
    return [*lines, Text("`ebbwatch status STUDY` shows one in full.", "dim")]


def state_lines(state: State) -> list[Text]:
    """A study's state in full, and that of each market that is not current."""
    expires = f" With no new data it is stale from {state.expires}." if state.expires else ""
    named = (state.name, _STYLES.get(state.name, "bold"))
    lines = [Text.assemble(f"State on {state.as_of}: ", named, f". {state.reason}{expires}")]
    behind = {market: own for market, own in state.markets.items() if not own.in_force}
    return lines + [Text(f"  {market}: {own.name}. {own.reason}") for market, own in behind.items()]


def _opening_of(reason: str) -> str:
    lines = reason.splitlines()
    return "\n".join(lines[:_MOST_LINES_OF_A_REASON]) + (" ..." if len(lines) > _MOST_LINES_OF_A_REASON else "")
