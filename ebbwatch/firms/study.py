"""The firm study, as a kind."""

from ebbwatch.evaluation.graph import Graph
from ebbwatch.evaluation.history import Frames
from ebbwatch.firms import page, table
from ebbwatch.firms.history import PanelHistory, frames_of
from ebbwatch.firms.price_file import read_prices
from ebbwatch.firms.scores import RankingScores
from ebbwatch.firms.settings import FirmRecipe, FirmSettings
from ebbwatch.firms.statement_file import read_statements
from ebbwatch.firms.statements import Formation
from ebbwatch.firms.task import FirmTask
from ebbwatch.reading.data_file import DataFile
from ebbwatch.report.contents import Contents, Material
from ebbwatch.stages import Values
from ebbwatch.study import DraftRequest, Study


class FirmStudy(Study[FirmSettings, RankingScores]):
    kind = "firms"
    settings_type, recipe_type, scores_type = FirmSettings, FirmRecipe, RankingScores
    graph = Graph(table.STAGES, frames_of, RankingScores)
    months_between = 12

    @classmethod
    def draft(cls, request: DraftRequest) -> str | None:
        from ebbwatch.firms.draft import draft_firm_study  # Only `init` needs it, and what it imports.

        if not request.prices:
            return None
        (statements, stored_statements), (prices, stored_prices) = request.data, request.prices
        stored = (stored_statements, stored_prices)
        return draft_firm_study(
            statements, prices, stored=stored, key=request.key, calendar=request.calendar, encoding=request.encoding
        )

    @property
    def question(self) -> str:
        return "Which firms will do better than the rest over the next twelve months?"

    @property
    def task(self) -> FirmTask:
        settings = self.settings
        return FirmTask(settings.split, settings.models, settings.label, settings.portfolio)

    def own_inputs(self) -> Values:
        data, prices = self.settings.data, self.settings.prices
        return {
            "data": DataFile(self.path_of(data), data, read_statements, self.settings.items),
            "price_file": DataFile(self.path_of(prices), prices, read_prices),
            "span": self.settings.sample.span,
            "formation": Formation.of(self.settings),
        }

    def history(self, frames: Frames) -> PanelHistory:
        return PanelHistory(frames, Formation.of(self.settings), self.settings.calendar)

    def page(self, material: Material[RankingScores]) -> Contents:
        return page.contents(material)
