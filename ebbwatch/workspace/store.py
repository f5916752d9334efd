"""Stage outputs, stored at addresses that prove where they came from.

An address is a digest of the stage, the code, the settings that the stage uses and its parents' contents,
back to the bytes of the data files. Only checked output is written, so whatever is found at today's address
is both checked and fresh.
"""

import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from ebbwatch.errors import EbbwatchError, StaleInput
from ebbwatch.evaluation.recipe import longest_window
from ebbwatch.evaluation.study import Study
from ebbwatch.files import digest, file_digest, replacing, write_json
from ebbwatch.findings import Checked

Product = Mapping[str, Any]
"""A stage's output by name: frames, bytes and JSON values."""

_ADDRESSES_KEPT = 3
_CHECKED = TypeAdapter(Checked)


@dataclass(frozen=True)
class Source:
    """What a stage's output depends on: stages, and tables of the study file, `files` or `code`."""

    parents: tuple[str, ...]
    uses: tuple[str, ...]


_FEATURES = ("features", "series", "window", "code")
_BARS = ("files", "data", "sample", *_FEATURES)
_RATIOS = ("features", "ratios")
_EVALUATION = {
    "splits": Source(("features", "labels"), ("split",)),
    "model": Source(("splits",), ("split", "label", "models")),
    "validation": Source(("splits", "model"), ("split", "label", "models", "alert", "portfolio")),
}
STAGES = {
    "index": {
        "daily_bars": Source((), _BARS),
        "monthly_bars": Source(("daily_bars",), ("data", "sample")),
        "features": Source(("daily_bars", "monthly_bars"), _FEATURES),
        "labels": Source(("daily_bars", "monthly_bars"), ("label",)),
        **_EVALUATION,
        "latest_rows": Source(("splits",), (*_BARS, "label")),
    },
    "firms": {
        "statements": Source((), ("files", "data", "sample", *_RATIOS)),
        "prices": Source((), ("files", "prices", "sample")),
        "features": Source(("statements", "prices"), ("sample", "timing", *_RATIOS)),
        "labels": Source(("features", "prices"), ()),
        **_EVALUATION,
        "latest_rows": Source(("splits",), ("files", "data", "prices", "sample", "timing", *_RATIOS)),
    },
}


@cache
def code_version() -> str:
    """A digest of every line that computes or checks a stage, and of the numerical libraries' versions."""
    root = Path(__file__).parents[2]
    files = sorted(path for name in ("ebbwatch", "data_checks", "assets") for path in (root / name).rglob("*.py"))
    libraries = [version(name) for name in ("exchange-calendars", "jax", "numpy", "pandas", "scikit-learn")]
    return digest([*map(file_digest, files), *libraries])[:16]


@dataclass(frozen=True)
class Entry:
    """One stored output. `files` holds each file's digest."""

    folder: Path
    files: dict[str, str]
    values: dict[str, Any]
    checked: Checked

    @property
    def address(self) -> str:
        return self.folder.name

    @property
    def contents(self) -> str:
        return digest([self.files, self.values])

    def read(self) -> Product:
        paths = [self.folder / name for name in self.files]
        return self.values | {
            path.stem: pd.read_parquet(path) if path.suffix == ".parquet" else path.read_bytes() for path in paths
        }


class Store:
    """A study's part of `.ebbwatch/store`, for the study and the data as they are when first asked."""

    def __init__(self, study: Study[Any]) -> None:
        self.study = study
        self.stages = STAGES[study.settings.kind]
        self.folder = study.project.cache / "store" / study.name
        self._found: dict[str, Entry] = {}

    @cached_property
    def data_hash(self) -> str:
        return self.study.data_hash()

    def address(self, stage: str) -> str:
        source, settings = self.stages[stage], self.study.settings.model_dump(mode="json")
        settings["code"] = self.study.code
        settings["window"] = longest_window(self.study.settings.models)
        if "files" in source.uses:
            settings["files"] = self.data_hash
        used = [settings.get(name) for name in source.uses]
        parents = [self.require(parent).contents for parent in source.parents]
        return digest([stage, code_version(), used, parents])[:32]

    def find(self, stage: str) -> Entry | None:
        """The stage's current output, unless it is absent or damaged. Its parents must exist."""
        if stage not in self._found:
            folder = self.folder / stage / self.address(stage)
            try:
                stored = json.loads((folder / "manifest.json").read_bytes())
                seal, checked = stored.pop("contents"), _CHECKED.validate_python(stored.pop("checked"))
                entry = Entry(folder, checked=checked, **stored)
                intact = all(file_digest(folder / name) == hashed for name, hashed in entry.files.items())
            except (OSError, ValueError, KeyError, TypeError):
                return None
            if not intact or seal != entry.contents:
                return None
            self._found[stage] = entry
        return self._found[stage]

    def require(self, stage: str) -> Entry:
        if entry := self.find(stage):
            return entry
        raise StaleInput(
            f"{self.study.name}: there is no checked {stage} for the study file and the data as they are "
            f"now. Materialize {stage} first."
        )

    def peek(self, stage: str) -> Product | None:
        """The stage's current output, or nothing if it or anything before it is missing."""
        try:
            return self.require(stage).read()
        except EbbwatchError:
            return None

    def write(self, stage: str, product: Product, checked: Checked) -> Entry:
        """Store checked output. The manifest goes last, and without it the address holds nothing."""
        if "files" in self.stages[stage].uses and self.study.data_hash() != self.data_hash:
            raise StaleInput(f"{self.study.name}: a data file changed while it was being read. Run again.")
        folder = self.folder / stage / self.address(stage)
        files, values = {}, {}
        for name, item in product.items():
            if not isinstance(item, pd.DataFrame | bytes):
                values[name] = item
                continue
            path = folder / (f"{name}.bin" if isinstance(item, bytes) else f"{name}.parquet")
            with replacing(path) as draft:
                draft.write_bytes(item if isinstance(item, bytes) else item.to_parquet())
            files[path.name] = file_digest(path)
        entry = self._found[stage] = Entry(folder, files, values, checked)
        stored = {"files": files, "values": values, "checked": asdict(checked)}
        write_json(folder / "manifest.json", stored | {"contents": entry.contents})
        for old in sorted(folder.parent.iterdir(), key=lambda each: each.stat().st_mtime)[:-_ADDRESSES_KEPT]:
            if old != folder:
                shutil.rmtree(old, ignore_errors=True)
        return entry

    def note(self, stage: str, checked: Checked) -> None:
        """Keep what a stage's checks found when it last ran, whether or not it was stored."""
        write_json(self.folder / "findings" / f"{stage}.json", asdict(checked))

    def noted(self) -> dict[str, Checked]:
        """Those notes, by stage, in the order of the stages."""
        notes = {}
        for stage in ("study", *self.stages, "test_evaluation", "forecasts", "monitoring"):
            with suppress(OSError, ValueError):
                notes[stage] = _CHECKED.validate_json((self.folder / "findings" / f"{stage}.json").read_bytes())
        return notes
