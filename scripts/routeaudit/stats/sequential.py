"""An anytime-valid paired test by betting: it may be read after every task, and stopped at will."""

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.results.verdict import Status
from routeaudit.stats.margin import ALPHA, Margin
from routeaudit.stats.paired import MIN_TASKS

# Shares of the largest stake that can't go bankrupt. A mixture needs no tuning, and its final
# wealth doesn't depend on the order of the tasks.
_STAKES = np.linspace(0.05, 0.95, 19)
# Middling stakes suit the close cases, which are the dear ones to decide.
_PRIOR = (_STAKES * (1 - _STAKES)) ** 2
_NEVER = np.iinfo(int).max


def decide(candidate: Floats, reference: Floats, margin: Margin) -> tuple[Status, int]:
    """PASS once every bound is shown to hold, or FAIL once one is shown not to, and at which task.

    By Ville's inequality, each bound is wrongly decided with a chance of at most alpha, ever.
    """
    # Most large studies decide early, so the rest of them is read only if need be.
    for read in (300, 1000, 10_000, len(candidate)):
        passes, fails = MIN_TASKS if len(candidate) >= MIN_TASKS else _NEVER, _NEVER
        for ratio, offset in margin.bounds:
            leads = candidate[:read] - ratio * reference[:read] - offset
            passes = max(passes, _tasks_to_show(leads, ratio + offset, margin.alpha))
            fails = min(fails, _tasks_to_show(-leads, 1 - offset, ALPHA))
        if min(passes, fails) < _NEVER:
            return ("PASS", passes) if passes < fails else ("FAIL", fails)
        if read >= len(candidate):
            break
    return "UNDECIDED", len(candidate)


def _tasks_to_show(leads: Floats, largest_loss: float, alpha: float) -> int:
    """After how many tasks their mean is shown to be above zero."""
    growth = np.log1p(np.multiply.outer(_STAKES / largest_loss, leads)).cumsum(axis=1)
    wealth = _PRIOR / _PRIOR.sum() @ np.exp(growth.clip(max=700))
    shown = np.flatnonzero(wealth >= 1 / alpha)
    return int(shown[0]) + 1 if len(shown) else _NEVER
