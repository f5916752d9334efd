"""Settings files: the base of every table, and errors in the user's words."""

import tomllib
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, model_validator

from ebbwatch.errors import StudyError

STORED = {"stored": True}
"""The context in which to validate settings that come from the records, perhaps from an earlier release."""

Day = Annotated[date, Field(ge=date(1678, 1, 1), le=date(2261, 12, 31))]
"""A date that pandas can hold."""


class Settings(BaseModel):
    """Frozen, finite, and closed to unknown keys.

    Stored settings outlive changes to their class. A key that has been dropped is ignored, one in `renamed`
    takes its new name, and one that was added takes its value in `before_added`, or else its default.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    renamed: ClassVar[dict[str, str]] = {}
    before_added: ClassVar[dict[str, Any]] = {}

    @model_validator(mode="before")
    @classmethod
    def _settle_keys(cls, table: Any, info: ValidationInfo) -> Any:
        if not isinstance(table, dict):
            return table
        if info.context == STORED:
            current = {cls.renamed.get(key, key): value for key, value in table.items()}
            return cls.before_added | {key: value for key, value in current.items() if key in cls.model_fields}
        for key in table:
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, list(cls.model_fields)))
        return table


def unknown(what: str, name: str, known: list[str]) -> str:
    """Say that a name is unknown, and offer the nearest one or else all of them."""
    nearest = get_close_matches(name, known, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."
    return f"unknown {what} {name!r}. {hint}"


def read_toml(path: Path) -> tuple[str, dict[str, Any]]:
    """A file's text and its tables."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return text, tomllib.loads(text)
    except UnicodeDecodeError:
        raise StudyError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise StudyError(
            f"{path} is not valid TOML: {error}. Text needs quotes; a Windows path needs 'single' ones."
        ) from None
    except OSError as error:
        raise StudyError(f"{path} cannot be read: {error.strerror}.") from None


def explain(path: Path | str, error: ValidationError) -> str:
    """One line for each wrong setting."""
    lines = []
    for fault in error.errors():
        place = ".".join(map(str, fault["loc"]))
        cause = "this is required" if fault["type"] == "missing" else fault["msg"]
        lines.append(": ".join(filter(None, [str(path), place, cause.removeprefix("Value error, ")])))
    return "\n".join(lines)
