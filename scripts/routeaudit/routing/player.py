"""The player: exact expectations of ladders under a check that errs, on all tasks at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.policy.rules import LadderRule
from routeaudit.policy.step import NO_RUNG
from routeaudit.policy.tasks import Tasks
from routeaudit.stats.costs import under_cap


class Billed(Protocol):
    """By task and column."""

    @property
    def cost(self) -> Floats: ...

    @property
    def calls(self) -> Floats: ...

    @property
    def check_cost(self) -> Floats: ...


@dataclass(frozen=True)
class Ladders:
    """What a policy would try on each task. Only a random mix has more than one draw."""

    rungs: Ints
    """Matrix columns, as (draw, task, step), with `NO_RUNG` after the last."""
    chance: Floats
    """As (draw, task)."""
    caps: Floats | None = None
    """For each rung, the cost at which its attempt is stopped and counts as failed."""
    keep: Ints | None = None
    """Where signals have decided already: every rung is bought, and this one is kept."""
    checks_all: bool = False
    """Whether the check was one of those signals."""

    @classmethod
    def of(cls, rule: LadderRule, tasks: Tasks, columns: Sequence[int]) -> "Ladders":
        """`columns` has the matrix column of each of the rule's steps."""
        places = rule.rungs(tasks)
        places = places[..., : (places != NO_RUNG).any(axis=(0, 1)).sum()]
        caps = np.array([*(step.max_cost or np.inf for step in rule.steps), np.inf])
        return cls(
            np.array([*columns, NO_RUNG])[places],
            np.broadcast_to(np.reshape(rule.shares, (-1, 1)), places.shape[:2]),
            caps[places] if np.isfinite(caps).any() else None,
        )

    @classmethod
    def fixed(cls, tasks: int, columns: Sequence[int]) -> "Ladders":
        return cls(np.broadcast_to(columns, (1, tasks, len(columns))), np.ones((1, tasks)))

    def rows(self, tasks: Bools | Ints) -> "Ladders":
        caps = None if self.caps is None else self.caps[:, tasks]
        keep = None if self.keep is None else self.keep[:, tasks]
        return Ladders(self.rungs[:, tasks], self.chance[:, tasks], caps, keep, self.checks_all)

    @property
    def cascades(self) -> bool:
        """Whether a check decides how far it goes."""
        return self.keep is None and bool((self.rungs[..., 1:] != NO_RUNG).any())

    def at_rungs(self, values: Floats | Bools) -> Floats:
        """A (task, column) array's value at each rung."""
        return np.asarray(values[np.arange(len(values))[:, None], self.rungs], float)

    @cached_property
    def repeats(self) -> Bools:
        """Which rungs try a cell that the ladder has tried before."""
        again = np.zeros(self.rungs.shape, bool)
        for back in range(1, self.rungs.shape[-1]):
            again[..., back:] |= self.rungs[..., back:] == self.rungs[..., :-back]
        return np.asarray(again & (self.rungs != NO_RUNG))


@dataclass(frozen=True)
class Play:
    """Exact chances for each (draw, task, step). A task that needs a missing cell gives NaN."""

    ladders: Ladders
    tried: Floats
    ends: Floats
    kept: Floats
    ran: Floats
    """The share of each attempt that ran before its cap."""
    finished: Bools
    checks: Floats | float
    """What it costs to check each attempt. A ladder's last needs no check."""

    def billed(self, amounts: Floats) -> Floats:
        """Per task, the expected sum of an amount per rung over the attempts made."""
        return _expect(self.tried, amounts)

    def final(self, amounts: Floats) -> Floats:
        """Per task, the expected amount at the attempt that is kept."""
        return _expect(self.kept, amounts)

    def at_the_end(self, amounts: Floats) -> Floats:
        return _expect(self.ends, amounts)

    def passed(self, cells: Floats) -> Floats:
        quality = self.ladders.at_rungs(cells) * self.finished
        # The signals of an attempt that is missing could have changed which one is kept.
        return self.final(quality) + (0 if self.ladders.keep is None else 0 * self.billed(quality))

    def cost(self, cells: Floats) -> Floats:
        return self.billed(self.bills(cells) + self.checks)

    def bills(self, cells: Floats) -> Floats:
        return self.ladders.at_rungs(cells) * self.ran

    @property
    def attempts(self) -> Floats:
        return np.asarray(self.tried.sum(axis=(0, 2)))


def _expect(chance: Floats, amounts: Floats) -> Floats:
    return np.asarray((np.where(chance == 0, 0, amounts) * chance).sum(axis=(0, 2)))


def play(ladders: Ladders, accepted: Floats, cells: Billed) -> Play:
    """Climb until the verifier accepts. The last rung is kept whatever it says."""
    ran: Floats = np.ones(1)
    finished = np.ones(1, bool)
    if ladders.caps is not None:
        cost, calls = ladders.at_rungs(cells.cost), ladders.at_rungs(cells.calls)
        ran, finished = under_cap(cost, calls, ladders.caps)
    last = np.ones(ladders.rungs.shape, bool)
    last[..., :-1] = ladders.rungs[..., 1:] == NO_RUNG
    # The verifier is drawn once per cell, so a cell that it rejected is rejected again.
    goes_on = ladders.repeats | ~finished | (ladders.keep is not None)
    stops = np.where(last, 1, np.where(goes_on, 0, ladders.at_rungs(accepted)))
    tried, ends = np.empty(stops.shape), np.empty(stops.shape)
    climbing = ladders.chance
    for step in range(stops.shape[-1]):
        tried[..., step] = climbing = np.where(ladders.rungs[..., step] == NO_RUNG, 0, climbing)
        ends[..., step] = np.where(climbing == 0, 0, climbing * stops[..., step])
        climbing = climbing - ends[..., step]
    kept = ends
    if ladders.keep is not None:
        kept = tried * (np.arange(stops.shape[-1]) == ladders.keep[..., None])
    checks: Floats | float = 0.0
    if (ladders.cascades or ladders.checks_all) and cells.check_cost.any():
        checks = ladders.at_rungs(cells.check_cost) * (finished & (~last | ladders.checks_all))
    return Play(ladders, tried, ends, kept, ran, finished, checks)
