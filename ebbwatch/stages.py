"""Stages: the steps of a study whose outputs are stored.

A stage is a function, and its parameters are its whole declaration. Each names an earlier stage or one of the
study's inputs. Those values make its address, and they are all that the stage and its checks are given.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Generic, Protocol, TypeVar, get_type_hints

import pandas as pd

T = TypeVar("T")
Values = Mapping[str, Any]
"""Inputs, and the outputs of stages, by name."""

Checker = Callable[[str, Values], object]
"""Is given a stage's name, and what it took and made. It raises an error to stop the data."""


class Lookup(Protocol):
    def __getitem__(self, name: str, /) -> Any: ...


def call_with(function: Callable[..., T], values: Lookup) -> T:
    """Call a function with those of the values that its parameters name."""
    return function(**{name: values[name] for name in inspect.signature(function).parameters})


class External(ABC):
    """An input that lies outside the study file. Its `identity` stands for it in an address."""

    @property
    @abstractmethod
    def identity(self) -> object:
        """Everything about it that can change a result, as it is now."""


@dataclass(frozen=True)
class Span:
    """The days whose data a stage may use, both included. None is no bound."""

    start: date | None = None
    end: date | None = None

    @property
    def first(self) -> pd.Timestamp:
        return pd.Timestamp(self.start) if self.start else pd.Timestamp.min

    @property
    def last(self) -> pd.Timestamp:
        return pd.Timestamp(self.end) if self.end else pd.Timestamp.max


class Stage(Generic[T]):
    """A function whose name and docstring are the stage's. It returns a frozen dataclass."""

    def __init__(self, compute: Callable[..., T], output: type[T] | None = None) -> None:
        self.compute = compute
        self.name, self.description = compute.__name__, inspect.getdoc(compute)
        self.needs = tuple(inspect.signature(compute).parameters)
        self.output: type[T] = output or get_type_hints(compute)["return"]
        # The stages whose checks this one must pass.
        self.checked_as: tuple[str, ...] = (self.name,)

    def run(self, values: Values, check: Checker | None = None) -> T:
        given = {name: values[name] for name in self.needs}
        output = self.compute(**given)
        if check:
            check(self.name, given | {self.name: output})
        return output


def run_in_turn(stages: Sequence[Stage[Any]], inputs: Values, check: Checker | None = None) -> Values:
    """The inputs and each stage's output, computed in memory. Nothing is stored."""
    values = dict(inputs)
    for stage in stages:
        values[stage.name] = stage.run(values, check)
    return values
