"""A candidate beside a reference, task by task, and the evidence on its quality and its cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import hypot, sqrt
from typing import NamedTuple

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.results.estimate import EXACT, Reach
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.groups import MIN_GROUPS, GroupError, Groups
from routeaudit.stats.margin import Bound, Margin
from routeaudit.stats.noninferiority import Differences, effective_size
from routeaudit.stats.normal import Z95

MIN_TASKS = 10
TRUSTED_COVERAGE = 0.9
SAVING_RESAMPLES = 4000


class Sides(NamedTuple):
    """A value per task, for each of the two."""

    candidate: Floats
    reference: Floats


class Readings(NamedTuple):
    """With all that isn't known taken against the candidate, and in its favour."""

    worst: Sides
    best: Sides

    @classmethod
    def of_quality(cls, seen: Sides) -> "Readings":
        """NaN wasn't seen."""
        if not np.isnan(seen).any():
            return cls(seen, seen)
        own, other = seen
        worst = Sides(np.nan_to_num(own, nan=0), np.nan_to_num(other, nan=1))
        return cls(worst, Sides(np.nan_to_num(own, nan=1), np.nan_to_num(other, nan=0)))


@dataclass(frozen=True)
class Lead:
    """How far quality lies above one bound, with tasks as the unit and with groups."""

    differences: Differences
    offset: float
    by_group: GroupError | None
    testable: bool
    """False where the tasks have groups, but a sample touches too few of them."""
    rate_errors: Reach

    @property
    def size(self) -> float:
        return self.differences.mean - self.offset

    @property
    def by_task(self) -> float:
        """`p_above`, with tasks as the only unit."""
        return self.differences.p_above(self.offset, self.rate_errors.down / Z95)

    @cached_property
    def p_above(self) -> float:
        return self._weaker(self.differences, self.offset, self.rate_errors.down / Z95)

    @cached_property
    def p_below(self) -> float:
        return self._weaker(self.differences.flipped(), -self.offset, self.rate_errors.up / Z95)

    def _weaker(self, differences: Differences, null: float, extra: float) -> float:
        by_group = 0.0
        if self.by_group:
            error = GroupError(hypot(self.by_group.size, extra), self.by_group.degrees)
            by_group = error.p_above(differences.mean - null)
        return max(differences.p_above(null, extra), by_group) if self.testable else 1.0

    @property
    def error(self) -> float:
        """Of the part that more tasks would shrink."""
        by_task = self.differences.spread(self.offset) / sqrt(self.differences.n)
        return max(by_task, self.by_group.size if self.by_group else 0)


@dataclass(frozen=True)
class Paired:
    quality: Readings
    cost: Readings
    """A cost with no plausible limit is infinite."""
    relative_cost: float | None
    """As recorded, on the tasks where both costs are known."""
    coverage: float = 1
    """The share of the tasks on which both were seen."""
    samples: Sequence[Floats] = ()
    """Where values are weighted up from random samples: each task's chance, or NaN if undrawn."""
    groups: Groups | None = None
    rate_errors: Reach = EXACT
    """How far the candidate's quality could be off, where its check's rates are estimates."""

    @classmethod
    def complete(cls, quality: Sides, cost: Sides, groups: Groups | None = None) -> "Paired":
        readings = Readings(quality, quality), Readings(cost, cost)
        return cls(*readings, ratio_of_totals(cost), groups=groups)

    def __len__(self) -> int:
        return len(self.quality.worst.candidate)

    @property
    def testable(self) -> bool:
        return self.coverage >= TRUSTED_COVERAGE - 1e-9

    @property
    def may_be_cheaper(self) -> bool:
        return _is_less(self.cost.best)

    @property
    def is_cheaper(self) -> bool:
        """On these tasks, on the worst reading."""
        return _is_less(self.cost.worst)

    @property
    def is_cheaper_per_solved_task(self) -> bool:
        (cost, other_cost), (solved, other_solved) = self.cost.worst, self.quality.worst
        if not (self.is_cheaper and solved.sum() > 0):
            return False
        return bool(cost.sum() * other_solved.sum() < other_cost.sum() * solved.sum())

    def leads(self, margin: Margin) -> tuple[list[Lead], list[Lead]]:
        """Over each bound: on the worst reading, and on the best."""
        worst = [self.lead(self.quality.worst, bound) for bound in margin.bounds]
        if self.quality.best is self.quality.worst:
            return worst, worst
        return worst, [self.lead(self.quality.best, bound) for bound in margin.bounds]

    def lead(self, quality: Sides, bound: Bound) -> Lead:
        values = quality.candidate - bound.ratio * quality.reference
        if self.samples:
            tie = (1 - bound.ratio) * float(np.clip(quality.reference.mean(), 0, 1))
            n = min(map(effective_size, self.samples))
            differences = Differences.weighted(values, -bound.ratio, tie, n)
        else:
            differences = Differences.of(values, -bound.ratio)
        return Lead(
            differences, bound.offset, self._by_group(values), self._degrees != 0, self.rate_errors
        )

    def p_saves(self) -> float:
        return self._p_positive(self.cost.worst.reference - self.cost.worst.candidate)

    def p_saves_nothing(self) -> float:
        return self._p_positive(self.cost.best.candidate - self.cost.best.reference + 1e-12)

    def _p_positive(self, amounts: Floats) -> float:
        """Costs are skewed, so the least favourable task counts twice."""
        if not (np.isfinite(amounts).all() and amounts.mean() > 0 and self._degrees != 0):
            return 1
        by_task = _bootstrap(len(amounts) + 1).p_positive(np.append(amounts, amounts.min()))
        by_group = self._by_group(amounts)
        return max(by_task, by_group.p_above(float(amounts.mean())) if by_group else 0)

    def _by_group(self, values: Floats) -> GroupError | None:
        if not (self.groups and self._degrees):
            return None
        error = self.groups.error(values - values.mean())
        return error and GroupError(error.size, self._degrees)

    @cached_property
    def _degrees(self) -> int | None:
        """Of the groups that every sample touches. 0 where too few, and None without groups."""
        if not (self.groups and self.groups.usable):
            return None
        touched = [self.groups, *(self.groups.rows(~np.isnan(drawn)) for drawn in self.samples)]
        fewest = min(len(groups.sizes) for groups in touched)
        return fewest - 1 if fewest >= MIN_GROUPS else 0


def ratio_of_totals(cost: Sides) -> float | None:
    known = ~np.isnan(cost.candidate + cost.reference)
    own, reference = (float(side[known].sum()) for side in cost)
    return own / reference if reference else None


def _is_less(cost: Sides) -> bool:
    return bool(cost.candidate.sum() < (1 - 1e-9) * cost.reference.sum())


@lru_cache(1)
def _bootstrap(tasks: int) -> Bootstrap:
    return Bootstrap(tasks, SAVING_RESAMPLES, seed=0)
