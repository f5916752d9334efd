"""Read the names and text that pandas pickles inside HDF5 files, without making the objects."""

import io
import pickle
from typing import Any


class Inert:
    """Stands in for every class and function that a pickle names, and only remembers its arguments."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __call__(self, *arguments: Any) -> "Inert":
        return type(self)(*arguments)

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Inert]:
        return type(name, (Inert,), {})


def plain_data(pickled: bytes) -> Any:
    """Return a pickle's lists, dicts, text and numbers. Nothing that it names is imported or called."""
    return _InertUnpickler(io.BytesIO(pickled), encoding="latin1").load()


def as_text(value: object) -> str | None:
    """Spell one cell of a pickled column. A date pickles as bytes: two of year, then month and day."""
    if not isinstance(value, Inert):
        return None if value is None else str(value)
    match type(value).__name__, value.arguments:
        case "date" | "datetime", (bytes(packed), *_):
            return f"{int.from_bytes(packed[:2])}-{packed[2]}-{packed[3]}"
        case "Decimal", (str(digits),):
            return digits
    return None
