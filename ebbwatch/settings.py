"""Settings files: the base of every table, and errors in the user's words."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from ebbwatch.errors import StudyError


class Settings(BaseModel):
    """Frozen, finite, and closed to unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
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


def explain(path: Path, error: ValidationError) -> str:
    """One line for each wrong setting."""
    lines = []
    for fault in error.errors():
        place = ".".join(map(str, fault["loc"]))
        cause = "this is required" if fault["type"] == "missing" else fault["msg"]
        lines.append(": ".join(filter(None, [str(path), place, cause.removeprefix("Value error, ")])))
    return "\n".join(lines)
