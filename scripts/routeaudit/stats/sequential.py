"""An anytime-valid paired test by betting: it may be read after every task, and stopped at will."""

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.results.verdict import Status
from routeaudit.stats.noninferiority import ALPHA

# Shares of the largest stake that can't go bankrupt. A mixture needs no tuning, and its final
# wealth doesn't depend on the order of the tasks.
_STAKES = np.linspace(0.05, 0.95, 19)
# Middling stakes suit the close cases, which are the dear ones to decide.
_PRIOR = (_STAKES * (1 - _STAKES)) ** 2


def log_wealth(differences: Floats, null: float) -> Floats:
    """Evidence after each task that the mean of `differences`, each in -1..1, is above `null`."""
    growth = np.log1p(np.multiply.outer(_STAKES / (1 + null), differences - null))
    start = np.log(_PRIOR / _PRIOR.sum())[:, None]
    return np.asarray(np.logaddexp.reduce(start + growth.cumsum(axis=1), axis=0))


def decide(differences: Floats, margin: float, alpha: float = ALPHA) -> tuple[Status, int]:
    """`PASS` (non-inferior), `FAIL` (inferior) or `UNDECIDED`, and after how many tasks.

    By Ville's inequality, each wrong answer has a chance of at most `alpha`, ever.
    """
    # Most large studies decide early, so the rest of them is read only if need be.
    for read in (differences[:1000], differences[:10_000], differences):
        passes = log_wealth(read, -margin) >= -np.log(alpha)
        fails = log_wealth(-read, margin) >= -np.log(alpha)
        if (passes | fails).any():
            first = int((passes | fails).argmax())
            return "PASS" if passes[first] else "FAIL", first + 1
        if len(read) == len(differences):
            break
    return "UNDECIDED", len(differences)
