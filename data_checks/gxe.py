"""Great Expectations' expectations, by their own names, imported when the first one is made.

The import takes seconds, and Dagster loads the definitions, which only name the checks, far more often than it
runs them.
"""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from ebbwatch.startup import quick_imports


def __getattr__(name: str) -> Any:
    if not name.startswith("Expect"):
        raise AttributeError(name)
    return getattr(_expectations(), name)


@cache
def _expectations() -> ModuleType:
    with quick_imports():
        return import_module("great_expectations.expectations")
