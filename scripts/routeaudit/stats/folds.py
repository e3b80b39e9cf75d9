"""Folds for cross-fitting, as each unit's fold."""

import numpy as np
from sklearn.model_selection import GroupKFold, KFold

from routeaudit.arrays import Ints
from routeaudit.stats.groups import Groups

LARGEST_GROUP = 0.75


def random_folds(units: int, seed: int, folds: int = 5) -> Ints:
    if units < 2:
        return np.zeros(units, int)
    shuffled = np.random.default_rng(seed).permutation(units)
    return _numbered(KFold(min(folds, units)), units)[shuffled]


def group_folds(groups: Groups, seed: int, folds: int = 10) -> tuple[Ints, bool]:
    """Each unit's fold, and whether whole groups are held out.

    With too few groups, or one that would leave little to learn from, the folds are random.
    """
    units, count = len(groups.group), len(groups.sizes)
    if not groups.usable or groups.sizes.max() > LARGEST_GROUP * units:
        return random_folds(units, seed, folds), False
    # GroupKFold evens out the folds only if it doesn't shuffle, so the groups are relabelled.
    labels = np.random.default_rng(seed).permutation(count)[groups.group]
    return _numbered(GroupKFold(min(folds, count)), units, labels), True


def _numbered(splitter: KFold | GroupKFold, units: int, groups: Ints | None = None) -> Ints:
    fold = np.empty(units, int)
    for number, (_, held_out) in enumerate(splitter.split(fold, groups=groups)):
        fold[held_out] = number
    return fold
