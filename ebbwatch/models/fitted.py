"""A fitted model: plain arrays that predict with NumPy and are stored without pickle."""

import io
import json
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from scipy.special import expit, softmax

from ebbwatch.models import trees
from ebbwatch.models.fold import Learned
from ebbwatch.models.kinds import GradientBoosting, ModelSettings, Target, stored_model
from ebbwatch.models.networks.layers import Layers
from ebbwatch.models.scaling import Layout

# Rows are predicted in blocks, with this many rows and activations at most, which bounds the memory.
_BLOCK, _ACTIVATIONS = 1024, 50_000_000
_LAYOUT = TypeAdapter(Layout)


@dataclass(frozen=True, eq=False)
class Fitted:
    """One fold's model, with the scaler that was fitted on the same rows and the mean of their labels.

    The records keep these as bytes, so a change to `to_bytes` or to the names of the weights needs a migration.
    """

    settings: ModelSettings
    target: Target
    layout: Layout
    shift: np.ndarray
    scale: np.ndarray
    classes: np.ndarray
    mean_label: float
    learned: Learned

    def members(self, rows: pd.DataFrame) -> np.ndarray:
        """Members by rows: the event's probability, the expected class number, or the value."""
        return self._outputs(rows)[:, 0] if self.target == "value" else self.classes @ self.probabilities(rows)

    def probabilities(self, rows: pd.DataFrame) -> np.ndarray:
        """Members by classes by rows."""
        outputs = self._outputs(rows)
        return softmax(outputs, axis=1) if len(self.classes) > 2 else expit(np.hstack([-outputs, outputs]))

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        """The members' mean for each row."""
        return self.members(rows).mean(axis=0)

    @property
    def centre(self) -> pd.Series:
        """The mean that the scaler subtracts from each plain feature."""
        return self.average_row[list(self.layout.plain)]

    @property
    def average_row(self) -> pd.Series:
        """The training rows' mean in each column that the model reads."""
        return pd.Series(self.shift, index=self.layout.columns)

    @property
    def curves(self) -> pd.DataFrame:
        """Columns step, training and holdout: the members' mean losses. Empty if the kind has none."""
        return pd.DataFrame(self.learned.curves, columns=["step", "training", "holdout"]).astype({"step": int})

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
            "mean_label": self.mean_label,
            "notes": self.notes,
        }
        arrays = {"shift": self.shift, "scale": self.scale, "classes": self.classes, "curves": self.learned.curves}
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, header=json.dumps(header), **arrays, **self.learned.weights)
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The inverse of `to_bytes`."""
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        header = json.loads(arrays.pop("header").item())
        shift, scale, classes, curves = map(arrays.pop, ("shift", "scale", "classes", "curves"))
        settings, layout = stored_model(header["settings"]), _LAYOUT.validate_python(header["layout"])
        learned = Learned(arrays, curves, header["notes"])
        return cls(settings, header["target"], layout, shift, scale, classes, header["mean_label"], learned)

    def _outputs(self, rows: pd.DataFrame) -> np.ndarray:
        x = (np.ascontiguousarray(rows[self.layout.columns], float) - self.shift) / self.scale
        weights = self.learned.weights
        units = sum(array.size for name, array in weights.items() if name.endswith("_bias"))
        size = int(np.clip(_ACTIVATIONS // max(units, 1), 1, _BLOCK))
        blocks = np.split(x, range(size, len(x), size))
        if isinstance(self.settings, GradientBoosting):
            return np.hstack([trees.evaluate(weights, block) for block in blocks])[None]
        return np.dstack(list(map(Layers(self.settings, weights, len(self.layout.channels)), blocks)))
