"""The commented study file that `init` writes."""

from pathlib import Path

import tomlkit
from tomlkit.items import Table

from ebbwatch.calendars import fitting_calendar
from ebbwatch.index.proposal import Proposal, propose
from ebbwatch.index.recommended import CHOSEN_ON
from ebbwatch.index.settings import Alert
from ebbwatch.reading.bars import read_bar_file
from ebbwatch.reading.files import naming
from ebbwatch.reading.source import DataSettings, data_settings
from ebbwatch.scoring.threshold import break_even
from ebbwatch.scoring.verdict import detectable_auc

_EVENTS = {
    "return": "the return is below this",
    "drawdown": "the close falls from a peak by more than this",
    "volatility": "turbulence, in either direction: yearly volatility is above this",
}
_TITLES = {
    "drawdown": "{market}: a fall of over {level:g}% from a peak next month?",
    "volatility": "{market}: volatility above {level:g}% next month?",
}


def draft_study(
    data: Path,
    *,
    stored_path: str,
    key: str | None,
    symbol: str | None,
    calendar: str | None,
    label: str = "return",
    encoding: str | None = None,
) -> str:
    """Return a study that suits the file `data`, which the study will know as `stored_path`."""
    settings = data_settings(stored_path, key=key, symbol=symbol, calendar=calendar, encoding=encoding)
    bars = read_bar_file(data, settings)
    if not calendar and (fitted := fitting_calendar(bars.frame.index)):
        settings = settings.model_copy(update={"calendar": fitted})
        bars = read_bar_file(data, settings)  # the calendar's zone can move a time stamp to another day
    with naming(data):
        proposal = propose(bars, settings, label)

    study = tomlkit.document()
    study.add(tomlkit.comment("Edit freely until you open the test. From then on, a changed recipe is refused."))
    if label in _TITLES:
        study["title"] = _TITLES[label].format(
            market=symbol or data.name.split(".")[0], level=100 * proposal.label.level
        )
    study.add(tomlkit.nl())
    study["data"] = _data(settings, close_header=bars.columns["close"], calendar_fitted=not calendar)
    study["sample"] = _sample(proposal)
    study["features"] = _features(proposal)
    study["label"] = _label(proposal)
    study["split"] = _split(proposal)
    study.add(tomlkit.nl())
    study.add(tomlkit.comment("One table for each candidate. The best on validation goes on to the test."))
    study["models"] = proposal.recipe.models
    study["alert"] = _alert(label)
    return tomlkit.dumps(study)


def _data(settings: DataSettings, *, close_header: str, calendar_fitted: bool) -> Table:
    table = tomlkit.table()
    table.update(settings.model_dump(exclude_defaults=True))
    if not settings.calendar:
        table.add(tomlkit.comment('calendar = "XSHG" # none fits, so a month ends by the bars\' own week'))
    elif calendar_fitted:
        table["calendar"].comment("its sessions match the file's days")
    columns = tomlkit.inline_table().add("close", close_header).as_string()
    table.add(
        tomlkit.comment(f"columns = {columns} # where a header does not say; `ebbwatch inspect` shows what was chosen")
    )
    table.add(tomlkit.comment('accept = {2020-02-03 = "why this day is right"} # lets a day through the checks'))
    return table


def _sample(proposal: Proposal) -> Table:
    table = tomlkit.table()
    table.comment("fixed dates: new rows in the file never move a boundary")
    table["start"] = proposal.start.month.start_time.date()
    if proposal.start.fault:
        table["start"].comment(f"after {proposal.start.fault}")
    table["end"] = proposal.end.end_time.date()
    return table


def _features(proposal: Proposal) -> Table:
    table = tomlkit.table()
    for column, onset in proposal.left_out.items():
        table.add(tomlkit.comment(f"No {column}: on {onset.fault}."))
    first, last = CHOSEN_ON
    if proposal.label.kind != "return" and proposal.test_start.year <= last:
        chosen = f"These were chosen on seven large indices over {first}-{last}. On one of those, test from {last + 1}."
        table.add(tomlkit.comment(chosen))
    table["use"] = proposal.recipe.features
    return table


def _label(proposal: Proposal) -> Table:
    label = proposal.label
    rate = f"{proposal.event_rate:.0%} of the {proposal.recent_months} months before the test"
    event = f"the event, in {rate}: {_EVENTS[label.kind]}"
    table = tomlkit.table()
    table["kind"] = tomlkit.item(label.kind).comment("return | drawdown | volatility")
    table["level"] = tomlkit.item(label.level).comment(event)
    table["horizon"] = tomlkit.item(label.horizon).comment("months")
    return table


def _split(proposal: Proposal) -> Table:
    auc = detectable_auc(proposal.test_months, proposal.event_rate)
    finds = f"can detect a true AUC of about {auc:.2f} or more" if auc < 1 else "is too short to detect skill"
    table = tomlkit.table()
    table.add(tomlkit.comment(f"A test of {proposal.test_months} months {finds}. A coin scores 0.50."))
    table["validation_start"] = proposal.validation_start.start_time.date()
    table["test_start"] = proposal.test_start.start_time.date()
    table["refit"] = tomlkit.item("yearly").comment("never | yearly | monthly")
    return table


def _alert(label: str) -> Table:
    defaults = Alert.model_validate({})
    table = tomlkit.table()
    table["miss_cost"] = tomlkit.value(f"{defaults.miss_cost:g}")
    table["false_alarm_cost"] = tomlkit.value(f"{defaults.false_alarm_cost:g}")
    if label == "return":
        table["threshold"] = tomlkit.item(defaults.threshold).comment("or a probability")
    else:
        table["threshold"] = tomlkit.item(break_even(defaults.miss_cost, defaults.false_alarm_cost)).comment(
            "break-even: false_alarm_cost / (miss_cost + false_alarm_cost). Change it with the costs"
        )
    return table
