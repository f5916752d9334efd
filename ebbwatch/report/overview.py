"""The desk page: every market's risk today, then the monthly forecasts, then how the research stands."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

from scipy.special import bdtrc

from ebbwatch import clock
from ebbwatch.files import write_unless_open
from ebbwatch.market.month_so_far import MonthSoFar, worth_saying
from ebbwatch.report import sparkline
from ebbwatch.report.standing import DAYS_OF_A_READING, MarketRow, Standing
from ebbwatch.report.templating import render
from ebbwatch.scoring.verdict import FALSE_SKILL


def write_overview(reports: Path, title: str, studies: Sequence[Standing], verdicts: list[str]) -> Path:
    """`verdicts` are those of every test in the records, whatever has become of its study file."""
    markets = [row for study in studies for row in study.markets]
    running = sorted((row for row in markets if row.is_running), key=_riskiest_first)
    others = [study for study in studies if not study.markets]
    monthly = [study for study in others if study.is_running]
    newest_bar = max((row.last_bar for row in running if row.last_bar), default=None)
    skilled = verdicts.count("skill")
    page = render(
        "overview.html",
        title=title,
        now=clock.now(),
        expires=_expires(running, monthly, newest_bar),
        newest_bar=newest_bar,
        months=worth_saying(_months_so_far(running, monthly)),
        running=running,
        stopped_markets=[row for row in markets if not row.is_running],
        stopped_studies=[study for study in others if study.has_stopped],
        monthly=sorted(monthly, key=lambda study: not study.alert),
        watching=[study for study in studies if study.markets],
        studies=sorted(studies, key=_strongest_first),
        sparkline=sparkline,
        opened=len(verdicts),
        skilled=skilled,
        false_skill=FALSE_SKILL,
        by_luck=bdtrc(skilled - 1, len(verdicts), FALSE_SKILL),
    )
    return write_unless_open(reports / "index.html", page.encode())


def _riskiest_first(row: MarketRow) -> float:
    return -row.reading.times_usual if row.reading else 0


def _strongest_first(study: Standing) -> tuple[bool, float]:
    strength = study.headline.strength
    return strength is None, -(strength or 0)


def _months_so_far(running: list[MarketRow], monthly: list[Standing]) -> dict[str, MonthSoFar]:
    """By what the page calls each market."""
    of_studies = {f"The index of {study.name}": study.month_so_far for study in monthly if study.month_so_far}
    return of_studies | {row.title: row.reading.month_so_far for row in running if row.reading}


def _expires(running: list[MarketRow], monthly: list[Standing], newest_bar: date | None) -> date | None:
    """The first day on which a state that is shown could be wrong, or every reading is old. Tomorrow at the soonest."""
    states = [*(row.state for row in running), *(study.state for study in monthly)]
    if not states:
        return None
    days = [state.expires or state.as_of for state in states]
    if newest_bar:
        days.append(newest_bar + timedelta(days=DAYS_OF_A_READING + 1))
    return max(min(days), clock.today(None).date() + timedelta(days=1))
