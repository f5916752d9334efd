import pytest

from ebbwatch.firms.history import frames_of
from ebbwatch.stages import run_in_turn
from tests.desk import Desk

STUDY = {
    "kind": "firms",
    "data": {"path": "statements.csv"},
    "prices": {"path": "prices.csv"},
    "sample": {"end": "2030-01-01"},
    "ratios": {"roa": {"divide": "net_income", "by": "total_assets"}, "growth": {"growth": "revenue"}},
    "features": {"clip": 0.0},
    "models": {"ols": {}},
}


class FirmDesk(Desk):
    def panel(self, statements, prices, **tables):
        """Write both files, each a frame or text, and the study `s`."""
        for name, rows in {"statements.csv": statements, "prices.csv": prices}.items():
            (self.root / name).write_text(rows if isinstance(rows, str) else rows.to_csv(index=False), "utf-8")
        ratios = {"ratios": tables.pop("ratios", STUDY["ratios"])}
        self.study(base=STUDY | ratios, **tables)
        return self

    def built(self, stage):
        study = self.load()
        stages = list(study.graph)
        return run_in_turn(stages[: stages.index(study.graph[stage]) + 1], study.inputs())[stage]

    def features(self):
        """Without the stage's audit, which would double the time."""
        return self.history().features().set_index(["entity", "decided"])

    def history(self):
        study = self.load()
        outputs = run_in_turn(study.graph.table[:2], study.inputs())
        return study.history(frames_of(outputs["statements"], outputs["prices"]))


@pytest.fixture
def desk(tmp_path):
    return FirmDesk(tmp_path)
