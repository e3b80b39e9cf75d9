"""What an attempt may be taken to have cost."""

import numpy as np

from routeaudit.arrays import Bools, Floats

PLAUSIBLE = (0.05, 0.95)
"""An unknown cost lies between these quantiles of its model's known ones."""


def under_cap(cost: Floats, calls: Floats, cap: Floats) -> tuple[Floats, Bools]:
    """The share of an attempt that is paid for under a spend cap, and whether it finishes.

    A cap can't stop a call that has begun, and the calls are taken to cost alike. Where their
    number isn't known, an attempt over the cap is paid in full, and still fails.
    """
    over = cost > cap
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.ceil(calls * cap / cost - 1e-9) / calls
    return np.where(over, np.fmin(share, 1), 1), np.asarray(~over | (share >= 1))
