"""The commented study file that `init` writes."""

from pathlib import Path

from ebbwatch.calendars import fitting_calendar
from ebbwatch.index.proposal import Proposal, propose
from ebbwatch.index.settings import Alert
from ebbwatch.reading.bars import read_bar_file
from ebbwatch.reading.files import naming
from ebbwatch.reading.source import DataSettings
from ebbwatch.scoring.verdict import detectable_auc
from ebbwatch.settings import to_toml

_EVENTS = {
    "return": "the return is below this",
    "drawdown": "the close falls from a peak by more than this",
    "volatility": "turbulence, in either direction: yearly volatility is above this",
}
_STUDY = """\
# Edit freely until you open the test. From then on, a changed recipe is refused.

[data]
{data}
# columns = {{ close = {close} }}  # where a header does not say; `ebbwatch inspect` shows what was chosen
# accept = {{ 2020-02-03 = "why this day is right" }}  # lets a day through the checks

[sample]  # fixed dates: new rows in the file never move a boundary
start = {start}
end = {end}

[features]
{features}

[label]
kind = "{label.kind}"  # return | drawdown | volatility
level = {label.level}  # the event, in {rate:.0%} of the training months: {event}
horizon = {label.horizon}  # months

[split]
# {power}
validation_start = {validation_start}
test_start = {test_start}
refit = "yearly"  # never | yearly | monthly

# One table for each candidate. The best on validation goes on to the test.
{models}

[alert]
miss_cost = {alert.miss_cost:g}
false_alarm_cost = {alert.false_alarm_cost:g}
threshold = "{alert.threshold}"  # or a probability
"""


def draft_study(
    data: Path, *, stored_path: str, key: str | None, symbol: str | None, calendar: str | None, label: str = "return"
) -> str:
    """Return a study that suits the file `data`, which the study will know as `stored_path`."""
    settings = DataSettings(path=stored_path, key=key, symbol=symbol, calendar=calendar)
    bars = read_bar_file(data, settings)
    if not calendar and (fitted := fitting_calendar(bars.frame.index)):
        settings = settings.model_copy(update={"calendar": fitted})
        bars = read_bar_file(data, settings)  # the calendar's zone can move a time stamp to another day
    with naming(data):
        proposal = propose(bars, settings, label)
    start, models = proposal.start, proposal.recipe.models
    return _STUDY.format(
        data=_data(settings, calendar_fitted=not calendar),
        close=to_toml(bars.columns["close"]),
        start=f"{start.month.start_time.date()}" + (f"  # after {start.fault}" if start.fault else ""),
        end=proposal.end.end_time.date(),
        features=_features(proposal),
        label=proposal.label,
        event=_EVENTS[label],
        rate=proposal.event_rate,
        power=_power(proposal),
        validation_start=proposal.validation_start.start_time.date(),
        test_start=proposal.test_start.start_time.date(),
        models="\n\n".join(f"[models.{name}]\n{_table(model)}" for name, model in models.items()),
        alert=Alert.model_validate({}),
    )


def _data(settings: DataSettings, *, calendar_fitted: bool) -> str:
    table = _table(settings.model_dump(exclude_defaults=True))
    if not settings.calendar:
        return f'{table}\n# calendar = "XSHG"  # no common one fits, so a month ends on its last weekday'
    return f"{table}  # its sessions match the file's days" if calendar_fitted else table


def _features(proposal: Proposal) -> str:
    notes = [f"# No {column}: on {onset.fault}." for column, onset in proposal.left_out.items()]
    if proposal.label.kind != "return" and proposal.test_start.year < 2022:
        notes.append("# These were chosen on seven large indices over 2011-2021. On one of those, test from 2022.")
    return "\n".join([*notes, _table({"use": proposal.recipe.features})])


def _power(proposal: Proposal) -> str:
    auc = detectable_auc(proposal.test_months, proposal.event_rate)
    finds = f"can detect a true AUC of about {auc:.2f} or more" if auc < 1 else "is too short to detect skill"
    return f"A test of {proposal.test_months} months {finds}. A coin scores 0.50."


def _table(settings: dict[str, object]) -> str:
    return "\n".join(f"{name} = {to_toml(value)}" for name, value in settings.items())
