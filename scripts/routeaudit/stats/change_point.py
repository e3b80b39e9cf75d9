"""The strongest step in a series of period means, tested by shuffling whole periods."""

import numpy as np

from routeaudit.arrays import Floats

SHUFFLES = 4999


def strongest_shift(means: Floats, variances: Floats, seed: int) -> tuple[int, float]:
    """The first period after the step, and a p-value that allows for having searched for it.

    `variances` are the means' own sampling variances. Periods also vary among themselves, so good
    and bad days are noise however many units they hold. Neighbours show by how much, step or not.
    """
    if np.ptp(means) <= 1e-9 * np.abs(means).max():
        return len(means) // 2, 1.0
    between = max((np.diff(means) ** 2).mean() / 2 - variances.mean(), 0)
    weights = 1 / (variances + between)
    residuals = (means - np.average(means, weights=weights)) * np.sqrt(weights)
    shuffled = np.random.default_rng(seed).permuted(np.tile(residuals, (SHUFFLES, 1)), axis=1)
    running = (np.vstack([residuals, shuffled]) * np.sqrt(weights)).cumsum(axis=1)
    share = weights.cumsum()[:-1] / weights.sum()
    steps = np.abs(running[:, :-1] - share * running[:, -1:]) / np.sqrt(share * (1 - share))
    strongest = steps.max(axis=1)
    return int(steps[0].argmax()) + 1, float((strongest >= strongest[0] * (1 - 1e-9)).mean())
