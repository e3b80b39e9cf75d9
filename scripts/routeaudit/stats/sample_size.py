"""Which way an open verdict is heading, and how many more tasks would settle it."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, inf

from routeaudit.stats.margin import NEXT_LOOK, Margin
from routeaudit.stats.noninferiority import ALPHA, POWER
from routeaudit.stats.normal import NORMAL, Z95
from routeaudit.stats.paired import MIN_TASKS, Paired

TOO_MANY = 10**6


@dataclass(frozen=True)
class Outlook:
    """If today's rates hold."""

    strategy: str
    passing: bool
    tasks: float
    """To add. Infinite where it sits on the margin, or its gaps reach across that."""


def outlook(still_open: Mapping[str, Paired], margin: Margin, level: float) -> Outlook:
    """Of the candidate that decides it: the first to pass, or else the last to fail."""
    each = [_of_one(name, paired, margin, level) for name, paired in still_open.items()]
    hopeful = [one for one in each if one.passing]
    return min(hopeful, key=lambda one: one.tasks, default=max(each, key=lambda one: one.tasks))


def _of_one(name: str, paired: Paired, margin: Margin, level: float) -> Outlook:
    worst, best = (
        min(leads, key=lambda lead: lead.size / lead.error) for leads in paired.leads(margin)
    )
    if worst.size <= 0 <= best.size:  # More tasks would come with as many gaps.
        return Outlook(name, worst.size + best.size > 0, inf)
    size, error = (worst.size, worst.error) if worst.size > 0 else (best.size, best.error)
    needed = NORMAL.inv_cdf(1 - (NEXT_LOOK * level if size > 0 else ALPHA)) + NORMAL.inv_cdf(POWER)
    tasks = len(paired) * (needed * error / size) ** 2 + 1 / abs(size) if abs(size) > 1e-9 else inf
    return Outlook(
        name, size > 0, max(ceil(tasks) - len(paired), MIN_TASKS) if tasks < TOO_MANY else inf
    )


def tasks_to_show(size: float, reach: float, tasks: int, margin: Margin) -> float:
    """How many more it takes to show an amount above 0. `reach` is its 95% interval's, down."""
    needed = NORMAL.inv_cdf(1 - NEXT_LOOK * margin.alpha) + NORMAL.inv_cdf(POWER)
    total = tasks * (needed * reach / Z95 / size) ** 2
    return max(ceil(total) - tasks, MIN_TASKS) if total < TOO_MANY else inf
