"""Errors with groups as the unit. A group is a cluster of which new ones will come."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from routeaudit.arrays import Bools, Floats, Ints
from routeaudit.stats.normal import TAILS
from routeaudit.words import count, percent

# Fewer groups than this can't show how groups differ.
MIN_GROUPS = 5


@dataclass(frozen=True)
class GroupError:
    """A standard error, whose ratios follow Student's t."""

    size: float
    degrees: int

    @property
    def half_width(self) -> float:
        return self.size * float(stdtrit(self.degrees, TAILS[1]))

    def p_above(self, lead: float) -> float:
        """One-sided, for an estimate that is `lead` above the null."""
        return float(stdtr(self.degrees, -lead / max(self.size, 1e-12)))


@dataclass(frozen=True)
class Groups:
    group: Ints
    """Of each unit, numbered from 0."""

    @classmethod
    def of(cls, labels: ArrayLike) -> "Groups":
        """A unit whose label is None is a group of its own."""
        numbers: dict[object, int] = {}
        named = (object() if label is None else label for label in np.asarray(labels).tolist())
        return cls(np.array([numbers.setdefault(label, len(numbers)) for label in named], int))

    def rows(self, units: Bools | Ints) -> "Groups":
        return Groups(np.unique(self.group[units], return_inverse=True)[1])

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.group)

    @property
    def usable(self) -> bool:
        """Whether they are enough to measure how groups differ, and not just the units again."""
        return MIN_GROUPS <= len(self.sizes) < len(self.group)

    def error(self, residuals: Floats, weights: Floats | None = None) -> GroupError | None:
        """Of a ratio of two sums. `residuals` are the top less the ratio times `weights`.

        The jackknife alone misses the effect of a group that holds most of the units, since the
        mean follows that group. A random-effects model learns its likely size from the others, but
        takes them to be alike. So this is the larger of the two.
        """
        weights = np.ones(len(residuals)) if weights is None else weights
        counted = (weights != 0) | (residuals != 0)
        sums, shares, sizes = (np.bincount(self.group, v) for v in (residuals, weights, counted))
        sums, shares, sizes = (values[sizes > 0] for values in (sums, shares, sizes))
        groups, units, total = len(sizes), sizes.sum(), shares.sum()
        if not MIN_GROUPS <= groups < units or np.count_nonzero(shares) < 2:
            return None
        jackknife = (groups - 1) / groups * ((sums / (total - shares)) ** 2).sum()
        squares, between = (residuals**2).sum(), (sums**2 / sizes).sum()
        excess = between / (groups - 1) - (squares - between) / (units - groups)
        effect = max(excess, 0) * (groups - 1) / (units - (sizes**2).sum() / units)
        modelled = (squares + effect * ((sizes**2).sum() - units)) / total**2
        return GroupError(float(np.sqrt(max(jackknife, modelled))), groups - 1)

    def scope(self, noun: str = "task") -> str | None:
        """What a reader must know of how far a finding on these groups carries."""
        groups, units = len(self.sizes), len(self.group)
        if groups == units:
            return None
        if groups < MIN_GROUPS:
            return (
                f"That holds for {'this group' if groups == 1 else f'these {groups} groups'} only."
            )
        shares = np.sort(self.sizes)[::-1].cumsum() / units
        few = int((shares <= 0.5).sum()) + 1
        if few > 3 or shares[few - 1] < 1.5 * few / groups:
            return None
        most = f"{'holds' if few == 1 else 'hold'} {percent(shares[few - 1], 0)} of the {noun}s"
        return f"Just {few} of the {count(groups, 'group')} {most}, so it rests mostly on those."
