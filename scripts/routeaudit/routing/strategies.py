"""The named strategies: a few opening picks, crossed with a few ways to go on."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.config.policy import Policy
from routeaudit.config.routing import Routing
from routeaudit.routing.features import Features, Unavailable
from routeaudit.routing.ladder import NO_RUNG, Ladders
from routeaudit.routing.learned import Learner, ladders_of
from routeaudit.routing.neighbours import (
    BANDS,
    MAX_LEVELS,
    Neighbours,
    Votes,
    quantile_levels,
    vote_by_level,
)
from routeaudit.routing.pool import Pool
from routeaudit.routing.search import Mix, Rung

MIN_VOTERS = 3
SINGLE, POLICY, LEARNED = "single:", "policy:", "learned_ladder"


@dataclass(frozen=True)
class Plan:
    ladders: Ladders
    reads: str | None = None
    """What it needs to see in deployment, beside a verifier: embedder, judge or hindsight."""
    overhead: Floats | float = 0.0
    """USD per task before any attempt."""


@dataclass(frozen=True)
class Planner:
    """Outcomes reach a pick only as votes, which a task's own fold has no part in."""

    pool: Pool
    features: Features
    settings: Routing
    policies: dict[str, Policy] = field(default_factory=dict)
    """Saved policies, by strategy name."""

    def plan(self, name: str) -> Plan:
        """Raises `Unavailable` where the evidence doesn't allow the strategy."""
        if name.startswith(SINGLE):
            return self.fixed([self.pool.matrix.models.index(name.removeprefix(SINGLE))])
        if not self.pool.matrix.has_costs and name not in ("oracle", "always_frontier", "random"):
            raise Unavailable("needs costs, or prices in a registry")
        return self.saved(self.policies[name]) if name in self.policies else STRATEGIES[name](self)

    def fixed(self, ladder: list[int]) -> Plan:
        return Plan(Ladders.fixed(len(self.pool.matrix), [ladder]))

    def random(self) -> Plan:
        singles = [[model] for model in self.pool.scored]
        return Plan(Ladders.fixed(len(self.pool.matrix), singles, 1 / len(singles)))

    def oracle(self) -> Plan:
        if self.pool.audited.any():
            raise Unavailable("needs every cell, and an audit measures only some")
        matrix, models = self.pool.matrix, np.array(self.pool.scored)
        best = np.lexsort([matrix.cost[:, models], matrix.passed[:, models] != 1])[:, :1]
        return Plan(Ladders.per_task(models[best]), reads="hindsight")

    def saved(self, policy: Policy) -> Plan:
        """On tasks that it was learned on, a policy has hindsight."""
        matrix, steps = self.pool.matrix, [ladder.steps for ladder in policy.ladders]
        for step in (step for ladder in steps for step in ladder):
            if step.model not in matrix.models:
                raise Unavailable(f"needs outcomes of {step.model}")
            if step.max_cost and not self.pool.cappable[matrix.models.index(step.model)]:
                raise Unavailable(f"needs every bill of {step.model}, to apply its spend cap")
        routes = [
            tuple(Rung(matrix.models.index(step.model), step.max_cost or np.inf) for step in ladder)
            for ladder in steps
        ]
        mix = Mix(routes, np.array([ladder.share for ladder in policy.ladders]))
        seen = any(policy.has_seen(self.features.table["task"].to_list()))
        return Plan(ladders_of([mix], np.zeros(len(matrix), int)), "hindsight" if seen else None)

    @cached_property
    def learner(self) -> Learner:
        return Learner(self.pool, self.features.folds, self.settings, self.settings.verifier)

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours.find(self.features.embedded(), self.features.folds, self.settings.k)

    def semantic(self) -> "Opening":
        return Opening(self, self.neighbours.vote(self.scored_passes), "embedder")

    def by_difficulty(self, most_levels: int, k: int) -> "Opening":
        difficulty, hindsight = self.features.difficulty()
        levels = quantile_levels(difficulty, most_levels)
        votes = vote_by_level(levels, self.features.folds, self.scored_passes, k)
        bills = self.features.table["judge_cost"]
        if 0 < bills.null_count() < len(bills):
            raise Unavailable("needs the judge's bill for every task, or for none")
        in_dollars = self.pool.matrix.cost_basis != "list_price"
        overhead = bills.fill_null(0).to_numpy() * in_dollars
        return Opening(self, votes, "hindsight" if hindsight else "judge", overhead)

    def crossover(self) -> Plan:
        """One shot at the weighted median of the cheapest model that solved each neighbour."""
        solved_by_now = np.fmax.accumulate(self.scored_passes.clip(0, 1), axis=1)
        opening = Opening(self, self.neighbours.vote(solved_by_now), "embedder")
        return opening.once(threshold=0.5)

    @property
    def scored_passes(self) -> Floats:
        return self.pool.matrix.passed[:, self.pool.scored]

    def session(self, first: Ints | int) -> Plan:
        """From each task's first model: every rung repeated, arm by arm, and the frontier once."""
        matrix, settings = self.pool.matrix, self.settings
        firsts = np.broadcast_to(first, len(matrix))
        options, option = np.unique(firsts, return_inverse=True)
        ladders = []
        for start in options:
            models = [model for model in self.pool.below_frontier if model >= start]
            cells = [c for m in models[: settings.shortlist] for c in (m, *matrix.climbs[m])]
            last = max(start, self.pool.frontier)
            ladders.append([*np.repeat(cells, settings.escalate_after), last])
        rungs = Ladders.fixed(1, ladders).rungs[option, 0]
        skipped = (rungs >= len(matrix.models)) & ~np.take_along_axis(matrix.measured, rungs, 1)
        return Plan(Ladders.per_task(np.where(skipped, NO_RUNG, rungs)))


@dataclass(frozen=True)
class Opening:
    """Votes on each scored model for each task, and the ways to act on them."""

    planner: Planner
    votes: Votes
    reads: str
    overhead: Floats | float = 0.0

    def _clears(self, threshold: float | None) -> Bools:
        bar = self.planner.settings.threshold if threshold is None else threshold
        return (self.votes.rate >= bar - 1e-9) & (self.votes.voters >= MIN_VOTERS)

    def pick(self, threshold: float | None = None) -> Ints:
        """The cheapest model that clears the threshold, else the frontier."""
        clears, pool = self._clears(threshold), self.planner.pool
        cheapest = np.array(pool.scored)[clears.argmax(axis=1)]
        return np.where(clears.any(axis=1), cheapest, pool.frontier)

    def once(self, threshold: float | None = None) -> Plan:
        return Plan(Ladders.per_task(self.pick(threshold)[:, None]), self.reads, self.overhead)

    def then_session(self) -> Plan:
        return replace(self.planner.session(self.pick()), reads=self.reads, overhead=self.overhead)

    def within_task(self) -> Plan:
        pool, tries = self.planner.pool, self.planner.settings.max_tries
        models = np.array(pool.scored)
        clears = self._clears(None) & (models < pool.frontier)
        rungs = np.where(clears & (clears.cumsum(axis=1) <= tries), models, NO_RUNG)
        rungs = np.column_stack([rungs, np.full(len(rungs), pool.frontier)])
        return Plan(Ladders.per_task(rungs), self.reads, self.overhead)


STRATEGIES: dict[str, Callable[[Planner], Plan]] = {
    "oracle": Planner.oracle,
    "always_cheap": lambda p: p.fixed(p.pool.scored[:1]),
    "always_frontier": lambda p: p.fixed([p.pool.frontier]),
    "random": Planner.random,
    "price_cascade": lambda p: p.fixed(
        [*p.pool.below_frontier[: p.settings.max_tries], p.pool.frontier]
    ),
    "session_cascade": lambda p: p.session(min(p.pool.scored[0], p.pool.frontier)),
    LEARNED: lambda p: Plan(p.learner.held_out()),
    "knn_semantic": lambda p: p.semantic().once(),
    "knn_semantic_cascade": lambda p: p.semantic().then_session(),
    "knn_semantic_cascade_withintask": lambda p: p.semantic().within_task(),
    "knn_semantic_tier": Planner.crossover,
    "knn_difficulty": lambda p: p.by_difficulty(MAX_LEVELS, p.settings.k).once(),
    "knn_difficulty_cascade": lambda p: p.by_difficulty(MAX_LEVELS, p.settings.k).then_session(),
    "difficulty_band_cascade": lambda p: p.by_difficulty(BANDS, 0).then_session(),
}
