"""Forecasts of next month's downside that cannot look ahead. These are the names for a notebook.

Each is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ebbwatch.errors import EbbwatchError
    from ebbwatch.market.audit import Audit, audit
    from ebbwatch.market.bars import read_bars
    from ebbwatch.models.estimators import NetworkClassifier, NetworkRegressor
    from ebbwatch.results import Results, load
    from ebbwatch.splits import PurgedWalkForward

__all__ = [
    "Audit",
    "EbbwatchError",
    "NetworkClassifier",
    "NetworkRegressor",
    "PurgedWalkForward",
    "Results",
    "audit",
    "load",
    "read_bars",
]

_MODULES = {
    "Audit": "market.audit",
    "EbbwatchError": "errors",
    "NetworkClassifier": "models.estimators",
    "NetworkRegressor": "models.estimators",
    "PurgedWalkForward": "splits",
    "Results": "results",
    "audit": "market.audit",
    "load": "results",
    "read_bars": "market.bars",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
