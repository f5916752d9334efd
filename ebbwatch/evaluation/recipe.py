"""A recipe: everything that decides a study's result, apart from its data files and its names."""

import ast
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError, ValidationInfo, field_validator, model_validator

from ebbwatch.files import digest
from ebbwatch.market.own_features import path_of
from ebbwatch.models.kinds import ModelSettings, expand_grid
from ebbwatch.redaction import without_secrets
from ebbwatch.settings import STORED, Day, Settings
from ebbwatch.stages import Span


class Sample(Settings):
    """Fixed dates, both included, so that new rows in the file move no boundary."""

    start: Day | None = None
    end: Day

    @model_validator(mode="after")
    def _start_first(self) -> Self:
        if self.start and self.start >= self.end:
            raise ValueError("start must be before end")
        return self

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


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


def _one_for_each_grid_point(tables: Any, info: ValidationInfo) -> Any:
    if not isinstance(tables, dict) or info.context == STORED:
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


class RecipeSettings(Settings, ABC):
    """The tables of a study file that decide its result. Among them are `kind`, `sample`, `split` and `models`."""

    @property
    @abstractmethod
    def outcomes(self) -> tuple[str, ...]:
        """The kinds of label under which the ledger counts months as spent."""


@dataclass(frozen=True)
class Recipe:
    """Parsed settings, and the source of the user's own features by module."""

    settings: RecipeSettings
    code: dict[str, str]

    @classmethod
    def of(cls, settings: RecipeSettings, code: dict[str, str]) -> Self:
        return cls(settings, {module: without_secrets(source, tell_apart=True) for module, source in code.items()})

    @cached_property
    def identity(self) -> dict[str, Any]:
        """What two recipes must share to be the same: no candidate's name or order, no layout of code."""
        return _identity(self.settings.model_dump(mode="json"), self.code)

    @property
    def tag(self) -> str:
        """A short name for people to tell recipes apart by."""
        return digest(self.identity)[:8]

    def changes_since(self, settings: dict[str, Any], code: dict[str, str], *, partial: bool = False) -> list[str]:
        """One line for each way in which this differs from a stored recipe; none if they are the same.

        Where the stored code is `partial`, a module that it lacks is no difference.
        """
        then, now = (
            (settings, self.code | code if partial else code),
            (self.settings.model_dump(mode="json"), self.code),
        )
        return changes_between(type(self.settings), then, now)


StoredRecipe = tuple[dict[str, Any], dict[str, str]]
"""A recipe's settings as JSON, and its code."""


def changes_between(recipe_type: type[RecipeSettings], earlier: StoredRecipe, later: StoredRecipe) -> list[str]:
    """One line for each setting or module that differs."""
    then, now = (dict(_leaves(_identity(_as_read_today(recipe_type, own), code))) for own, code in (earlier, later))
    changes = [
        f"the feature code in {path_of(key.removeprefix('code.'))} has changed"
        if key.startswith("code.")
        else f"{key} was {then.get(key, 'absent')}, and is now {now.get(key, 'absent')}"
        for key in then | now
        if then.get(key) != now.get(key)
    ]
    return list(dict.fromkeys(changes))


def _as_read_today(recipe_type: type[RecipeSettings], settings: dict[str, Any]) -> dict[str, Any]:
    """Settings of another kind, or with a value that is no longer allowed, stay as they were stored."""
    try:
        return recipe_type.model_validate(settings, context=STORED).model_dump(mode="json")
    except ValidationError:
        return settings


def _identity(settings: dict[str, Any], code: dict[str, str]) -> dict[str, Any]:
    candidates = sorted(settings["models"].values(), key=lambda model: json.dumps(model, sort_keys=True))
    return settings | {
        "models": {str(number): model for number, model in enumerate(candidates, 1)},
        "code": {module: _without_layout(source) for module, source in code.items()},
    }


def _without_layout(source: str) -> str:
    try:
        return ast.unparse(ast.parse(source))
    except SyntaxError:  # Cutting a URL out of an f-string can leave one.
        return source


def _leaves(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value, ensure_ascii=False)
