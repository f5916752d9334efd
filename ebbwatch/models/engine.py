"""Train an ensemble for each fold, a group of members to a core."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Event

import jax
from jax.experimental.compilation_cache import compilation_cache
from joblib import cpu_count

from ebbwatch.models.fold import Fold, Learned
from ebbwatch.models.kinds import Ensemble
from ebbwatch.models.networks.ensemble import MOST_WEIGHTS, EnsembleFit, Group

# Otherwise JAX runs the calls of all threads one after another. It reads this when it first computes.
jax.config.update("jax_cpu_enable_async_dispatch", False)

_compilations: Path | None = None


def keep_compilations(folder: Path) -> None:
    """Store compiled code in `folder`, and look for it there."""
    global _compilations
    _compilations = folder
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    compilation_cache.set_cache_dir(str(folder))
    compilation_cache.reset_cache()


def learn_each(settings: Ensemble, folds: Iterable[Fold], progress: Callable[[float], object]) -> Iterator[Learned]:
    """One ensemble for each fold, in order. An interruption stops every group at its next check."""
    cores, abandoned = cpu_count(), Event()
    pool = ThreadPoolExecutor(cores)
    waiting: deque[tuple[EnsembleFit, Iterator[Group]]] = deque()

    def oldest() -> Learned:
        ensemble, groups = waiting.popleft()
        return ensemble.gather(list(groups))

    try:
        for fold in folds:
            ensemble = EnsembleFit(settings, fold)
            train = partial(ensemble.train, progress=progress, abandoned=abandoned.is_set)
            # Groups start on this thread, so a new shape compiles once, while the pool trains earlier folds.
            waiting.append((ensemble, pool.map(train, _start(ensemble))))
            while len(waiting) > cores or sum(each.total_weights for each, _ in waiting) > MOST_WEIGHTS:
                yield oldest()
        while waiting:
            yield oldest()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def _start(ensemble: EnsembleFit) -> list[Group]:
    """The ensemble's untrained groups. If the stored compilations fail, they are emptied and begin afresh.

    Left to itself, JAX warns of an entry that it cannot read, and never replaces it.
    """
    if _compilations is None:
        return ensemble.start()
    try:
        with _raising_cache_errors():
            return ensemble.start()
    except Exception:
        # JAX's error names no entry and has no type of its own. One with another cause is raised again below.
        for entry in _compilations.glob("*"):
            with suppress(OSError):
                entry.unlink()
    return ensemble.start()


@contextmanager
def _raising_cache_errors() -> Iterator[None]:
    jax.config.update("jax_raise_persistent_cache_errors", True)
    try:
        yield
    finally:
        jax.config.update("jax_raise_persistent_cache_errors", False)
