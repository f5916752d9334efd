import pytest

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
        return self.built("features").rows.set_index(["entity", "decided"])

    def history(self):
        study = self.load()
        return study.history(study.build_latest().history)


@pytest.fixture
def desk(tmp_path):
    return FirmDesk(tmp_path)
