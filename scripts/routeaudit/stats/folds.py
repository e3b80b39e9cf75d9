"""Folds for cross-fitting, as each unit's fold.

They are those of scikit-learn's `KFold` and `GroupKFold`, whose import takes over a second.
"""

import numpy as np

from routeaudit.arrays import Ints
from routeaudit.stats.groups import Groups

LARGEST_GROUP = 0.75


def random_folds(units: int, seed: int, folds: int = 5) -> Ints:
    return np.sort(np.arange(units) % folds)[np.random.default_rng(seed).permutation(units)]


def group_folds(groups: Groups, seed: int, folds: int = 10) -> tuple[Ints, bool]:
    """Each unit's fold, and whether whole groups are held out.

    With too few groups, or one that would leave little to learn from, the folds are random.
    """
    units, count = len(groups.group), len(groups.sizes)
    if not groups.usable or groups.sizes.max() > LARGEST_GROUP * units:
        return random_folds(units, seed, folds), False
    ties = np.random.default_rng(seed).permutation(count)
    fold, filled = np.empty(count, int), np.zeros(folds)
    # The largest group first, each into the fold that is the smallest so far.
    for group in np.lexsort([ties, groups.sizes])[::-1]:
        fold[group] = smallest = filled.argmin()
        filled[smallest] += groups.sizes[group]
    return fold[groups.group], True
