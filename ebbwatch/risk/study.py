"""The risk study, as a kind."""

from ebbwatch.evaluation.graph import Graph
from ebbwatch.evaluation.history import Frames, History
from ebbwatch.evaluation.readings import Reading
from ebbwatch.market.features import FeatureSet
from ebbwatch.market.month_so_far import MonthSoFar
from ebbwatch.models.kinds import ModelSettings
from ebbwatch.reading.bars import read_bar_file
from ebbwatch.reading.data_file import DataFile
from ebbwatch.reading.series import read_series
from ebbwatch.records.openings import Tested
from ebbwatch.report.contents import Contents, Material
from ebbwatch.report.trust import Trust
from ebbwatch.risk import page, readings, table
from ebbwatch.risk.history import MarketsHistory, frames_of
from ebbwatch.risk.markets import MarketFile
from ebbwatch.risk.scores import RiskScores
from ebbwatch.risk.settings import CHOSEN_ON, Features, RiskRecipe, RiskSettings
from ebbwatch.risk.task import RiskTask
from ebbwatch.risk.trust import trust_in
from ebbwatch.stages import Values
from ebbwatch.study import DraftRequest, Study


class RiskStudy(Study[RiskSettings, RiskScores]):
    kind = "risk"
    settings_type, recipe_type, scores_type = RiskSettings, RiskRecipe, RiskScores
    graph = Graph(table.STAGES, frames_of, RiskScores)

    @classmethod
    def draft(cls, request: DraftRequest) -> str | None:
        from ebbwatch.risk.draft import draft_risk_study  # Only `init` needs it, and what it imports.

        return None if request.label or request.prices else draft_risk_study(request)

    @property
    def question(self) -> str:
        return "How large will next month's volatility, drawdown and loss be?"

    @property
    def task(self) -> RiskTask:
        settings = self.settings
        return RiskTask(settings.split, settings.models, settings.alert, settings.alert_levels)

    @property
    def feature_set(self) -> FeatureSet:
        return FeatureSet(self.settings.features.use, list(self.settings.series), self.code, self.root / "studies")

    @property
    def built_in_recipe_years(self) -> tuple[int, int] | None:
        """The choice was above all of features, so a study that adds to them still rests on it."""
        return CHOSEN_ON if set(Features().use) <= set(self.settings.features.use) else None

    def can_do_without(self, table: str) -> bool:
        return table.startswith("markets.")

    def own_inputs(self) -> Values:
        settings = self.settings
        series = {
            name: DataFile(self.path_of(own), own, read_series, own.column, own.calendar)
            for name, own in settings.series.items()
        }
        return {
            "markets": {
                name: MarketFile(self.path_of(own), own, read_bar_file) for name, own in settings.markets.items()
            },
            "calendars": {name: own.calendar for name, own in settings.markets.items()},
            "series": series,
            "span": settings.sample.span,
            "feature_set": self.feature_set,
        }

    def history(self, frames: Frames) -> MarketsHistory:
        files = {name: self.path_of(own) for name, own in self.settings.markets.items()}
        return MarketsHistory(frames, self.settings, self.feature_set, files)

    def months_so_far(self, history: History) -> dict[str, MonthSoFar]:
        return readings.months_so_far(self.history(history.frames))

    def readings(self, history: History, candidate: ModelSettings, model: bytes) -> list[Reading]:
        forecaster = self.task.forecaster(candidate)
        return readings.readings(self.history(history.frames), forecaster, forecaster.load(model))

    @property
    def market_titles(self) -> dict[str, str]:
        return {name: market.title or name for name, market in self.settings.markets.items()}

    def trust(self, test: Tested[RiskScores], market: str) -> Trust:
        return trust_in(test, market)

    def page(self, material: Material[RiskScores]) -> Contents:
        return page.contents(material, self.settings)
