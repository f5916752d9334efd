"""Everything that exists of a study so far. Reading it computes no model and never opens the test."""

from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from ebbwatch.evaluation.study import Study
from ebbwatch.evaluation.validation import Validation
from ebbwatch.findings import Finding
from ebbwatch.records.gate import Gate
from ebbwatch.records.ledger import Entry
from ebbwatch.records.log import Forecast, Log
from ebbwatch.records.openings import Tested
from ebbwatch.splits import development
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.store import Product, Store, code_version


def load(name: str, project: Path | str | None = None) -> "Results":
    """The results of the study `name`, in the project that the command line would use."""
    return Results(Study.load(Project.find(project, [name]), name))


class Results:
    """A study's frames and results. What is missing, stale or sealed is None or empty."""

    def __init__(self, study: Study[Any]) -> None:
        self.study = study
        self.store = Store(study)

    @property
    def folder(self) -> Path:
        """Where the report goes."""
        return self.study.project.reports / self.study.name

    @cached_property
    def daily_bars(self) -> pd.DataFrame | None:
        """Checked bars by date: to the end of the file after a refresh, otherwise the sample's."""
        return self._frame("latest_rows", "bars", or_stage="daily_bars")

    @cached_property
    def monthly_bars(self) -> pd.DataFrame | None:
        return self._frame("monthly_bars", "months")

    @cached_property
    def features(self) -> pd.DataFrame | None:
        """`entity`, `decided` and the features, over the sample."""
        return self._frame("features", "features")

    @cached_property
    def rows(self) -> pd.DataFrame | None:
        """The one table shape with each row's `part`. It ends with validation until the test is opened."""
        if not self._splits:
            return None
        table, parts = self._splits["table"], self._splits["parts"]["part"]
        if not self.test:
            return development(table, parts).assign(part=parts)
        return table[table["known"].dt.strftime("%Y-%m") <= self.test.months.last].assign(part=parts)

    @cached_property
    def split(self) -> dict[str, dict[str, Any]] | None:
        """Each part's `start` and `end` (decision months) and `rows`."""
        return self.test.split if self.test else (self._splits or {}).get("outline")

    @cached_property
    def validation(self) -> Validation | None:
        if self.test:
            return self.test.validation
        stored = self.store.peek("validation")
        return Validation(**stored) if stored else None

    @cached_property
    def gate(self) -> Gate:
        returns = self._splits["returns"].set_index("month")["return"] if self._splits else None
        return Gate(self.study, returns)

    @cached_property
    def test(self) -> Tested | None:
        return self.gate.tested()

    @cached_property
    def ledger(self) -> list[Entry]:
        """The months that are spent or sealed, for this series and kind of label."""
        return self.gate.entries()

    @cached_property
    def log(self) -> list[Forecast]:
        return Log(self.study.project, self.test.id).forecasts() if self.test else []

    @cached_property
    def forecasts(self) -> list[dict[str, Any]]:
        """The whole log as JSON, oldest first."""
        if not (test := self.test):
            return []
        return [
            {"month": forecast.month, "issued_at": forecast.issued_at, "live": forecast.live}
            | self.study.settings.describe_forecast(forecast.predictions, test.validation.threshold)
            | {"verdict": test.scores["verdict"], "reused": bool(test.reuse), "recipe": test.recipe}
            | {"data_hash": forecast.data_hash}
            for forecast in self.log
        ]

    def scored(self, *, live: bool) -> pd.DataFrame:
        """The live or the backfilled forecasts whose outcomes are known, shaped like the test's predictions."""
        rows = [forecast.predictions for forecast in self.log if forecast.live == live and forecast.scored]
        return pd.concat(rows, ignore_index=True).dropna(subset="y") if rows else pd.DataFrame()

    @cached_property
    def track_record(self) -> dict[str, dict[str, Any] | None]:
        """The scores of the `live` and of the `backfilled` forecasts, each as for the test."""
        from ebbwatch.evaluation.choice import task_of  # Scoring imports scikit-learn, which most readers do not need.

        test, kinds = self.test, {"live": self.scored(live=True), "backfilled": self.scored(live=False)}
        return {
            kind: task_of(self.study, test.split).score(rows, test.validation.threshold) if test and len(rows) else None
            for kind, rows in kinds.items()
        }

    @cached_property
    def checks(self) -> dict[str, list[Finding]]:
        """By stage, what its checks found when it last ran."""
        return {stage: checked.findings for stage, checked in self.store.noted().items() if checked.findings}

    @property
    def warnings(self) -> list[str]:
        """The message of each check that did not pass, once."""
        failed = [finding.message for own in self.checks.values() for finding in own if not finding.passed]
        return list(dict.fromkeys(failed))

    @property
    def provenance(self) -> dict[str, str]:
        """What is needed, beside the study file, to get the same result again."""
        data = self.test.data_hash if self.test else self.store.data_hash if self._splits else ""
        libraries = ("ebbwatch", "numpy", "pandas", "scikit-learn", "jax")
        return {"recipe": self.study.recipe.tag, "data": data, "code": code_version()} | {
            name: version(name) for name in libraries
        }

    @cached_property
    def _splits(self) -> Product | None:
        return self.store.peek("splits")

    def _frame(self, stage: str, name: str, or_stage: str | None = None) -> pd.DataFrame | None:
        product = self.store.peek(stage) if stage in self.store.stages else None
        if product is None and or_stage:
            return self._frame(or_stage, name)
        return product.get(name) if product else None
