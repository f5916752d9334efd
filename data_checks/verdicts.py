"""Whether a frame meets expectations: Great Expectations' own metrics and verdicts, without its planning each time.

`Batch.validate` spends most of its time on a small frame in working out which metrics each expectation needs.
That depends only on the expectation and the types of the columns, so here it is worked out once. This builds on
private parts of the library. `python -m benchmarks.private_apis` measures what that saves.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ebbwatch.startup import quick_imports

with quick_imports():
    from great_expectations.execution_engine import PandasExecutionEngine
    from great_expectations.validator.metric_configuration import MetricConfiguration
    from great_expectations.validator.validation_graph import MetricEdge, ValidationGraph

_VERDICT_ONLY = {"result_format": {"result_format": "BOOLEAN_ONLY"}, "catch_exceptions": False}


@dataclass(frozen=True)
class _Plan:
    """The metrics that an expectation is judged on, by name, and what each of those is computed from."""

    metrics: dict[str, MetricConfiguration]
    edges: list[MetricEdge]


# By the columns of a frame with their types, and then by the key of an expectation.
_plans: dict[object, dict[str, _Plan]] = {}


def surely_met(frame: pd.DataFrame, expectations: Mapping[str, Any]) -> set[str]:
    """The keys of the expectations that the frame meets. Equal keys must stand for equal expectations.

    If a metric cannot be computed, as of a column that is missing, none is vouched for.
    """
    engine = PandasExecutionEngine(caching=False)
    engine.load_batch_data("frame", frame)
    known = _plans.setdefault(tuple(frame.dtypes.items()), {})
    try:
        known |= {key: _plan(expectation, engine) for key, expectation in expectations.items() if key not in known}
        plans = {key: known[key] for key in expectations}
        edges = {edge.id: edge for plan in plans.values() for edge in plan.edges}
        values, _ = ValidationGraph(engine, list(edges.values())).resolve(_VERDICT_ONLY, show_progress_bars=False)
        return {key for key, plan in plans.items() if _is_met(expectations[key], plan, values, engine)}
    except Exception:  # `Batch.validate` catches every error too, and the caller has it say which.
        return set()


def _plan(expectation: Any, engine: PandasExecutionEngine) -> _Plan:
    needs = expectation.get_validation_dependencies(engine, _VERDICT_ONLY).metric_configurations
    graph = ValidationGraph(engine)
    for metric in needs.values():
        graph.build_metric_dependency_graph(metric, _VERDICT_ONLY)
    return _Plan(needs, graph.edges)


def _is_met(expectation: Any, plan: _Plan, values: Mapping[Any, Any], engine: PandasExecutionEngine) -> bool:
    metrics = {name: values[metric.id] for name, metric in plan.metrics.items()}
    return bool(expectation._validate(metrics, _VERDICT_ONLY, engine)["success"])
