"""Which code and libraries compute a result."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from ebbwatch.files import digest, file_digest

_PACKAGES = Path(__file__).parents[1]
_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "jax", "jaxlib", "optax", "arch", "exchange-calendars")
_READERS = ("pyarrow", "tables", "python-calamine", "charset-normalizer", "great-expectations")
# Code that only shows, records or announces what the stages made.
_AFTER_THE_STAGES = {"report", "records", "live", "results.py", "page.py", "figures.py", "backtest.py", "data_docs.py"}


@cache
def versions() -> dict[str, str]:
    """The release, a digest of the code that computes or checks a stage, and the libraries that it runs on."""
    sources = [path for name in ("ebbwatch", "data_checks") for path in sorted((_PACKAGES / name).rglob("*.py"))]
    computing = [path for path in sources if _AFTER_THE_STAGES.isdisjoint(path.relative_to(_PACKAGES).parts)]
    own = {"ebbwatch": version("ebbwatch"), "code": digest(list(map(file_digest, computing)))[:16]}
    return own | {name: version(name) for name in (*_LIBRARIES, *_READERS)}


def code_version() -> str:
    """All of `versions` as one short text."""
    return digest(versions())[:16]
