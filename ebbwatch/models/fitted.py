"""A fitted model: plain arrays that predict with NumPy and are stored without pickle."""

import io
import json
from dataclasses import asdict, dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from ebbwatch.models import layers
from ebbwatch.models.kinds import ModelSettings, Target
from ebbwatch.models.scaling import Layout


@dataclass(frozen=True)
class Learned:
    """What a learner hands back. `curves` has rows of step, training loss and holdout loss."""

    weights: dict[str, np.ndarray]
    curves: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Fitted:
    """One fold's model, with the scaler that was fitted on the same rows."""

    settings: ModelSettings
    target: Target
    layout: Layout
    shift: np.ndarray
    scale: np.ndarray
    classes: np.ndarray
    learned: Learned

    def members(self, rows: pd.DataFrame) -> np.ndarray:
        """Members by rows: the event's probability, the expected class number, or the value."""
        x = (rows[self.layout.columns].to_numpy(float) - self.shift) / self.scale
        outputs = layers.evaluate(self.settings, self.learned.weights, x)
        return outputs[:, 0] if self.target == "value" else self.classes @ layers.probabilities(outputs)

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        """The members' mean for each row."""
        return self.members(rows).mean(axis=0)

    @property
    def centre(self) -> pd.Series:
        """The mean that the scaler subtracts from each plain feature."""
        return pd.Series(self.shift[: len(self.layout.plain)], index=list(self.layout.plain))

    @property
    def curves(self) -> pd.DataFrame:
        """Columns step, training and holdout: the members' mean losses. Empty if the kind has none."""
        return pd.DataFrame(self.learned.curves, columns=["step", "training", "holdout"]).astype(
            {"step": int}
        )

    @property
    def notes(self) -> list[str]:
        """What went less than well, in plain sentences."""
        return self.learned.notes

    def to_bytes(self) -> bytes:
        """An .npz archive of the arrays, with the rest as JSON."""
        header = {
            "settings": self.settings.model_dump(mode="json"),
            "target": self.target,
            "layout": asdict(self.layout),
            "notes": self.notes,
        }
        arrays = {
            "shift": self.shift,
            "scale": self.scale,
            "classes": self.classes,
            "curves": self.learned.curves,
        }
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, header=json.dumps(header), **arrays, **self.learned.weights)
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The inverse of `to_bytes`."""
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        header = json.loads(arrays.pop("header").item())
        shift, scale, classes, curves = map(arrays.pop, ("shift", "scale", "classes", "curves"))
        settings = _SETTINGS.validate_python(header["settings"])
        layout = TypeAdapter(Layout).validate_python(header["layout"])
        learned = Learned(arrays, curves, header["notes"])
        return cls(settings, header["target"], layout, shift, scale, classes, learned)


_SETTINGS: TypeAdapter[ModelSettings] = TypeAdapter(ModelSettings)
