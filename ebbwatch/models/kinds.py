"""The kinds of model that a study can name, and their settings."""

import json
from itertools import product
from math import ceil, prod
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, TypeAdapter, model_validator

from ebbwatch.settings import STORED, Settings

Target = Literal["event", "classes", "value", "distribution"]
Activation = Literal["sigmoid", "tanh", "relu", "linear"]
Optimiser = Literal["sgd", "momentum", "adam", "edbd"]
Loss = Literal["cross_entropy", "brier", "mse", "mae", "mape", "msle"]

Count = Annotated[int, Field(ge=1, lt=2**31, strict=True)]
Width = Annotated[Count, Field(le=1024)]
Seed = Annotated[int, Field(ge=0, lt=2**31, strict=True)]
Positive = Annotated[float, Field(gt=0, strict=True)]
NonNegative = Annotated[float, Field(ge=0, strict=True)]
Share = Annotated[float, Field(ge=0, lt=1, strict=True)]

MAX_GRID = 64


class _Kind(Settings):
    targets: ClassVar[tuple[Target, ...]] = ("event", "classes", "value")


class _WithoutWindow(_Kind):
    window: ClassVar[None] = None


class Mlp(_WithoutWindow):
    """The course's model: scikit-learn's MLPClassifier, from one seed."""

    targets = ("event", "classes")
    kind: Literal["mlp"] = "mlp"
    hidden: tuple[Width, ...] = (50, 50)
    activation: Activation = "relu"
    learning_rate: Positive = 0.001
    l2: NonNegative = 0.0001
    epochs: Count = 500
    seed: Seed = 42


class Logistic(_WithoutWindow):
    """Logistic regression. `l2` is the inverse of scikit-learn's C; zero gives the plain logit."""

    targets = ("event", "classes")
    kind: Literal["logistic"] = "logistic"
    l2: NonNegative = 1.0


class Ols(_WithoutWindow):
    """Ordinary least squares."""

    targets = ("value",)
    kind: Literal["ols"] = "ols"


class Ridge(_WithoutWindow):
    """The risk study's pooled regression. `l2` is the penalty on the level of volatility, for each market pooled."""

    targets = ("distribution",)
    kind: Literal["ridge"] = "ridge"
    l2: Positive = 30.0


class Perceptron(_WithoutWindow):
    """Rosenblatt's rule, keeping the iterate with the fewest training errors."""

    targets = ("event",)
    kind: Literal["perceptron"] = "perceptron"
    updates: Count = 1000
    seed: Seed = 42


class GradientBoosting(_WithoutWindow):
    """Shallow boosted trees."""

    kind: Literal["gradient_boosting"] = "gradient_boosting"
    trees: Count = 100
    depth: Count = 2
    min_leaf: Count = 20
    learning_rate: Positive = 0.03
    l2: NonNegative = 1.0
    seed: Seed = 42


class Edbd(Settings):
    """The constants of extended delta-bar-delta, named as in docs/models.md."""

    theta: Share = 0.7
    kappa_a: NonNegative = 0.005
    kappa_m: NonNegative = 0.01
    gamma_a: NonNegative = 0.0
    gamma_m: NonNegative = 0.0
    phi_a: Share = 0.1
    phi_m: Share = 0.01
    a_max: Positive = 2.0
    m_max: Share = 0.9
    setback: Annotated[float, Field(ge=1, strict=True)] = 1.5
    cut: Annotated[float, Field(gt=0, le=1, strict=True)] = 0.5


class Ensemble(_Kind):
    """The controls of every kind that the network engine trains."""

    members: Annotated[Count, Field(le=1000)] = 30
    hidden: tuple[Width, ...] | Literal["auto"] = (8,)
    activation: Activation = "tanh"
    optimiser: Optimiser = "adam"
    learning_rate: Positive = 0.01
    momentum: Share = 0.9
    l2: NonNegative = 3.0
    dropout: Share = 0.0
    batch_size: Count = 512
    epochs: Count | None = 400
    updates: Count | None = None
    check_every: Annotated[Count, Field(le=1000)] | None = None
    tolerance: NonNegative = 0.0
    early_stopping: bool = False
    holdout: Annotated[Share, Field(gt=0)] = 0.2
    patience: Count = 5
    loss: Loss | None = None
    derivative_offset: NonNegative = 0.0
    edbd: Edbd = Edbd()
    seed: Seed = 42

    @model_validator(mode="before")
    @classmethod
    def _replace_the_default_length(cls, table: Any) -> Any:
        lengths = {"epochs": None, "updates": None}
        return lengths | table if isinstance(table, dict) and any(map(table.get, lengths)) else table

    @model_validator(mode="after")
    def _have_one_length(self) -> Self:
        if (self.epochs is None) == (self.updates is None):
            raise ValueError("give the length of training once, as either `epochs` or `updates`.")
        return self

    @property
    def keeps_best_hit_rate(self) -> bool:
        return False

    def widths(self, inputs: int, outputs: int) -> tuple[int, ...]:
        """The hidden layers' widths. "auto" is one layer, halfway between the inputs and the outputs."""
        return (ceil((inputs + outputs) / 2),) if self.hidden == "auto" else self.hidden


class Network(Ensemble, _WithoutWindow):
    """An ensemble of dense networks, regularised for a few hundred rows."""

    kind: Literal["network"] = "network"


class _Thesis(Ensemble, _WithoutWindow):
    hidden: tuple[Width, ...] | Literal["auto"] = "auto"
    optimiser: Optimiser = "edbd"
    learning_rate: Positive = 0.3
    momentum: Share = 0.4
    l2: NonNegative = 0.0
    batch_size: Count = 30
    epochs: Count | None = None
    updates: Count | None = 10_000
    check_every: Annotated[Count, Field(le=1000)] | None = 200
    tolerance: NonNegative = 0.001
    derivative_offset: NonNegative = 0.1


class OlsNetwork(_Thesis):
    """The thesis's network with a linear output and squared error."""

    targets = ("value",)
    kind: Literal["ols_network"] = "ols_network"


class LogitNetwork(_Thesis):
    """A network with a probability as its output. The thesis's own has `loss = "brier"` and `keep = "hit_rate"`."""

    targets = ("event", "classes")
    kind: Literal["logit_network"] = "logit_network"
    keep: Literal["loss", "hit_rate"] = "loss"

    @property
    def keeps_best_hit_rate(self) -> bool:
        return self.keep == "hit_rate"


class _Windowed(Ensemble):
    l2: NonNegative = 1.0
    epochs: Count | None = 200
    window: Annotated[Count, Field(ge=2, le=250)] = 20


class Cnn(_Windowed):
    """Convolutions, each followed by max pooling, over the latest daily bars."""

    kind: Literal["cnn"] = "cnn"
    filters: Annotated[tuple[Width, ...], Field(min_length=1)] = (8,)
    kernel: Count = 3
    pool: Count = 2

    @property
    def pooled_days(self) -> int:
        """How many positions of the window are left after the last pooling."""
        days = self.window
        for _ in self.filters:
            days = (days - self.kernel + 1) // self.pool
        return days

    @model_validator(mode="after")
    def _fit_the_window(self) -> Self:
        if self.pooled_days < 1:
            raise ValueError(
                f"a window of {self.window} days is used up by these convolutions. "
                "Lengthen `window`, or reduce `kernel`, `pool` or the number of `filters`."
            )
        return self


class Recurrent(_Windowed):
    """A GRU or an LSTM that reads the latest daily bars, oldest first."""

    kind: Literal["gru", "lstm"]
    units: Width = 8


ModelSettings = Annotated[
    Mlp
    | Logistic
    | Ols
    | Ridge
    | Perceptron
    | GradientBoosting
    | Network
    | OlsNetwork
    | LogitNetwork
    | Cnn
    | Recurrent,
    Field(discriminator="kind"),
]
_MODEL: TypeAdapter[ModelSettings] = TypeAdapter(ModelSettings)


def stored_model(table: dict[str, Any]) -> ModelSettings:
    """A model's settings from their JSON, which an earlier release may have stored."""
    return _MODEL.validate_python(table, context=STORED)


def expand_grid(name: str, table: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """One candidate for each combination of the listed values, named like `net(l2=0.1)`."""
    axes = {key: values for key, values in table.items() if _is_axis(key, values)}
    if not axes:
        return {name: table}
    for key, values in axes.items():
        if not values:
            raise ValueError(f"the list for {key!r} is empty. Give at least one value.")
    if (size := prod(map(len, axes.values()))) > MAX_GRID:
        raise ValueError(f"the grid has {size} candidates, and the limit is {MAX_GRID}. List fewer values.")
    choices = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return {f"{name}({_spell(choice)})": table | choice for choice in choices}


def _is_axis(key: str, values: Any) -> bool:
    if not isinstance(values, list):
        return False
    # These two settings are lists themselves, so only a list of lists is a grid.
    return key not in ("hidden", "filters") or any(isinstance(value, list) for value in values)


def _spell(choice: dict[str, Any]) -> str:
    return ", ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'), default=str)}"
        for key, value in choice.items()
    )
