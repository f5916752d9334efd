"""What a kind of study is given for its report, and what it hands back to the report's shell."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic

import pandas as pd

from ebbwatch.evaluation.readings import Reading
from ebbwatch.evaluation.study_file import StudyFile
from ebbwatch.evaluation.validation import Validation
from ebbwatch.findings import Finding
from ebbwatch.records.attempts import Tally
from ebbwatch.records.log import Forecast
from ebbwatch.records.openings import Tested
from ebbwatch.report.periods import Period
from ebbwatch.report.states import State
from ebbwatch.scoring.scores import RunningVerdict, Scores, ScoresT
from ebbwatch.splits import Outline


@dataclass(frozen=True)
class Attempt:
    """A recipe that a study has tried, and what changed from the one before. Format 1 kept no `scores` of most."""

    at: str
    recipe: str
    changes: list[str]
    scores: Scores | None


@dataclass(frozen=True)
class Material(Generic[ScoresT]):
    """Whatever exists of a study so far. What is missing, stale or sealed is None or empty.

    `forecasts` is the `log` as JSON. `output` gives a stage's current output by the stage's name. `not_run` names the
    stages that a failure kept from running, and `as_tested` says what an edited study had found and forecast.
    `falls` is the month so far in sentences, and `readings` are those that hold today.
    """

    study: StudyFile[Any, ScoresT]
    question: str
    split: Outline | None
    validation: Validation[ScoresT] | None
    test: Tested[ScoresT] | None
    running_verdict: RunningVerdict | None
    tally: Tally | None
    attempts: list[Attempt]
    retired: bool
    state: State
    not_run: list[str]
    as_tested: list[str]
    log: list[Forecast]
    forecasts: list[dict[str, Any]]
    periods: dict[str, Period[ScoresT]]
    checks: dict[str, list[Finding]]
    warnings: list[str]
    edits_since_test: str | None
    provenance: dict[str, str]
    output: Callable[[str], Any]
    falls: list[str]
    readings: list[Reading]


@dataclass(frozen=True)
class Headline:
    """A study's row in the research standings. `strength` ranks opened tests: the interval's low end, less chance."""

    score: str = ""
    strength: float | None = None


@dataclass(frozen=True)
class Contents:
    """`template` extends study.html and is given `values`. A table that the study lacks is None.

    A kind's templates lie in its own package, and are named like `index/templates/study.html`.
    """

    template: str
    values: dict[str, Any]
    tables: dict[str, pd.DataFrame | None]
    headline: Headline
