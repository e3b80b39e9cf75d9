"""How a cascade's pass rate falls as its verifier accepts more failing attempts."""

import numpy as np
from numpy.polynomial import Chebyshev

from routeaudit.results.routing import VerifierLimits
from routeaudit.routing.check import accepts
from routeaudit.routing.matrix import Matrix
from routeaudit.routing.player import Ladders, play
from routeaudit.routing.pool import Pool


def verifier_limits(
    ladders: Ladders, pool: Pool, false_reject: float, margin: float
) -> VerifierLimits:
    """The false-accept rates at which a cascade falls to the frontier, and out of the margin."""
    if not ladders.cascades or pool.frontier not in pool.scored or pool.matrix.has_scores:
        return VerifierLimits()
    curve = _pass_rate_curve(ladders.rows(pool.shared), pool.on_shared, false_reject)
    if curve is None:
        return VerifierLimits()
    level = pool.on_shared.passed[:, pool.frontier].mean()
    return VerifierLimits(
        break_even_false_accept=_falls_to(curve, level),
        margin_false_accept=_falls_to(curve, level - margin),
        by_false_accept=curve(np.linspace(0, 1, 101)).round(5).tolist(),
    )


def _pass_rate_curve(ladders: Ladders, matrix: Matrix, false_reject: float) -> Chebyshev | None:
    """Exact: the pass rate is a polynomial in the false-accept rate, of one degree per new rung."""
    degree = int(((ladders.rungs >= 0) & ~ladders.repeats).sum(axis=-1).max()) - 1

    def pass_rate(false_accept: float) -> float:
        played = play(ladders, accepts(matrix.passed, false_accept, false_reject), matrix)
        return float(played.passed(matrix.passed).mean())

    curve = Chebyshev.interpolate(np.vectorize(pass_rate, otypes=[float]), degree, domain=[0, 1])
    return curve if np.isfinite(curve.coef).all() else None


def _falls_to(curve: Chebyshev, level: float) -> float:
    """The first false-accept rate that brings it under the level: 0 if it starts so, 1 if none."""
    rates = np.linspace(0, 1, 10_001)
    below = curve(rates) < level - 1e-9
    return float(rates[max(int(below.argmax()) - 1, 0)]) if below.any() else 1.0
