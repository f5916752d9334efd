"""A recipe: everything that decides a study's result, apart from its data files and its names."""

import ast
import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ebbwatch.files import digest
from ebbwatch.models.kinds import ModelSettings, expand_grid
from ebbwatch.settings import Settings


class Sample(Settings):
    """Fixed dates, both included, so that new rows in the file move no boundary."""

    start: date | None = None
    end: date

    @model_validator(mode="after")
    def _start_first(self) -> Self:
        if self.start and self.start >= self.end:
            raise ValueError("start must be before end")
        return self


class FeatureList(Settings):
    use: tuple[str, ...]

    @field_validator("use")
    @classmethod
    def _some_and_once_each(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not names:
            raise ValueError("list at least one feature")
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{twice[0]!r} is listed twice")
        return names


def _one_for_each_grid_point(tables: Any) -> Any:
    if not isinstance(tables, dict):
        return tables
    candidates: dict[str, Any] = {}
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise ValueError(f"{name!r} must be inside a table of its own, such as [models.mine]")
        candidates |= expand_grid(name, {"kind": name} | table)
    return candidates


Candidates = Annotated[dict[str, ModelSettings], BeforeValidator(_one_for_each_grid_point), Field(min_length=1)]


def longest_window(candidates: dict[str, ModelSettings]) -> int:
    """How many daily bars the candidates read: 0 if none reads any."""
    return max(model.window or 0 for model in candidates.values())


@dataclass(frozen=True)
class Recipe:
    """Parsed settings, and the source of the user's own features by module."""

    settings: Settings
    code: dict[str, str]

    @cached_property
    def essence(self) -> dict[str, Any]:
        """What two recipes must share to be the same: no candidate's name or order, no layout of code."""
        settings = self.settings.model_dump(mode="json")
        candidates = sorted(settings["models"].values(), key=lambda model: json.dumps(model, sort_keys=True))
        return settings | {
            "models": {str(number): model for number, model in enumerate(candidates, 1)},
            "code": {module: ast.unparse(ast.parse(source)) for module, source in self.code.items()},
        }

    @property
    def tag(self) -> str:
        """A short name for people to tell recipes apart by."""
        return digest(self.essence)[:8]

    def differences(self, tested: "Recipe") -> list[str]:
        """One line for each setting that is not as it was in `tested`."""
        now, then = dict(_leaves(self.essence)), dict(_leaves(tested.essence))
        return [
            f"the feature code in {key.removeprefix('code.')}.py has changed"
            if key.startswith("code.")
            else f"{key} was {then.get(key, 'absent')}, and is now {now.get(key, 'absent')}"
            for key in then | now
            if then.get(key) != now.get(key)
        ]


def _leaves(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value, ensure_ascii=False)
