"""When `until_decided` stops, and how much longer it is likely to take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.collect.until_decided.pairing import Pair
from routeaudit.results.verdict import Comparison
from routeaudit.stats.comparison import compare_sequentially
from routeaudit.stats.margin import Margin
from routeaudit.stats.paired import Paired, Sides
from routeaudit.stats.sequential import decide

UNDECIDED = "UNDECIDED"
FUTURES, HORIZON = 200, 2000
# A few tasks that happen to agree don't show that all will: half a win, tie and loss are added.
_RESULTS, _PRIOR = np.array([[1.0, 0], [1, 1], [0, 0], [0, 1]]), [0.5, 0.25, 0.25, 0.5]


@dataclass(frozen=True)
class SequentialResult:
    decided: bool
    """Whether buying is over."""
    pairs: list[Pair]
    """The tasks that the test has used."""
    next_look: int | None = None
    """Where quality is shown and the saving isn't: at how many tasks that is tested again."""


def compare_pairs(pairs: Sequence[Pair], margin: Margin) -> Comparison:
    passed, frontier_passed, cost, frontier_cost, _ = np.transpose(pairs)
    paired = Paired.complete(Sides(passed, frontier_passed), Sides(cost, frontier_cost))
    return compare_sequentially(paired, margin)


def passes(pairs: Sequence[Pair]) -> Floats:
    """As (task, side), the policy's first."""
    return np.reshape([(pair.passed, pair.frontier_passed) for pair in pairs], (-1, 2))


def until_decided(batches: Iterable[Sequence[Pair | None]], margin: Margin) -> SequentialResult:
    """Draws no batch after the deciding one, or after one with an unfinished task.

    Tasks that break or run out of budget tend to be the hard ones, so none is passed over.
    """
    pairs: list[Pair] = []
    for batch in batches:
        finished = [*filter(None, takewhile(bool, batch))]
        pairs += finished
        if (result := _so_far(pairs, margin)).decided or len(finished) < len(batch):
            return result
    return _so_far(pairs, margin)


def _so_far(pairs: list[Pair], margin: Margin) -> SequentialResult:
    quality, used = decide(passes(pairs)[:, 0], passes(pairs)[:, 1], margin)
    while quality == "PASS":
        test = compare_pairs(pairs[:used], margin)
        if test.status != UNDECIDED or not test.cheaper_per_solved_task:
            break
        if (used := 2 * used) > len(pairs):
            return SequentialResult(False, pairs, used)
    return SequentialResult(quality != UNDECIDED, pairs[:used])


def tasks_to_go(evidence: Sequence[Pair], tested: Sequence[Pair], margin: Margin) -> Floats:
    """The further tasks that each of many futures needs, or infinity past `HORIZON`.

    A future draws its truth from a Bayesian bootstrap of `evidence`, and goes on from `tested`.
    """
    rng, start = np.random.default_rng(0), passes(tested)
    seen, counts = np.unique(passes(evidence), return_counts=True, axis=0)
    results, needed = np.vstack([seen, _RESULTS]), []
    for chances in rng.dirichlet(np.append(counts, _PRIOR), FUTURES):
        future = np.vstack([start, rng.choice(results, HORIZON, p=chances)])
        status, used = decide(future[:, 0], future[:, 1], margin)
        needed.append(np.inf if status == UNDECIDED else used - len(start))
    return np.array(needed)
