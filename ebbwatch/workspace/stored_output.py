"""One stage's output on disk: its frames as Parquet, its bytes as they are, and the rest in a manifest."""

import json
from dataclasses import asdict, dataclass, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

import pandas as pd
from pydantic import ConfigDict, TypeAdapter
from pydantic_core import to_jsonable_python

from ebbwatch.files import digest, file_digest, write_json, write_whole
from ebbwatch.findings import Checked

T = TypeVar("T")
_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class StoredOutput:
    """`values` is the output as JSON text, in which each frame names a file. `files` has those files' digests."""

    folder: Path
    files: dict[str, str]
    values: str
    checked: Checked

    @property
    def address(self) -> str:
        return self.folder.name

    @property
    def contents(self) -> str:
        return digest([self.files, self.values])

    @classmethod
    def at(cls, folder: Path) -> Self | None:
        """The output in a folder, unless it is absent or damaged."""
        try:
            manifest = json.loads((folder / _MANIFEST).read_bytes())
            found = cls(folder, manifest["files"], manifest["values"], _parse(Checked, manifest["checked"]))
            intact = all(file_digest(folder / name) == hashed for name, hashed in found.files.items())
            return found if intact and manifest["contents"] == found.contents else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    @classmethod
    def write(cls, folder: Path, output: object, checked: Checked) -> Self:
        """The manifest goes last, and without it the folder holds nothing."""
        files: dict[str, str] = {}

        def save(suffix: str, content: bytes) -> dict[str, str]:
            path = write_whole(folder / f"{len(files)}{suffix}", content)
            files[path.name] = file_digest(path)
            return {"$file": path.name}

        def encode(value: Any) -> Any:
            if isinstance(value, pd.DataFrame):
                return save(".parquet", value.to_parquet(use_dictionary=False))
            if isinstance(value, pd.Series):
                return save(".column.parquet", value.to_frame().to_parquet())
            if isinstance(value, bytes):
                return save(".bin", value)
            return vars(value) if is_dataclass(value) else to_jsonable_python(value)

        stored = cls(folder, files, json.dumps(output, default=encode), checked)
        manifest = {"files": files, "values": stored.values, "checked": asdict(checked), "contents": stored.contents}
        write_json(folder / _MANIFEST, manifest)
        return stored

    def read(self, output: type[T]) -> T:
        return _parse(output, json.loads(self.values, object_hook=self._decode))

    def _decode(self, value: dict[str, Any]) -> Any:
        if "$file" not in value:
            return value
        path = self.folder / value["$file"]
        if path.suffix == ".bin":
            return path.read_bytes()
        frame = pd.read_parquet(path)
        return frame.iloc[:, 0] if ".column" in path.suffixes else frame


def _parse(output: type[T], values: object) -> T:
    return _adapter(output).validate_python(values)  # type: ignore[arg-type]


@cache
def _adapter(output: Any) -> TypeAdapter[Any]:
    # A dataclass takes no configuration by itself, but does as the member of a union.
    return TypeAdapter(output | None, config=ConfigDict(arbitrary_types_allowed=True))
