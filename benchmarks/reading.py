"""Time and peak memory of reading one symbol from a file of many, beside pandas reading the same file.

    python benchmarks/reading.py [ROWS ...]

Each figure is the median of three fresh processes. Imports are not timed, and the memory is what reading adds to them.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ebbwatch.reading.bars import read_bar_file
from ebbwatch.reading.source import DataSettings

DAYS = 5_000
SYMBOL = "000007.SZ"
FORMATS = {
    "CSV": (partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    "HDF5 fixed": (partial(pd.DataFrame.to_hdf, key="bars"), pd.read_hdf),
    "HDF5 table": (partial(pd.DataFrame.to_hdf, key="bars", format="table", index=False), pd.read_hdf),
    "Parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
}


def write_panel(kind: str, rows: int, path: Path) -> None:
    """Write random walks with a vendor's columns."""
    random, symbols = np.random.default_rng(0), rows // DAYS
    close = 100 * np.exp(random.normal(0, 0.01, (symbols, DAYS)).cumsum(axis=1)).ravel()
    panel = pd.DataFrame(
        {
            "code": np.repeat([f"{number:06}.SZ" for number in range(symbols)], DAYS),
            "date": np.tile(pd.bdate_range("2005-01-03", periods=DAYS), symbols),
            "open": close,
            "high": close * 1.01,
            "low": close * 0.99,
            "close": close,
            "volume": random.integers(10**6, 10**7, len(close)),
        }
    )
    FORMATS[kind][0](panel.round(dict.fromkeys(["open", "high", "low", "close"], 2)), path)


def read_symbol(path: Path) -> None:
    bars = read_bar_file(path, DataSettings(path=str(path), symbol=SYMBOL))
    assert len(bars.frame) == DAYS


def measure(read: Callable[[Path], object], path: Path) -> tuple[float, float]:
    """Return the seconds that reading takes, and the megabytes that it adds to the process's peak."""
    peak, start = peak_megabytes(), time.perf_counter()
    read(path)
    return time.perf_counter() - start, peak_megabytes() - peak


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def in_fresh_process(function: Callable[..., Any], *arguments: object) -> Any:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, warnings.simplefilter, ("ignore",)) as process:
        return process.submit(function, *arguments).result()


def main(sizes: list[int]) -> None:
    print("| format | rows | ebbwatch s | pandas s | ratio | ebbwatch MB | pandas MB | ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for kind, (_, read_with_pandas) in FORMATS.items():
        for rows in sizes:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "panel")
                in_fresh_process(write_panel, kind, rows, path)
                turns = [
                    [in_fresh_process(measure, read, path) for read in (read_symbol, read_with_pandas)]
                    for _ in range(3)
                ]
            (seconds, memory), (their_seconds, their_memory) = np.median(turns, axis=0)
            print(
                f"| {kind} | {rows:,} | {seconds:.2f} | {their_seconds:.2f} | {seconds / their_seconds:.2f} "
                f"| {memory:.0f} | {their_memory:.0f} | {memory / their_memory:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main([int(rows) for rows in sys.argv[1:]] or [1_000_000, 10_000_000])
