"""Setting a strategy's trade-off between cost and quality, on inner held-out folds.

In sample, every such strategy looks better than it is, and would land short of its aim.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from routeaudit.arrays import Floats
from routeaudit.policy import Policy
from routeaudit.routing.evidence import Fold, Training
from routeaudit.routing.features import Unavailable
from routeaudit.routing.player import play
from routeaudit.routing.replay import replay

MIN_TASKS = 40
MAX_TRAINING_TASKS = 8000
MAX_INNER_TASKS = 2500
POINTS = 16
POSITIONS = np.arange(POINTS)
COST_WEIGHTS = np.geomspace(3, 0.005, POINTS)
"""At each position: the quality that one attempt's cost on the frontier is worth."""
# How far short of its aim a stepped learner may land.
LEAST_SLACK, MOST_SLACK = 0.01, 0.02

Family = Callable[[float], Policy]
"""One fit's policies, by position: from the cheapest at 0, to the best at the last."""


def mix_of(position: float) -> dict[int, float]:
    """The whole positions on either side, and the share of the tasks that each gets.

    Alike tasks change model all at once, so a weight in between would overshoot or fall short.
    """
    below, above = divmod(round(100 * position), 100)
    return {at: share / 100 for at, share in ((below, 100 - above), (below + 1, above)) if share}


def sample_of(training: Training) -> Training:
    """The tasks that a family is fitted on."""
    pool, sample = training.evidence.pool, training.complete().at_most(MAX_TRAINING_TASKS)
    if pool.frontier not in pool.scored:
        raise Unavailable("needs the frontier's quality as its target")
    if pool.shared.sum() < MIN_TASKS or len(sample.rows) < 2:
        raise Unavailable(f"needs {MIN_TASKS} tasks to learn from")
    if not pool.matrix.cost[sample.rows, pool.frontier].mean() > 0:
        raise Unavailable("needs a frontier that costs something")
    return sample


@dataclass(frozen=True)
class HeldOut:
    """Totals over some held-out tasks. The arrays have one for each position."""

    tasks: int
    frontier_quality: float
    frontier_cost: float
    quality: Floats
    cost: Floats
    squared_gaps: Floats

    def __add__(self, other: "HeldOut") -> "HeldOut":
        return HeldOut(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def worth(self) -> float:
        """Quality less the price of cost, over all positions: steadier than any one point."""
        return float(
            (self.quality / self.tasks - COST_WEIGHTS * self.cost / self.frontier_cost).mean()
        )


@dataclass(frozen=True)
class Tuned:
    """A learner. `fit` gives a family for each of its variants."""

    fit: Callable[[Training], list[Family]]
    stepped: bool = False
    """Whether its policies are so few that it can only land near its aim."""

    def __call__(self, training: Training) -> Policy:
        families = training.once(self.fit)
        variant, position = self.choose(training)
        if training is training.evidence.whole and not self.stepped:
            position = self._as_backtested(training)
        return families[variant](position)

    def _as_backtested(self, whole: Training) -> float:
        """The position that spends what the folds' own choices did, which is what gets reported.

        Where quality rises slowly with cost, a fresh choice could spend far more.
        """
        spent = 0.0
        for fold in whole.inner:
            variant, position = self.choose(fold.training)
            spent += np.interp(position, POSITIONS, self.held_out(fold)[variant].cost)
        return _crossing(isotonic_regression(whole.once(self._best_variant)[1].cost).x, spent)

    def choose(self, training: Training, offset: float | None = None) -> tuple[int, float]:
        """The variant and the position for the user's aim, or for the frontier's plus `offset`."""
        settings = training.evidence.settings
        variant, inner = training.once(self._best_variant)
        quality, cost = (
            isotonic_regression(v / inner.tasks).x for v in (inner.quality, inner.cost)
        )
        if settings.budget_per_task and offset is None:
            position = min(_crossing(cost, settings.budget_per_task), float(quality.argmax()))
            return variant, np.floor(position) if self.stepped else position
        aim = inner.frontier_quality / inner.tasks + (offset or 0)
        aim = settings.target_pass_rate if settings.target_pass_rate and offset is None else aim
        if self.stepped:
            # The cheapest that is within one standard error of the aim.
            slack = (np.sqrt(inner.squared_gaps) / inner.tasks).clip(LEAST_SLACK, MOST_SLACK)
            return variant, float((quality + slack >= min(aim, quality.max()) - 1e-12).argmax())
        if aim <= inner.frontier_quality / inner.tasks:  # The frontier gets there for its own cost.
            limit = _crossing(cost, inner.frontier_cost / inner.tasks)
            return variant, min(_crossing(quality, aim), limit)
        return variant, _crossing(quality, aim)

    def held_out(self, fold: Fold) -> list[HeldOut]:
        """For each variant that was fitted without the fold."""
        return fold.training.once(self._score, fold)

    def _best_variant(self, training: Training) -> tuple[int, HeldOut]:
        by_fold = [self.held_out(fold) for fold in training.inner]
        totals = [sum(folds[1:], folds[0]) for folds in zip(*by_fold, strict=True)]
        if not (totals and totals[0].frontier_cost > 0):
            raise Unavailable("needs more groups to learn from")
        return max(enumerate(totals), key=lambda variant: round(variant[1].worth, 9))

    def _score(self, training: Training, fold: Fold) -> list[HeldOut]:
        pool, sample = training.evidence.pool, fold.sample(MAX_INNER_TASKS)
        matrix, tasks = sample.matrix, sample.tasks
        frontier, its_cost = matrix.passed[:, pool.frontier], matrix.cost[:, pool.frontier]

        def totals(policy: Policy) -> tuple[float, float, float]:
            if not len(tasks):
                return 0, 0, 0
            played = play(replay(policy, tasks, sample.rows, pool), matrix.passed, matrix)
            quality = played.passed(matrix.passed)
            return quality.sum(), played.cost(matrix.cost).sum(), ((quality - frontier) ** 2).sum()

        by_family = (
            [totals(family(at)) for at in range(POINTS)] for family in training.once(self.fit)
        )
        common = len(tasks), float(frontier.sum()), float(its_cost.sum())
        return [HeldOut(*common, *np.transpose(points)) for points in by_family]


def _crossing(rising: Floats, level: float) -> float:
    """The first position at which it reaches the level, or else its top."""
    level = min(level, rising[-1])
    first = int((rising >= level - 1e-12).argmax())
    around = slice(max(first - 1, 0), first + 1)
    return float(np.interp(level, rising[around], POSITIONS[around]))
