"""Everything that exists of a study so far, in the store and in the records. Reading it fits nothing."""

from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ebbwatch.evaluation.history import History
from ebbwatch.evaluation.stages import Splits
from ebbwatch.evaluation.validation import Validation
from ebbwatch.exchanges import keep_exchanges
from ebbwatch.findings import Finding
from ebbwatch.records.attempts import Tally
from ebbwatch.records.gate import Gate
from ebbwatch.records.ledger import LedgerEntry
from ebbwatch.records.log import Forecast, Log
from ebbwatch.records.openings import Tested
from ebbwatch.records.retirements import is_retired
from ebbwatch.scoring.running import looks_allowed_for
from ebbwatch.scoring.scores import ForecastSummary, RunningVerdict, Scores
from ebbwatch.splits import Outline, outcome_columns
from ebbwatch.study import Study
from ebbwatch.versions import versions
from ebbwatch.workspace.kinds import load_study
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.records import records_of
from ebbwatch.workspace.store import Store


class StoredStudy:
    """Each attribute is read once, when it is first asked for. What is missing, stale or sealed is None or empty."""

    def __init__(self, project: Project, study: Study[Any, Any], store: Store | None = None) -> None:
        self.project, self.study = project, study
        self.store, self.records = store or Store(project.cache, study), records_of(project)

    @classmethod
    def load(cls, project: Project, name: str) -> Self:
        keep_exchanges(project.cache, read_only=True)
        return cls(project, load_study(project, name))

    @property
    def folder(self) -> Path:
        """Where the report goes."""
        return self.project.reports / self.study.name

    def output(self, stage: str) -> Any:
        """The current output of the stage with this name, if the study has such a stage."""
        return self.store.peek(self.study.graph[stage]) if stage in self.study.graph else None

    @property
    def splits(self) -> Splits | None:
        return self.store.peek(self.study.graph.splits)

    @cached_property
    def history(self) -> History | None:
        """The checked data to the end of the files, as of the last refresh."""
        latest = self.store.peek(self.study.graph.latest_rows)
        return self.study.history(latest.history) if latest else None

    @cached_property
    def history_in_files(self) -> History:
        """That, or else the files as they are now, unchecked. It is an error if they cannot be read."""
        self.study.data_hash()
        return self.history or self.study.history(self.study.graph.read_history(self.store.inputs))

    @cached_property
    def split(self) -> Outline | None:
        """As it was at the opening, once there is one."""
        if self.test:
            return self.test.split
        return self.splits.outline if self.splits else None

    @cached_property
    def validation(self) -> Validation[Scores] | None:
        return self.test.validation if self.test else self.store.peek(self.study.graph.validation)

    @cached_property
    def gate(self) -> Gate:
        return Gate(self.records, self.study, self.splits.fingerprints if self.splits else None)

    @cached_property
    def test(self) -> Tested[Scores] | None:
        return self.gate.tested()

    @property
    def recipe_tag(self) -> str:
        """A tested recipe keeps the tag that it had, whatever settings later releases add."""
        return self.test.recipe if self.test else self.study.recipe.tag

    @cached_property
    def ledger(self) -> list[LedgerEntry]:
        """The months that are spent or sealed, for this series and kind of label."""
        return self.gate.entries()

    @cached_property
    def log(self) -> list[Forecast]:
        return Log(self.records, self.test.id).forecasts(outcome_columns(self.test.predictions)) if self.test else []

    @cached_property
    def summaries(self) -> list[ForecastSummary]:
        """One for each forecast in the log."""
        task, threshold = self.study.task, self.test.validation.threshold if self.test else None
        return [
            task.summarise(
                each.predictions.assign(entity=self._name(each)) if each.market else each.predictions, threshold
            )
            for each in self.log
        ]

    @cached_property
    def latest(self) -> dict[str, tuple[Forecast, ForecastSummary, dict[str, Any]]]:
        """By market, its newest forecast, with that one's summary and JSON."""
        return {self._name(each[0]): each for each in zip(self.log, self.summaries, self.forecasts, strict=True)}

    def month_due(self, market: str) -> pd.Period:
        """The month of a tested study's next forecast for the market."""
        if latest := self.latest.get(market):
            return pd.Period(latest[0].month) + self.study.months_between
        return pd.Period(self.test.months.last) + 1  # type: ignore[union-attr]

    def _name(self, forecast: Forecast) -> str:
        """Its market's name in today's study file, or in the records if the market has gone."""
        return self._names_today.get(forecast.market, forecast.market)

    @cached_property
    def _names_today(self) -> dict[str, str]:
        return {self.test.recorded_name(market): market for market in self.test.markets} if self.test else {}

    @cached_property
    def forecasts(self) -> list[dict[str, Any]]:
        """The whole log as JSON, oldest first."""
        if not (test := self.test):
            return []
        return [
            (
                {"market": self._name(forecast), "tested": forecast.market in test.markets_at_opening}
                if forecast.market
                else {}
            )
            | {"month": forecast.month, "issued_at": forecast.issued_at, "live": forecast.live}
            | summary.as_json()
            | {"verdict": test.scores.verdict, "reused": bool(test.reuse), "recipe": test.recipe}
            | {"data_hash": forecast.data_hash, "notes": forecast.notes, "accepted": forecast.accepted}
            for forecast, summary in zip(self.log, self.summaries, strict=True)
        ]

    def scored(self, *, live: bool) -> pd.DataFrame:
        """The live or the backfilled forecasts whose outcomes are known, shaped like the test's predictions."""
        rows = [forecast.predictions for forecast in self.log if forecast.live == live and forecast.scored]
        if not rows:
            return pd.DataFrame()
        return self.study.task.scorable(pd.concat(rows, ignore_index=True).dropna(subset="known"))

    @cached_property
    def track_record(self) -> dict[str, Scores | None]:
        """The scores of the `live` and of the `backfilled` forecasts, each as for the test."""
        test, periods = self.test, {"live": self.scored(live=True), "backfilled": self.scored(live=False)}
        return {
            name: self.study.task.score(rows, test.validation.threshold) if test and len(rows) else None
            for name, rows in periods.items()
        }

    @cached_property
    def running_verdict(self) -> RunningVerdict | None:
        """On the test and every later month, live or backfilled, so that none can be left out."""
        later = [rows for rows in (self.scored(live=True), self.scored(live=False)) if len(rows)]
        if not (self.test and later):
            return None
        rows = pd.concat([self.test.predictions, *later]).sort_values("decided", kind="stable", ignore_index=True)
        months = rows["decided"].dt.to_period("M").nunique() * self.study.months_between
        strictness = looks_allowed_for(months, self.test.together)
        return RunningVerdict(months, self.study.task.verdict(rows, self.test.validation.threshold, strictness))

    @cached_property
    def attempts(self) -> Tally | None:
        """What has been tried, so far, on the months of its validation."""
        return self.gate.tally(self.validation) if self.validation else None

    @cached_property
    def retired(self) -> bool:
        return is_retired(self.records, self.study.name)

    @property
    def checks(self) -> dict[str, list[Finding]]:
        """By stage, what its checks found when it last ran."""
        return {stage: checked.findings for stage, checked in self.store.noted().items() if checked.findings}

    @property
    def failed_checks(self) -> list[Finding]:
        """Those that need action."""
        return [finding for own in self.checks.values() for finding in own if finding.needs_action]

    @property
    def notes(self) -> list[str]:
        """What the checks found in the history of the data, which needs no action."""
        return list(dict.fromkeys(each.message for own in self.checks.values() for each in own if each.note))

    @property
    def warnings(self) -> list[str]:
        """The message of each check that needs action, once."""
        return list(dict.fromkeys(finding.message for finding in self.failed_checks))

    @property
    def provenance(self) -> dict[str, str]:
        """What is needed, beside the study file, to get the same result again: for a test, as of its opening."""
        if self.test:
            return {"recipe": self.recipe_tag, "data": self.test.data_hash} | self.test.versions
        return {"recipe": self.recipe_tag, "data": self.store.data_hash if self.splits else ""} | versions()
