import subprocess
import sys

import pytest

SCRIPT = """
import pathlib, sys
import pandas
from ebbwatch.models import fitting, kinds
folder = pathlib.Path(sys.argv[1])
fitting.cache_compilations(folder / "compiled")
settings = kinds.Network(members=2, epochs=20)
(model,) = fitting.fit(settings, pandas.read_parquet(folder / "table"), [list(range(120))], "value")
sys.stdout.buffer.write(model.to_bytes())
"""


@pytest.mark.slow
def test_damaged_compiled_code_is_replaced_once_and_without_a_warning(sample, table_of, tmp_path):
    table_of(*sample).to_parquet(tmp_path / "table")

    def fit_in_a_new_process():
        done = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], check=True, capture_output=True)
        assert b"compilation cache" not in done.stderr
        return done.stdout

    model = fit_in_a_new_process()
    (entry,) = (tmp_path / "compiled").glob("*advance*")
    entry.write_bytes(entry.read_bytes()[:100])

    assert fit_in_a_new_process() == model
    mended = entry.stat()
    assert mended.st_size > 100
    assert fit_in_a_new_process() == model
    assert entry.stat().st_mtime_ns == mended.st_mtime_ns
