"""How often the verdict is wrong, on simulated histories whose truth is known.

uv run python benchmarks/verdict.py [HISTORIES]
"""

import sys
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.signal import lfilter
from scipy.stats import norm

from ebbwatch.scoring.running import looks_allowed_for
from ebbwatch.scoring.verdict import judge_ranking, ranking_verdict, saving_margin

BURN_IN = 200


@dataclass(frozen=True)
class World:
    """A score and a hidden driver, both Gaussian with these autocorrelations.

    The event is that the driver's sum over the next `horizon` months is high, so labels overlap.
    """

    months: int
    horizon: int = 1
    auc: float = 0.5
    score_memory: float = 0.6
    driver_memory: float = 0.5
    base_rate: float = 0.35

    def histories(self, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Labels and scores, one history a row."""
        shocks = np.random.default_rng(seed).standard_normal((2, count, BURN_IN + self.months))
        driver = lfilter(np.ones(self.horizon), [1, -self.driver_memory], shocks[0])[:, BURN_IN:]
        driver /= driver.std()
        y = driver > norm.isf(self.base_rate)
        # The score shares the driver's shocks, as far as it takes to reach the true AUC.
        shared = lfilter(np.ones(self.horizon if self.auc > 0.5 else 1), [1, -self.score_memory], shocks[0])
        own = lfilter([1], [1, -self.score_memory], shocks[1])

        def score(link: float) -> np.ndarray:
            return (link * shared / shared.std() + np.sqrt(1 - link**2) * own / own.std())[:, BURN_IN:]

        def excess_auc(link: float) -> float:
            scores = score(link)
            return np.sort(scores[~y]).searchsorted(scores[y]).mean() / (~y).sum() - self.auc

        return y.astype(int), score(brentq(excess_auc, 0, 1, xtol=1e-3) if self.auc > 0.5 else 0)


def ranking_rates(world: World, count: int, seed: int = 0) -> tuple[float, float]:
    """Of the histories that have both classes: how many are called skill, and how many intervals cover."""
    judged = [ranking for ranking in map(judge_ranking, *world.histories(count, seed)) if ranking]
    skill = np.mean([ranking.verdict == "skill" for ranking in judged])
    return skill, np.mean([ranking.low <= world.auc <= ranking.high for ranking in judged])


def cheaper_rate(world: World, count: int, seed: int = 0) -> float:
    """How often an alert on the top half of the scores is called cheaper than the better of always and never.

    The costs break even at the base rate, where luck has its best chance.
    """
    miss_cost, called = 1 / world.base_rate - 1, 0
    for y, score in zip(*world.histories(count, seed), strict=True):
        rules = [score > 0, np.ones(len(y), bool), np.zeros(len(y), bool)]
        cost = [miss_cost * y[~rule].sum() + (1 - y)[rule].sum() for rule in rules]
        best = 1 + np.argmin(cost[1:])
        called += cost[best] - cost[0] > saving_margin(y, rules[0], rules[best], miss_cost, 1)
    return called / count


def running_rate(world: World, count: int, first: int = 36, seed: int = 0) -> float:
    """How often the running verdict ever says skill, read every month after a test of `first` months."""
    looks = {months: looks_allowed_for(months) for months in range(first + 1, world.months + 1)}
    histories = zip(*world.histories(count, seed), strict=True)
    return np.mean([any(_is_skill(y[:n], score[:n], looks[n]) for n in looks) for y, score in histories])


def together_rate(world: World, count: int, recipes: int = 5, seed: int = 0) -> float:
    """How often any of several recipes that are opened together is called skill. One has the world's AUC."""
    labels, first = world.histories(count, seed)
    others = [replace(world, auc=0.5).histories(count, seed + number)[1] for number in range(1, recipes)]
    histories = zip(labels, first, *others, strict=True)
    return np.mean([any(_is_skill(y, score, recipes) for score in scores) for y, *scores in histories])


def _is_skill(y: np.ndarray, score: np.ndarray, together: float) -> bool:
    return ranking_verdict(y, score, together) == "skill"


def main(count: int = 4_000) -> None:
    print("| true AUC | autocorrelation: score, driver | months | horizon | skill | covered | cheaper |")
    print("|---|---|---|---|---|---|---|")
    for auc, memory in [(0.5, (0.6, 0.5)), (0.5, (0.9, 0.8)), (0.75, (0.6, 0.5)), (0.75, (0.9, 0.8))]:
        for months, horizon in product((36, 130), (1, 3)):
            world = World(months, horizon, auc, *memory)
            rates = (*ranking_rates(world, count), cheaper_rate(world, count))
            cells = [auc, f"{memory[0]}, {memory[1]}", months, horizon, *(f"{rate:.1%}" for rate in rates)]
            print("|", " | ".join(map(str, cells)), "|")

    print(
        "\n| true AUC | autocorrelation: score, driver | horizon | running, 3 + 10 years | running, 10 + 10 years "
        "| any of five, 3 years | any of five, 10 years |"
    )
    print("|---|---|---|---|---|---|---|")
    for auc, memory, horizon in product((0.5, 0.65, 0.75), ((0.6, 0.5), (0.9, 0.8)), (1, 3)):
        rates = [running_rate(World(first + 120, horizon, auc, *memory), count // 4, first) for first in (36, 120)]
        rates += [together_rate(World(months, horizon, auc, *memory), count) for months in (36, 120)]
        cells = [auc, f"{memory[0]}, {memory[1]}", horizon, *(f"{rate:.1%}" for rate in rates)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
