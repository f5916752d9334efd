"""What a notebook reads: frames, and the same JSON as the command line gives. Nothing here can write."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ebbwatch.evaluation.validation import Validation
from ebbwatch.findings import Finding
from ebbwatch.records.ledger import LedgerEntry
from ebbwatch.records.openings import Tested
from ebbwatch.study import Study
from ebbwatch.workspace.project import Project
from ebbwatch.workspace.stored_study import StoredStudy

Json = dict[str, Any]


def load(name: str, project: Path | str | None = None) -> "Results":
    """The results of the study `name`, in the project that the command line would use."""
    return Results(StoredStudy.load(Project.at(project), name))


class Results:
    """A study's frames and results. What is missing, stale or sealed is None or empty.

    Reading them fits no model, opens no test, and changes no file.
    """

    def __init__(self, stored: StoredStudy) -> None:
        self._stored = stored

    def __repr__(self) -> str:
        return f"<Results of {self.study.name}>"

    @property
    def study(self) -> Study[Any, Any]:
        return self._stored.study

    @property
    def daily_bars(self) -> pd.DataFrame | None:
        """Checked bars by date: to the end of the file after a refresh, otherwise the sample's."""
        history, daily = self._stored.history, self._stored.output("daily_bars")
        if history and "bars" in history.frames:
            return history.frames["bars"].set_index("date")
        return daily.bars if daily else None

    @property
    def monthly_bars(self) -> pd.DataFrame | None:
        monthly = self._stored.output("monthly_bars")
        return monthly.bars if monthly else None

    @property
    def features(self) -> pd.DataFrame | None:
        """`entity`, `decided` and the features, over the sample."""
        features = self._stored.output("features")
        return features.rows if features else None

    @property
    def rows(self) -> pd.DataFrame | None:
        """The one table shape with each row's `part`. It ends with validation until the test is opened."""
        splits, test = self._stored.splits, self._stored.test
        if not splits:
            return None
        rows = splits.table.rows if test else splits.development.rows
        spent = rows[rows["known"].dt.strftime("%Y-%m") <= test.months.last] if test else rows
        return spent.assign(part=splits.parts)

    @property
    def split(self) -> dict[str, Json] | None:
        """Each part's `start` and `end` (decision months) and `rows`."""
        return asdict(self._stored.split) if self._stored.split else None

    @property
    def validation(self) -> Validation[Json] | None:
        validation: Any = self._stored.validation
        return replace(validation, scores=validation.scores.as_json()) if validation else None

    @property
    def test(self) -> Tested[Json] | None:
        test: Any = self._stored.test
        return replace(test, scores=test.scores.as_json(), validation=self.validation) if test else None

    @property
    def forecasts(self) -> list[Json]:
        """The whole log, oldest first."""
        return self._stored.forecasts

    @property
    def track_record(self) -> dict[str, Json | None]:
        """The scores of the `live` and of the `backfilled` forecasts, each as for the test."""
        return {name: scores.as_json() if scores else None for name, scores in self._stored.track_record.items()}

    @property
    def running_verdict(self) -> Json | None:
        """The `verdict` on the test and every later month, and their number as `months`, once one is scored."""
        running = self._stored.running_verdict
        return asdict(running) if running else None

    @property
    def ledger(self) -> list[LedgerEntry]:
        """The months that are spent or sealed, for this series and kind of label."""
        return self._stored.ledger

    @property
    def checks(self) -> dict[str, list[Finding]]:
        """By stage, what its checks found when it last ran."""
        return self._stored.checks

    @property
    def warnings(self) -> list[str]:
        return self._stored.warnings
