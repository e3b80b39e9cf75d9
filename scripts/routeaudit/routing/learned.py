"""`learned_ladder`: the whole search, run once per fold on the other folds' tasks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.config.policy import Verifier
from routeaudit.config.routing import Routing
from routeaudit.routing.features import Unavailable
from routeaudit.routing.ladder import Ladders, acceptance
from routeaudit.routing.matrix import Matrix
from routeaudit.routing.pool import Pool
from routeaudit.routing.search import Mix, Route, Rung, Search

MIN_TASKS = 20
# More tasks than this no longer change which ladder wins.
MAX_TRAINING_TASKS = 5000


@dataclass(frozen=True)
class Fit:
    search: Search
    frontier_rate: float


@dataclass(frozen=True)
class Learner:
    pool: Pool
    folds: Ints
    settings: Routing
    verifier: Verifier | None

    @cached_property
    def models(self) -> list[int]:
        """Two sampled models can't be scored on one ladder, so only the frontier may be one."""
        pool = self.pool
        return [m for m in pool.scored if m == pool.frontier or not pool.audited[m]]

    @cached_property
    def training(self) -> Bools:
        """An evenly spaced sample of the one task set."""
        if self.pool.frontier not in self.models:
            raise Unavailable("needs the frontier's pass rate as its target")
        rows = np.flatnonzero(self.pool.shared)
        if len(rows) < MIN_TASKS or len(set(self.folds[rows])) < 2:
            raise Unavailable(f"needs {MIN_TASKS} tasks to learn from")
        return np.isin(np.arange(len(self.folds)), rows[:: -(-len(rows) // MAX_TRAINING_TASKS)])

    def _acceptance(self, matrix: Matrix) -> Floats:
        """A ladder ends at a model that is only sampled, or that the user's check never saw."""
        accepted = acceptance(matrix, self.verifier)[:, : len(matrix.models)]
        return np.where(np.isnan(accepted).any(axis=0) | self.pool.audited, 1, accepted)

    @cached_property
    def accepted_on_shared(self) -> Floats:
        return self._acceptance(self.pool.on_shared)

    def fit(self, tasks: Bools) -> Fit:
        matrix, models = self.pool.matrix.rows(tasks), self.models
        accepted = self._acceptance(matrix)[:, models]
        cappable = self.pool.cappable[models] & self.settings.spend_caps
        passed, frontier = matrix.passed[:, models], models.index(self.pool.frontier)
        search = Search(passed, matrix.cost[:, models], accepted, cappable, frontier)
        return Fit(search, float(passed[:, frontier].mean()))

    @cached_property
    def by_fold(self) -> dict[int, Fit]:
        return {int(f): self.fit(self.training & (self.folds != f)) for f in np.unique(self.folds)}

    def choose(self, fit: Fit, offset: float = 0) -> Mix:
        """The policy for the user's budget or target, else for the frontier's pass rate."""
        if self.settings.budget_per_task and not offset:
            mix = fit.search.curve.mix_costing(self.settings.budget_per_task)
        else:
            mix = fit.search.reaching(
                (self.settings.target_pass_rate or fit.frontier_rate) + offset
            )
        return Mix([self.in_columns(route) for route in mix.routes], mix.chances)

    def in_columns(self, route: Route) -> Route:
        return tuple(Rung(self.models[rung.model], rung.cap) for rung in route)

    def held_out(self, offset: float = 0) -> Ladders:
        """Each task gets the policy that was found without its fold."""
        mixes = [self.choose(fit, offset) for fit in self.by_fold.values()]
        return ladders_of(mixes, np.searchsorted([*self.by_fold], self.folds))


def ladders_of(mixes: list[Mix], which: Ints) -> Ladders:
    """Gives each task the mix that `which` names."""
    draws = max(len(mix.routes) for mix in mixes)
    steps = max(len(route) for mix in mixes for route in mix.routes)
    rungs, chance = np.full((draws, len(mixes), steps), -1), np.zeros((draws, len(mixes)))
    caps = np.full(rungs.shape, np.inf)
    for index, mix in enumerate(mixes):
        chance[: len(mix.routes), index] = mix.chances
        for draw, route in enumerate(mix.routes):
            at = draw, index, slice(len(route))
            rungs[at], caps[at] = zip(*route, strict=True)
    return Ladders(rungs, chance, caps).rows(which)
