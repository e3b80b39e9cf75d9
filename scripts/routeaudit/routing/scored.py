"""Strategies played against the matrix: what each passes and costs on each task."""

from dataclasses import dataclass

import numpy as np

from routeaudit.arrays import Bools, Floats
from routeaudit.errors import InputError, suggest
from routeaudit.routing.features import NotGiven, Unavailable
from routeaudit.routing.ladder import NO_RUNG, Play, acceptance, play
from routeaudit.routing.pool import Pool
from routeaudit.routing.strategies import SINGLE, STRATEGIES, Plan, Planner
from routeaudit.words import count

FRONTIER, BASELINE, ORACLE = "always_frontier", "session_cascade", "oracle"
SAMPLED_RUNG = "would go on from a model that is only sampled"


@dataclass(frozen=True)
class Scored:
    """On every task of the study, with NaN where a cell that it needs is missing."""

    name: str
    plan: Plan
    play: Play
    passed: Floats
    cost: Floats

    @classmethod
    def of(cls, name: str, plan: Plan, pool: Pool, accepted: Floats) -> "Scored":
        if pool.audited.any():
            # A weighted value has the right mean, but its product with another has not.
            rungs = plan.ladders.rungs
            goes_on = rungs[..., 1:] != NO_RUNG
            if (np.isin(rungs[..., :-1], np.flatnonzero(pool.audited)) & goes_on).any():
                raise Unavailable(SAMPLED_RUNG)
        played = play(plan.ladders, accepted, pool.matrix.cost)
        passed, cost = played.passed(pool.matrix), played.cost(pool.matrix) + plan.overhead
        return cls(name, plan, played, passed, cost)

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.passed + self.cost)

    @property
    def needs(self) -> list[str]:
        return [
            *filter(None, [self.plan.reads, "verifier" if self.plan.ladders.cascades else None])
        ]


@dataclass(frozen=True)
class Field:
    """The strategies asked for, and the three that others are measured against."""

    asked: list[str]
    played: dict[str, Scored]
    reasons: dict[str, str]
    """Why a strategy has no row on the one task set."""

    @classmethod
    def of(cls, planner: Planner) -> "Field":
        pool, settings = planner.pool, planner.settings
        singles = [SINGLE + model for model in pool.matrix.models]
        for name in set(settings.strategies or []) - {*STRATEGIES, *singles, *planner.policies}:
            remedy = suggest(name, [*STRATEGIES, *singles])
            raise InputError("routing.strategies", f"there is no strategy '{name}'", remedy)
        chosen = [n for n in STRATEGIES if n in (settings.strategies or [n]) or n == FRONTIER]
        chosen += planner.policies
        accepted = acceptance(pool.matrix, settings.verifier)
        played, reasons, unlisted = {}, {}, set()
        for name in dict.fromkeys([*chosen, *singles, BASELINE, ORACLE]):
            try:
                played[name] = Scored.of(name, planner.plan(name), pool, accepted)
            except Unavailable as reason:
                reasons[name] = str(reason)
                if isinstance(reason, NotGiven) and not settings.strategies:
                    unlisted.add(name)
            else:
                if gaps := int((~played[name].known[pool.shared]).sum()):
                    reasons[name] = f"needs cells that are missing on {count(gaps, 'task')}"
        for model in set(range(len(singles))) - set(pool.scored):
            share = f"{pool.coverage[model]:.0%}"
            reasons[singles[model]] = f"left out: measured, with a cost, on {share} of the tasks"
        return cls([name for name in [*chosen, *singles] if name not in unlisted], played, reasons)

    def get(self, name: str) -> Scored | None:
        """The strategy, if it is scored on the one task set."""
        return None if name in self.reasons else self.played[name]

    @property
    def rows(self) -> list[Scored]:
        return [self.played[name] for name in self.asked if name not in self.reasons]
