"""What exploration costs and gains: a Thompson-sampling router, replayed on measured cells."""

from dataclasses import dataclass

import numpy as np

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.config.routing import Routing
from routeaudit.policy.neighbours import Neighbours
from routeaudit.results.diagnostics import ExplorationEffect
from routeaudit.stats.bootstrap import Bootstrap

SEEDS = 20
BUDGET_CAP = 0.4


def dense_grid(measured: Bools) -> tuple[Ints, Ints]:
    """The tasks and models of the largest gapless block found by dropping the thinnest models."""
    by_coverage = np.argsort(-measured.sum(axis=0), kind="stable")
    complete = np.logical_and.accumulate(measured[:, by_coverage], axis=1)
    cells = complete.sum(axis=0) * np.arange(1, len(by_coverage) + 1)
    last = 1 + int(cells[1:].argmax())
    return np.flatnonzero(complete[:, last]), np.sort(by_coverage[: last + 1])


@dataclass(frozen=True)
class Replay:
    passed: Floats
    cost: Floats
    vectors: Floats
    folds: Ints
    fallback: int
    settings: Routing
    margin: float
    seed: int

    def compare(self, learning: bool) -> ExplorationEffect:
        """Exploration on against off, paired by task and averaged over the seeds."""
        (off_passed, off_cost), (on_passed, on_cost) = (
            self.run(learning, on) for on in (False, True)
        )
        bootstrap = Bootstrap(len(self.passed), self.settings.resamples, self.seed)
        ratios = on_cost.sum(axis=1) / off_cost.sum(axis=1).clip(1e-300)
        return ExplorationEffect(
            pass_rate_off=bootstrap.rate(off_passed.mean(axis=0)),
            pass_rate_on=bootstrap.rate(on_passed.mean(axis=0)),
            difference=bootstrap.difference((on_passed - off_passed).mean(axis=0)),
            extra_cost_per_task=bootstrap.mean((on_cost - off_cost).mean(axis=0)),
            relative_cost=bootstrap.mean(on_cost.mean(axis=0), off_cost.mean(axis=0)),
            worst_relative_cost=ratios.max() if off_cost.any() else None,
        )

    def run(self, learning: bool, exploring: bool) -> tuple[Floats, Floats]:
        """Passes and costs by seed and task. Each seed has its own order of tasks.

        Without learning, the neighbours are training tasks with every cell known. With it, the
        router starts from nothing, and knows only the cells that it picked for earlier tasks.
        """
        rng, (tasks, models) = np.random.default_rng(self.seed), self.passed.shape
        orders, seeds = (
            rng.permuted(np.tile(np.arange(tasks), (SEEDS, 1)), axis=1),
            np.arange(SEEDS),
        )
        k = min(self.settings.k, tasks)
        similarity = self.vectors @ self.vectors.T
        votes = Neighbours.across_folds(self.vectors, self.folds, k).vote(self.passed)
        picks = np.full((SEEDS, tasks), -1)
        exploring_spend, other_spend, surplus = np.zeros((3, SEEDS))

        for task in orders.T:
            if learning:
                near = np.argpartition(np.where(picks < 0, np.inf, -similarity[task]), k - 1)[:, :k]
                tried = picks[seeds[:, None], near][..., None] == np.arange(models)
                wins, trials = (tried * self.passed[near]).sum(axis=1), tried.sum(axis=1)
            else:
                wins, trials = (votes.rate * votes.voters)[task], votes.voters[task]
            belief = (1 + wins) / (2 + trials)
            greedy = self._choose(belief)
            allowed = exploring & (exploring_spend < BUDGET_CAP * other_spend) & (surplus >= 0)
            sampled = self._choose(rng.beta(1 + wins, 1 + (trials - wins).clip(0)))
            picks[seeds, task] = pick = np.where(allowed, sampled, greedy)
            exploring_spend += self.cost[task, pick] * (pick != greedy)
            other_spend += self.cost[task, pick] * (pick == greedy)
            surplus += self.passed[task, pick] - belief[seeds, greedy] + self.margin
        return self.passed[np.arange(tasks), picks], self.cost[np.arange(tasks), picks]

    def _choose(self, rates: Floats) -> Ints:
        clears = rates >= self.settings.threshold
        return np.where(clears.any(axis=1), clears.argmax(axis=1), self.fallback)
