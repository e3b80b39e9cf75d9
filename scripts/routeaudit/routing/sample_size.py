"""How many more tasks an open verdict is likely to need."""

from collections.abc import Mapping

import numpy as np

from routeaudit.stats.comparison import Paired
from routeaudit.stats.noninferiority import ALPHA, Pairs

TOO_MANY = 10**6


def tasks_to_decide(
    still_open: Mapping[str, Paired], margin: float, tested: int
) -> tuple[str, int | None]:
    """The candidate that decides it, as the first pass or the last failure, at today's rates."""
    needs, hopeful = {}, []
    for name, paired in still_open.items():
        worst, best, tasks = paired.worst_pairs, paired.best_pairs, len(paired.best.candidate)
        pairs = Pairs((worst.wins + best.wins) / 2, (worst.losses + best.losses) / 2, worst.n)
        if passing := pairs.difference > -margin:
            hopeful.append(name)
        needed = pairs.tasks_to_decide(-margin, ALPHA / tested if passing else ALPHA)
        needs[name] = needed / pairs.n * tasks - tasks if needed else np.inf
    closest = min(hopeful, key=needs.__getitem__, default=max(needs, key=needs.__getitem__))
    return closest, max(round(needs[closest]), 1) if needs[closest] < TOO_MANY else None
