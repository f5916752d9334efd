"""Read the names and text that pandas pickles inside HDF5 files, without making the objects."""

import io
import pickle
from datetime import UTC, timedelta, timezone, tzinfo
from typing import Any, Literal

import pandas as pd

# NumPy's numbers for the units in which a time is counted.
_UNITS: dict[int, Literal["s", "ms", "us", "ns"]] = {7: "s", 8: "ms", 9: "us", 10: "ns"}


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
        case "_unpickle_timestamp", (int(count), _, zone, *unit):
            time = pd.Timestamp(count, unit=_UNITS[unit[0]] if unit else "ns", tz=zone and UTC)
            return str(time.tz_convert(as_zone(zone)) if zone else time)
        case "Decimal", (str(digits),):
            return digits
    return None


def as_zone(zone: Any) -> str | tzinfo:
    """The time zone that a pickle names, or gives as an offset."""
    match zone:
        case str(name) | Inert(arguments=(str(name), *_)):
            return name
        case Inert(arguments=(Inert(arguments=(int(days), int(seconds), *_)), *_)):
            return timezone(timedelta(days, seconds))
    return UTC
