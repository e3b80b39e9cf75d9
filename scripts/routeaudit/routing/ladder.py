"""A strategy is a ladder per task: the cells to try, in order. One function plays them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.config.policy import Verifier
from routeaudit.routing.matrix import Matrix

NO_RUNG = -1
PERFECT = Verifier()


@dataclass(frozen=True)
class Ladders:
    """Each task draws one of a few ladders. Most strategies have only one to draw."""

    rungs: Ints
    """Matrix columns, as (draw, task, step), with `NO_RUNG` after the last."""
    chance: Floats
    """As (draw, task)."""
    caps: Floats | None = None
    """For each rung, the cost at which its attempt is stopped and counts as failed."""

    @classmethod
    def per_task(cls, rungs: Ints) -> "Ladders":
        """From (task, step), closing any gaps between the rungs."""
        closed = np.take_along_axis(rungs, (rungs == NO_RUNG).argsort(axis=1, kind="stable"), 1)
        steps = max(int((closed != NO_RUNG).sum(axis=1).max(initial=0)), 1)
        return cls(closed[None, :, :steps], np.ones((1, len(rungs))))

    @classmethod
    def fixed(
        cls, tasks: int, ladders: Sequence[Sequence[int]], chances: ArrayLike = 1
    ) -> "Ladders":
        """The same draw for every task."""
        rungs = np.full((len(ladders), 1, max(map(len, ladders))), NO_RUNG)
        for row, ladder in zip(rungs, ladders, strict=True):
            row[0, : len(ladder)] = ladder
        chance = np.broadcast_to(np.reshape(chances, (-1, 1)), (len(ladders), tasks))
        return cls(np.broadcast_to(rungs, (len(ladders), tasks, rungs.shape[2])), chance)

    def rows(self, tasks: Bools | Ints) -> "Ladders":
        caps = None if self.caps is None else self.caps[:, tasks]
        return Ladders(self.rungs[:, tasks], self.chance[:, tasks], caps)

    @property
    def cascades(self) -> bool:
        return bool((self.rungs[..., 1:] != NO_RUNG).any())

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
    kept: Floats
    ran: Floats
    """The share of each attempt that ran before its cap."""

    def billed(self, amounts: Floats) -> Floats:
        """Per task, the expected sum of an amount per rung over the attempts made."""
        return _expect(self.tried, amounts)

    def final(self, amounts: Floats) -> Floats:
        """Per task, the expected amount at the attempt that is kept."""
        return _expect(self.kept, amounts)

    def passed(self, matrix: Matrix) -> Floats:
        return self.final(self.ladders.at_rungs(matrix.passed) * (self.ran == 1))

    def cost(self, matrix: Matrix) -> Floats:
        return self.billed(self.bills(matrix))

    def bills(self, matrix: Matrix) -> Floats:
        return self.ladders.at_rungs(matrix.cost) * self.ran

    @property
    def attempts(self) -> Floats:
        return np.asarray(self.tried.sum(axis=(0, 2)))


def _expect(chance: Floats, amounts: Floats) -> Floats:
    return np.asarray(np.where(chance == 0, 0, chance * amounts).sum(axis=(0, 2)))


def acceptance(matrix: Matrix, verifier: Verifier | None) -> Floats:
    """Each cell's chance of being accepted: the user's own check where it is on record."""
    if not has_measured_verifier(matrix):
        return accepts(matrix.passed, verifier or PERFECT)
    by_rates = accepts(matrix.passed, verifier) if verifier else np.nan
    return np.where(np.isnan(matrix.verified), by_rates, matrix.verified)


def accepts(passed: Floats, verifier: Verifier) -> Floats:
    return passed * (1 - verifier.false_reject) + (1 - passed) * verifier.false_accept


def has_measured_verifier(matrix: Matrix) -> bool:
    return not np.isnan(matrix.verified).all()


def play(ladders: Ladders, accepted: Floats, cost: Floats) -> Play:
    """Climb until the verifier accepts. The last rung is kept whatever it says."""
    ran = np.ones(1)
    if ladders.caps is not None:
        ran = np.fmin(ladders.caps / ladders.at_rungs(cost).clip(1e-100), 1)
    # The verifier is drawn once per cell, so a cell that it rejected is rejected again.
    stops = np.where(ladders.repeats | (ran < 1), 0, ladders.at_rungs(accepted))
    stops[..., -1] = 1
    stops[..., :-1][ladders.rungs[..., 1:] == NO_RUNG] = 1
    tried, kept = np.empty(stops.shape), np.empty(stops.shape)
    climbing = ladders.chance
    for step in range(stops.shape[-1]):
        tried[..., step] = climbing = np.where(ladders.rungs[..., step] == NO_RUNG, 0, climbing)
        kept[..., step] = np.where(climbing == 0, 0, climbing * stops[..., step])
        climbing = climbing - kept[..., step]
    return Play(ladders, tried, kept, ran)
