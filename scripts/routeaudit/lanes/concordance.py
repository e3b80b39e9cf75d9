"""Whether one model does as well on one provider as on another, on the tasks that both ran."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from routeaudit.results.estimate import Estimate
from routeaudit.stats.noninferiority import Differences, holm
from routeaudit.stats.normal import TAILS
from routeaudit.words import count, percent, points


@dataclass(frozen=True)
class Concordance:
    first: str
    second: str
    agreement: float
    difference: Estimate
    """The first's pass rate less the second's."""
    flagged: bool

    def __str__(self) -> str:
        finding = "The providers differ." if self.flagged else "No difference is shown."
        return (
            f"{self.first} and {self.second} agree on {percent(self.agreement)} of "
            f"{count(self.difference.n, 'task')}, and the first's pass rate less the second's "
            f"is {self.difference.show(points)} points. {finding}"
        )


def concordance(
    models: Mapping[str, object], passed: Mapping[str, Mapping[str, bool]]
) -> list[Concordance]:
    """`models` says what each name serves, and `passed` has each name's results by task.

    Holm's correction holds the chance of any false flag to 5%, however many pairs there are.
    """
    found = {}
    for first, second in combinations(models, 2):
        ours, theirs = passed[first], passed[second]
        if models[first] == models[second] and (shared := ours.keys() & theirs.keys()):
            found[first, second] = Differences.of(np.array([ours[t] - theirs[t] for t in shared]))
    flags = holm(np.array([2 * min(p.p_above(0), p.p_below(0)) for p in found.values()]))
    return [
        Concordance(*names, float(p.counts @ (p.values == 0)) / p.n, _difference(p), bool(flagged))
        for (names, p), flagged in zip(found.items(), flags, strict=True)
    ]


def _difference(pairs: Differences) -> Estimate:
    low, high = pairs.lower_bound(TAILS[0]), -pairs.flipped().lower_bound(TAILS[0])
    return Estimate.of(pairs.mean, low, high, int(pairs.n))
