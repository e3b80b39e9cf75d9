"""Folds for cross-fitting, as each unit's fold."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupKFold, KFold

from routeaudit.arrays import Ints

MIN_GROUPS = 5


def random_folds(units: int, seed: int, folds: int = 5) -> Ints:
    if units < 2:
        return np.zeros(units, int)
    shuffled = np.random.default_rng(seed).permutation(units)
    return _numbered(KFold(min(folds, units)), units)[shuffled]


def group_folds(groups: ArrayLike, seed: int, folds: int = 10) -> tuple[Ints, bool]:
    """Each unit's fold, and whether whole groups are held out. Too few groups give random folds."""
    distinct, group = np.unique(groups, return_inverse=True)
    if len(distinct) < MIN_GROUPS:
        return random_folds(len(group), seed, folds), False
    # GroupKFold evens out the folds only if it doesn't shuffle, so the groups are relabelled.
    labels = np.random.default_rng(seed).permutation(len(distinct))[group]
    return _numbered(GroupKFold(min(folds, len(distinct))), len(group), labels), True


def _numbered(splitter: KFold | GroupKFold, units: int, groups: Ints | None = None) -> Ints:
    fold = np.empty(units, int)
    for number, (_, held_out) in enumerate(splitter.split(fold, groups=groups)):
        fold[held_out] = number
    return fold
