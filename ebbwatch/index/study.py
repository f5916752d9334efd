"""The index study, as a kind."""

from typing import Self

from ebbwatch.evaluation.bar_history import BarHistory, frames_of
from ebbwatch.evaluation.graph import Graph
from ebbwatch.evaluation.history import Frames, History
from ebbwatch.evaluation.stages import WHOLE
from ebbwatch.index import page, table
from ebbwatch.index.month_so_far import against_label
from ebbwatch.index.recommended import years_chosen_on
from ebbwatch.index.settings import IndexRecipe, IndexSettings
from ebbwatch.index.task import IndexTask
from ebbwatch.market.features import FeatureSet
from ebbwatch.market.month_so_far import MonthSoFar
from ebbwatch.reading.bars import read_bar_file
from ebbwatch.reading.data_file import DataFile
from ebbwatch.reading.series import read_series
from ebbwatch.report.contents import Contents, Material
from ebbwatch.scoring.event_scores import EventScores
from ebbwatch.stages import Values
from ebbwatch.study import DraftRequest, Study


class IndexStudy(Study[IndexSettings, EventScores]):
    kind = "index"
    settings_type, recipe_type, scores_type = IndexSettings, IndexRecipe, EventScores
    graph = Graph(table.STAGES, frames_of, EventScores)

    @classmethod
    def draft(cls, request: DraftRequest) -> str | None:
        from ebbwatch.index.draft import draft_study  # Only `init` needs it, and what it imports.

        if request.prices or not request.label:
            return None
        path, stored = request.data
        return draft_study(
            path,
            stored_path=stored,
            key=request.key,
            symbol=request.symbol,
            calendar=request.calendar,
            label=request.label,
            encoding=request.encoding,
        )

    def with_earlier_defaults(self) -> Self | None:
        series = {name: own.model_copy(update=own.before_added) for name, own in self.settings.series.items()}
        settings = self.settings.model_copy(update={"series": series})
        return type(self)(self.root, self.name, self.text, settings, self.code) if series else None

    @property
    def question(self) -> str:
        return self.settings.label.question

    @property
    def built_in_recipe_years(self) -> tuple[int, int] | None:
        return years_chosen_on(self.settings)

    @property
    def event(self) -> object:
        return self.settings.label

    @property
    def task(self) -> IndexTask:
        settings = self.settings
        return IndexTask(settings.split, settings.models, settings.alert, settings.listed_days)

    @property
    def feature_set(self) -> FeatureSet:
        return FeatureSet(self.settings.all_features, list(self.settings.series), self.code, self.root / "studies")

    def own_inputs(self) -> Values:
        settings = self.settings
        series = {
            name: DataFile(self.path_of(own), own, read_series, own.column, own.calendar)
            for name, own in settings.series.items()
        }
        return {
            "data": DataFile(self.path_of(settings.data), settings.data, read_bar_file),
            "series": series,
            "span": settings.sample.span,
            "calendar": settings.calendar,
            "feature_set": self.feature_set,
            "label": settings.label,
        }

    def history(self, frames: Frames) -> BarHistory:
        settings, file = self.settings, self.path_of(self.settings.data)
        return BarHistory(frames, settings.data, settings.sample, settings.series, self.feature_set, file)

    def months_so_far(self, history: History) -> dict[str, MonthSoFar]:
        return {WHOLE: against_label(self.history(history.frames).closes_since_decision, self.settings.label)}

    def page(self, material: Material[EventScores]) -> Contents:
        return page.contents(material, self.settings)
