"""One fold's ensemble: its members are trained in groups, then gathered."""

from collections.abc import Callable
from math import ceil
from typing import NamedTuple

import jax
import numpy as np

from ebbwatch.errors import DataError, StudyError
from ebbwatch.models.fold import Fold, Learned
from ebbwatch.models.kinds import Ensemble
from ebbwatch.models.networks import training
from ebbwatch.models.networks.plan import make_plan
from ebbwatch.models.networks.rows import divide, padded_rows

# Unless the settings say otherwise there is a check every epoch, but within these numbers of updates.
FEWEST_UPDATES, MOST_UPDATES = 20, 200
# The limit on the weights of all members together. It is the same on every machine, so a study runs on all or none.
MOST_WEIGHTS = 100_000_000


class Group(NamedTuple):
    """Members that train together. Each check adds members by (training, holdout) to `losses`."""

    members: training.Member
    losses: list[np.ndarray]
    random: np.random.Generator


class EnsembleFit:
    """The steps of fitting one fold. Only `train` takes long, and its groups may run side by side."""

    def __init__(self, settings: Ensemble, fold: Fold) -> None:
        self.settings = settings
        training_rows, held_rows = divide(settings, fold)
        self.plan = make_plan(settings, fold, len(training_rows))
        self.total_weights = settings.members * self.plan.weights_per_member
        if self.total_weights > MOST_WEIGHTS:
            raise StudyError(_too_large(settings.members, self.plan.weights_per_member))
        self.rows = padded_rows(fold, training_rows, held_rows, block=self.plan.block, l2=settings.l2)
        self.groups = ceil(settings.members / self.plan.group_size)
        epoch = ceil(self.rows.training / settings.batch_size)
        total = settings.updates or epoch * (settings.epochs or 0)
        between = settings.check_every or min(max(epoch, FEWEST_UPDATES), MOST_UPDATES)
        self.checks = np.r_[0:total:between, total]
        self._on_device = jax.device_put(self.rows)

    def start(self) -> list[Group]:
        """Untrained groups, each with its own stream of random numbers. This compiles what is new."""
        weights = self.plan.starting_weights(self.settings.seed, self.groups * self.plan.group_size)
        groups = []
        for number, own in enumerate(np.split(weights, self.groups), start=1):
            random = np.random.default_rng([self.settings.seed, number])
            keys = random.integers(2**32, size=(len(own), 2), dtype=np.uint32)
            members = training.start(self.plan.settings, own, keys)
            untrained = np.array(self._advance(members, 0, random).losses)
            if self.settings.optimiser == "edbd":
                # Otherwise a first check that has blown up would be the best to go back to.
                members = members._replace(best=jax.device_put(_diverged_above(untrained[:, 0])))
            groups.append(Group(members, [untrained], random))
        return groups

    def train(self, group: Group, progress: Callable[[float], object], abandoned: Callable[[], bool]) -> Group:
        """Train until every member has stopped. `progress` is told of each share of the fold that is done."""
        members, losses, random = group
        share = 1 / (self.checks[-1] * self.groups)
        for updates in np.diff(self.checks):
            if abandoned() or not np.asarray(members.running).any():
                break
            members = self._advance(members, updates, random)
            losses.append(np.array(members.losses))
            progress(updates * share)
        progress((self.checks[-1] - self.checks[len(losses) - 1]) * share)
        return group._replace(members=members)

    def gather(self, groups: list[Group]) -> Learned:
        """The ensemble without the members that diverged, predicting in the target's own units."""
        count, checks = self.settings.members, max(len(group.losses) for group in groups)
        kept = np.concatenate([group.members.result for group in groups])[:count]
        # A group that stopped early stays at its last losses.
        curves = [group.losses + group.losses[-1:] * (checks - len(group.losses)) for group in groups]
        losses = np.concatenate(curves, axis=1)[:, :count]
        sound = (losses[-1, :, 0] <= _diverged_above(losses[0, :, 0])) & np.isfinite(kept).all(axis=1)
        if not sound.any():
            raise DataError(f"The network diverged: all {count} of its members. Lower `learning_rate`.")
        notes = [] if sound.all() else [f"{(~sound).sum()} of {count} members diverged and were left out."]

        weights = self.plan.unpack(kept[sound].astype(float))
        last = self.plan.layers[-1].name
        weights[last] = self.rows.scale * weights[last]
        weights[f"{last}_bias"] = self.rows.scale * weights[f"{last}_bias"] + self.rows.centre
        return Learned(weights, np.c_[self.checks[:checks], losses[:, sound].mean(axis=1)], notes)

    def _advance(self, members: training.Member, updates: int, random: np.random.Generator) -> training.Member:
        batches = None
        if self.plan.batch:
            shape = (self.plan.group_size, self.plan.batch)
            batches = np.zeros((self.settings.check_every or MOST_UPDATES, *shape), np.int32)
            batches[:updates] = random.integers(self.rows.training, size=(updates, *shape), dtype=np.int32)
        return training.advance(self.plan, members, self._on_device, batches, np.int32(updates))


def _too_large(members: int, weights_per_member: int) -> str:
    most_members = MOST_WEIGHTS // weights_per_member
    fewer_members = f", or lower `members` to {most_members} or fewer" if most_members else ""
    return (
        f"The ensemble is too large: its members have {weights_per_member:,} weights each and "
        f"{members * weights_per_member:,} in all, and the limit is {MOST_WEIGHTS:,}. "
        f"Give it fewer or narrower layers (`hidden`){fewer_members}."
    )


def _diverged_above(untrained_loss: np.ndarray) -> np.ndarray:
    """The margin spares a member that began with next to no loss."""
    return 3 * untrained_loss + 0.01
