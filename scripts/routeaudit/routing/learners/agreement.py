"""`agreement_cascade`: every order of a few models, stopped when two or three answers agree."""

from itertools import combinations, permutations

import numpy as np

from routeaudit.policy import Policy
from routeaudit.policy.agreement import AgreementCascade, AgreementLadder
from routeaudit.policy.signals import ANSWER
from routeaudit.routing.evidence import Training
from routeaudit.routing.features import NotGiven
from routeaudit.routing.hull import hull, mix_at
from routeaudit.routing.learners.shortlist import Shortlist
from routeaudit.routing.learners.tuning import POINTS, POSITIONS, Family, sample_of

LONGEST = 5


def fit_agreement(training: Training) -> list[Family]:
    if not training.evidence.pool.matrix.has_answers:
        raise NotGiven("needs an `answer` column")
    shortlist = Shortlist.of(sample_of(training))
    values = _values(shortlist, 2) | _values(shortlist, 3)
    ladders, (quality, cost) = [*values], np.transpose([*values.values()])
    corners = hull(cost, quality)
    least, most = cost[corners][[0, -1]].clip(1e-3)
    budgets = np.geomspace(least, most, POINTS)

    def at(position: float) -> Policy:
        shares = mix_at(float(np.interp(position, POSITIONS, budgets)), cost[corners]).round(2)
        mix = [
            AgreementLadder(
                share=round(share / shares.sum(), 12),
                agree=ladders[corner][0],
                steps=[shortlist.steps[model] for model in ladders[corner][1]],
            )
            for corner, share in zip(corners, shares, strict=True)
            if share
        ]
        return Policy(router=AgreementCascade(ladders=mix))

    return [at]


def _values(
    shortlist: Shortlist, agree: int
) -> dict[tuple[int, tuple[int, ...]], tuple[float, float]]:
    """Each ladder's quality and cost. Whether a task is open depends only on the set tried."""
    answers, models = shortlist.signals[:, ANSWER], range(len(shortlist.steps))
    equal = answers[:, None] == answers
    sets = [tried for size in range(LONGEST + 1) for tried in combinations(models, size)]
    still_open = np.array([(equal[np.ix_(s, s)].sum(axis=1) < agree).all(axis=0) for s in sets])
    quality, cost = (
        dict(zip(map(frozenset, sets), (still_open @ v.T / v.shape[1]).tolist(), strict=True))
        for v in (shortlist.quality, shortlist.cost)
    )
    values = {}
    for size in (1, *range(agree + 1, LONGEST + 1)):
        for ladder in permutations(models, size):
            gained = spent = 0.0
            for place, model in enumerate(ladder):
                before, after = frozenset(ladder[:place]), frozenset(ladder[: place + 1])
                going_on = quality[after][model] if place + 1 < size else 0
                gained += quality[before][model] - going_on
                spent += cost[before][model]
            values[agree, ladder] = gained, spent
    return values
