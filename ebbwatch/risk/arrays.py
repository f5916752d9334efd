"""A fitted model of a risk study: named arrays, stored without pickle."""

import io
from dataclasses import dataclass, field
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Arrays:
    """The records keep these as bytes, so a change to the names of a model's arrays needs a migration."""

    named: dict[str, np.ndarray]
    notes: list[str] = field(default_factory=list)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.named[name]

    def to_bytes(self) -> bytes:
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, **self.named)
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(dict(np.load(io.BytesIO(stored), allow_pickle=False)))
