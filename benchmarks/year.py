"""A year of refreshes, one after each session, in one process with the clock moved.

python -m benchmarks.year [index] [risk]
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.measuring import row, table
from tests.desk import Desk, make_bars, on

STUDIES = {"index": (1, ["--label", "drawdown"]), "risk": (3, [])}
"""The number of markets, and what else `init` is given."""
DAYS = pd.bdate_range("2026-01-01", "2026-12-31")
DAYS_COMPARED = 20


def live_a_year(desk: Desk, markets: int, options: list[str]) -> list[float]:
    def export(day: pd.Timestamp) -> None:
        for number in range(markets):
            desk.bars(make_bars(day, seed=number), f"m{number}.csv")

    export(eve := DAYS[0] - pd.Timedelta(days=1))
    files = [word for number in range(markets) for word in ("--data", desk.root / f"m{number}.csv")]
    with on(eve, hour=23):
        desk.ok("init", "s", *files, *options)
        desk.ok("run", "s", "--open-test")
    seconds = []
    for day in DAYS:
        export(day)
        with on(day, hour=23):
            started = time.perf_counter()
            desk.ok("refresh", "s")
            seconds.append(time.perf_counter() - started)
    return seconds


def megabytes(folder: Path) -> str:
    return f"{sum(path.stat().st_size for path in folder.rglob('*') if path.is_file()) / 1e6:.1f} MB"


if __name__ == "__main__":
    table("A year of refreshes", "study", "first 20", "last 20", "`.ebbwatch/`", "`records/`", "`reports/`")
    for kind in sys.argv[1:] or STUDIES:
        with tempfile.TemporaryDirectory() as folder:
            seconds = live_a_year(Desk(Path(folder)), *STUDIES[kind])
            times = (f"{median(part):.2f} s" for part in (seconds[:DAYS_COMPARED], seconds[-DAYS_COMPARED:]))
            row(kind, *times, *(megabytes(Path(folder, part)) for part in (".ebbwatch", "records", "reports")))
