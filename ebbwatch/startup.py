"""Importing takes most of a short run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quick_imports() -> Iterator[None]:
    """Keep the garbage collector off what the block creates. Modules live for ever, so it finds nothing there."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
