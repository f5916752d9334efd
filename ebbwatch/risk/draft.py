"""The commented study file that `init` writes for one market or many. No outcome is computed for it."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from statistics import median_high

import pandas as pd
import tomlkit
from tomlkit.items import Table

from ebbwatch.calendars import fitting_calendar
from ebbwatch.errors import DataError
from ebbwatch.market import months
from ebbwatch.market.features import FeatureSet
from ebbwatch.reading.bars import read_bar_file
from ebbwatch.reading.faults import one_a_day
from ebbwatch.reading.files import naming
from ebbwatch.reading.table import sharing_tables
from ebbwatch.risk.finding import find_markets
from ebbwatch.risk.markets import MarketFile
from ebbwatch.risk.settings import CHOSEN_ON, Alert, Features, MarketSettings, RiskSplit
from ebbwatch.study import DraftRequest

# Older bars often have no range and many faults, so a long history starts here.
_USUAL_START, _AMPLE_YEARS = date(2000, 1, 1), 15
_WARM_UP_SESSIONS = 250
_TEST_SHARE, _LONGEST_TEST, _VALIDATION_SHARE = 0.4, 120, 0.25


@dataclass(frozen=True)
class _Market:
    """`days` have a close, and `faults` would block the market."""

    settings: MarketSettings
    days: pd.DatetimeIndex
    last_month: pd.Period
    faults: pd.Series

    def last_early_fault(self, start: date) -> pd.Timestamp | None:
        """A later start can leave out faults in the first third of the sample. Any other is for the checks to show."""
        days = self.days[self.days >= pd.Timestamp(start)]
        if days.empty:
            return None
        early = self.faults.loc[pd.Timestamp(start) : days[len(days) // 3]]
        return early.index[-1] if len(early) else None

    def first_day(self, start: date) -> date:
        fault = self.last_early_fault(start)
        return (fault.to_period("M") + 1).start_time.date() if fault else start


def draft_risk_study(request: DraftRequest) -> str:
    markets = _survey_all(request)
    end = median_high(market.last_month for market in markets.values())
    start = min(market.days[0] for market in markets.values()).date().replace(day=1)
    if end.year >= _USUAL_START.year + _AMPLE_YEARS:
        start = max(start, _USUAL_START)

    study = tomlkit.document()
    study.add(tomlkit.comment("Edit freely until you open the test. From then on, a changed recipe is refused."))
    study.add(tomlkit.comment("The set of markets is part of the recipe. [alert] is not."))
    study["kind"] = "risk"
    study["markets"] = {name: _market(market, start, given=bool(request.calendar)) for name, market in markets.items()}
    study["sample"] = {"start": start, "end": end.end_time.date()}
    study["sample"].comment("fixed dates: new rows in the files never move a boundary")
    study["split"] = _split(min(_first_decision(market, start, end) for market in markets.values()), end)
    study["alert"] = _alert()
    study.add(tomlkit.nl())
    study.add(tomlkit.comment("With no [features] or [models.NAME], the study uses the recommended recipe."))
    return tomlkit.dumps(study)


def _survey_all(request: DraftRequest) -> dict[str, _Market]:
    try:
        with sharing_tables():
            return {name: _survey(path, settings) for name, (path, settings) in find_markets(request).items()}
    except DataError as error:
        if not any(path.is_dir() and any(path.iterdir()) for path, _ in (request.data, *request.more_data)):
            raise
        raise DataError(f"{error}\nIf that file is no market, move it out, or give each file its own --data.") from None


def _survey(path: Path, settings: MarketSettings) -> _Market:
    file = MarketFile(path, settings, read_bar_file)
    if not settings.calendar and (fitted := fitting_calendar(file.contents.frame.index)):
        # The calendar's zone can move a time stamp to another day.
        file = MarketFile(path, settings.model_copy(update={"calendar": fitted}), read_bar_file)
    days = file.contents.frame["close"].dropna().index
    with naming(path):
        last_month = months.complete_months(days, days[-1], file.settings.calendar)[-1]
    found = file.survey(FeatureSet(Features().use, (), {}, path.parent)).faults
    faults = one_a_day([own for rule, own in found.items() if rule.severity == "error"])
    return _Market(file.settings, days, last_month, faults)


def _market(market: _Market, start: date, *, given: bool) -> Table:
    table = tomlkit.table()
    table.update(market.settings.model_dump(exclude_defaults=True))
    if not market.settings.calendar:
        table.add(tomlkit.comment('calendar = "XSHG" # no common one fits, so its own week says when a month ends'))
    elif not given:
        table["calendar"].comment("its sessions match the file's days")
    if fault := market.last_early_fault(start):
        table["start"] = market.first_day(start)
        table["start"].comment(f"after {fault.date()}: {market.faults[fault]}")
    return table


def _first_decision(market: _Market, start: date, end: pd.Period) -> pd.Period:
    """The first month at whose end the market has every feature."""
    days = market.days[market.days >= pd.Timestamp(market.first_day(start))]
    # The features start with the first complete month, which can be up to a month later.
    return days[_WARM_UP_SESSIONS].to_period("M") + 1 if len(days) > _WARM_UP_SESSIONS else end


def _split(first: pd.Period, end: pd.Period) -> Table:
    """The last month has no outcome, and each boundary purges one."""
    labelled = end.ordinal - first.ordinal
    training, validation, test = (RiskSplit.fewest_days[part] for part in ("train", "validation", "test"))
    spare = labelled - (training + 1) - (validation + 1) - test
    if spare < 0:
        raise DataError(
            f"The history is too short: after a year for the features to warm up, {max(labelled, 0)} months have an "
            f"outcome, and a study needs {labelled - spare}. Give a longer file."
        )
    test = min(round(_TEST_SHARE * labelled), _LONGEST_TEST, test + spare)
    before_test = labelled - test
    validation = min(max(round(_VALIDATION_SHARE * before_test), validation + 1), before_test - training - 1)

    table = tomlkit.table()
    table.add(tomlkit.comment(f"A test of {test} months. A gain in drawdown takes 120 or more to show."))
    if (end - test).year <= CHOSEN_ON[1]:
        years = "{}-{}".format(*CHOSEN_ON)
        table.add(tomlkit.comment(f"The recipe was chosen on 30 indices over {years}; a test in those years says so."))
    table["validation_start"] = (end - test - validation).start_time.date()
    table["test_start"] = (end - test).start_time.date()
    table["refit"] = tomlkit.item("yearly").comment("never | yearly | monthly")
    return table


def _alert() -> Table:
    defaults = Alert.model_validate({})
    table = tomlkit.table()
    table["drawdown"] = tomlkit.item(defaults.drawdown).comment("a fall from a peak; a market may set its own")
    table["miss_cost"] = tomlkit.value(f"{defaults.miss_cost:g}")
    table["false_alarm_cost"] = tomlkit.value(f"{defaults.false_alarm_cost:g}")
    table["false_alarm_cost"].comment("the alert fires at the break-even probability")
    return table
