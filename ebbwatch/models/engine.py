"""Train an ensemble for each fold, a group of members to a core."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from math import ceil
from pathlib import Path
from threading import Event

import jax
import numpy as np
from jax.experimental.compilation_cache import compilation_cache
from joblib import cpu_count

from ebbwatch.errors import DataError
from ebbwatch.models import training
from ebbwatch.models.fold import Fold, Learned
from ebbwatch.models.kinds import Ensemble
from ebbwatch.models.plan import lay_out

# Otherwise JAX runs the calls of all threads one after another. It reads this when it first computes.
jax.config.update("jax_cpu_enable_async_dispatch", False)

# Unless the settings say otherwise there is a check every epoch, but within these numbers of updates.
FEWEST_UPDATES, MOST_UPDATES = 20, 200
# A member has diverged if its training loss ends above this multiple of its untrained loss, plus the margin.
DIVERGENCE, MARGIN = 3.0, 0.01

# A group's kept weights, and its losses as checks by members by (training, holdout).
Trained = tuple[np.ndarray, np.ndarray]


def keep_compilations(folder: Path) -> None:
    """Store compiled code in `folder`, and look for it there."""
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    compilation_cache.set_cache_dir(str(folder))
    compilation_cache.reset_cache()


def learn_each(
    settings: Ensemble, folds: Iterable[Fold], progress: Callable[[float], object]
) -> Iterator[Learned]:
    """One ensemble for each fold, in order. `progress` is told of each share of a fold as it is done."""
    cores, abandoned = cpu_count(), Event()
    pool = ThreadPoolExecutor(cores)
    waiting: deque[tuple[_Job, list[Future[Trained]]]] = deque()
    try:
        for fold in folds:
            job = _Job(settings, fold)
            # Starting a group here compiles each new shape once, while the pool works on earlier folds.
            groups = [pool.submit(job.train, *group, progress, abandoned) for group in job.start_groups()]
            waiting.append((job, groups))
            if len(waiting) > cores:
                job, groups = waiting.popleft()
                yield job.gather([group.result() for group in groups])
        for job, groups in waiting:
            yield job.gather([group.result() for group in groups])
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


class _Job:
    """The training of one fold's ensemble."""

    def __init__(self, settings: Ensemble, fold: Fold) -> None:
        self.settings = settings
        self.plan, rows = lay_out(settings, fold)
        self.rows = jax.device_put(rows)
        self.count, self.centre, self.scale = int(rows.training), float(rows.centre), float(rows.scale)
        self.groups = ceil(settings.members / self.plan.group)
        epoch = ceil(self.count / settings.batch_size)
        total = settings.updates or epoch * (settings.epochs or 0)
        between = settings.check_every or min(max(epoch, FEWEST_UPDATES), MOST_UPDATES)
        self.checks = np.r_[0:total:between, total]

    def start_groups(self) -> Iterator[tuple[training.Member, np.ndarray, np.random.Generator]]:
        """Each group's members, their untrained losses, and its own stream of random numbers."""
        weights = self.plan.starting_weights(self.settings.seed, self.groups * self.plan.group)
        for number, group in enumerate(np.split(weights, self.groups)):
            random = np.random.default_rng([self.settings.seed, number + 1])
            members = training.start(
                self.plan.settings, group, random.integers(2**32, size=(len(group), 2), dtype=np.uint32)
            )
            yield members, np.asarray(self._advance(members, 0, random).losses), random

    def train(
        self,
        members: training.Member,
        untrained: np.ndarray,
        random: np.random.Generator,
        progress: Callable[[float], object],
        abandoned: Event,
    ) -> Trained:
        losses = [untrained]
        for updates in np.diff(self.checks):
            if abandoned.is_set() or not np.asarray(members.running).any():
                break
            members = self._advance(members, updates, random)
            losses.append(np.array(members.losses))
            progress(updates / self.checks[-1] / self.groups)
        progress((1 - self.checks[len(losses) - 1] / self.checks[-1]) / self.groups)
        return np.array(members.kept), np.stack(losses)

    def gather(self, groups: list[Trained]) -> Learned:
        """The ensemble without the members that diverged, predicting in the target's own units."""
        members, checks = self.settings.members, max(len(losses) for _, losses in groups)
        kept = np.concatenate([kept for kept, _ in groups])[:members]
        held_flat = [losses[np.minimum(np.arange(checks), len(losses) - 1)] for _, losses in groups]
        losses = np.concatenate(held_flat, axis=1)[:, :members]
        sound = (losses[-1, :, 0] <= DIVERGENCE * losses[0, :, 0] + MARGIN) & np.isfinite(kept).all(axis=1)
        if not sound.any():
            raise DataError(f"All {members} members of the network diverged. Lower `learning_rate`.")
        notes = [] if sound.all() else [f"{(~sound).sum()} of {members} members diverged and were left out."]

        weights = self.plan.unpack(kept[sound].astype(float))
        last, _ = self.plan.sizes[-1]
        weights[last] = self.scale * weights[last]
        weights[f"{last}_bias"] = self.scale * weights[f"{last}_bias"] + self.centre
        return Learned(weights, np.c_[self.checks[:checks], losses[:, sound].mean(axis=1)], notes)

    def _advance(
        self, members: training.Member, updates: int, random: np.random.Generator
    ) -> training.Member:
        batches = None
        if self.plan.batch:
            shape = (self.plan.group, self.plan.batch)
            batches = np.zeros((self.settings.check_every or MOST_UPDATES, *shape), np.int32)
            batches[:updates] = random.integers(self.count, size=(updates, *shape), dtype=np.int32)
        return training.advance(self.plan, members, self.rows, batches, np.int32(updates))
