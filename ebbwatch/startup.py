"""Importing takes most of a short run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Python's own 700 has a run spend a twentieth of its time looking for cycles among objects that are still in use.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


@contextmanager
def quick_imports() -> Iterator[None]:
    """Keep the garbage collector off what the block creates. Modules live for ever, so it finds nothing there."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        gc.enable()
