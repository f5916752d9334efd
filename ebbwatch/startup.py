"""Importing takes most of a short run, and the garbage collector a good part of that."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Python's own 700 has a run spend a twentieth of its time looking for cycles among objects that are still in use.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Not for a cluster: Dagster leaves it to the garbage collector to close its connections to PostgreSQL."""
    usual = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def quick_imports() -> Iterator[None]:
    """Keep the garbage collector off what the block imports. Modules live for ever, so it finds nothing there."""
    modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        # Freezing keeps earlier garbage too, so it is not done for a block that is only passed again.
        if len(sys.modules) > modules:
            gc.freeze()
        gc.enable()
