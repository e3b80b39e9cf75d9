"""The one comparison: does a candidate match a reference for less?

Routing, the deployment audit and `until_decided` all ask it here, of paired values per task.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.results.verdict import Comparison, Status
from routeaudit.stats import sequential
from routeaudit.stats.audit import effective_pairs
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.noninferiority import ALPHA, Pairs, holm

MIN_TASKS = 10
TRUSTED_COVERAGE = 0.9
SAVING_RESAMPLES = 2000


class Sides(NamedTuple):
    """A value per task, for each of the two."""

    candidate: Floats
    reference: Floats


@dataclass(frozen=True)
class Paired:
    worst: Sides
    """Quality, with all that wasn't seen taken against the candidate."""
    best: Sides
    cost: Sides
    """NaN is unknown."""
    coverage: float = 1
    """The share of the tasks on which both were seen."""
    samples: Sequence[Floats] = ()
    """Where values are weighted up from random samples: the chances of each sample's tasks."""

    @classmethod
    def with_gaps(cls, quality: Sides, cost: Sides, samples: Sequence[Floats] = ()) -> "Paired":
        """From quality in which NaN wasn't seen."""
        worst, best = (
            Sides(np.nan_to_num(quality[0], nan=gap), np.nan_to_num(quality[1], nan=1 - gap))
            for gap in (0, 1)
        )
        known = ~np.isnan(np.sum([*quality, *cost], axis=0))
        return cls(worst, best, cost, float(known.mean()), samples)

    @cached_property
    def worst_pairs(self) -> Pairs:
        return self._pairs(self.worst)

    @cached_property
    def best_pairs(self) -> Pairs:
        return self._pairs(self.best)

    def _pairs(self, quality: Sides) -> Pairs:
        differences = quality.candidate - quality.reference
        options = [effective_pairs(differences, chances) for chances in self.samples]
        return min(options, key=lambda option: option.n, default=Pairs.of(differences))

    @cached_property
    def known_costs(self) -> Sides:
        known = ~np.isnan(self.cost.candidate + self.cost.reference)
        return Sides(self.cost.candidate[known], self.cost.reference[known])

    @property
    def relative_cost(self) -> float | None:
        own, reference = (float(cost.sum()) for cost in self.known_costs)
        return own / reference if reference else None

    @property
    def cheaper(self) -> bool:
        """With no task to compare on, it may well be."""
        own, reference = self.known_costs
        return not len(own) or bool(own.sum() < (1 - 1e-9) * reference.sum())

    @property
    def testable(self) -> bool:
        return self.coverage >= TRUSTED_COVERAGE - 1e-9

    @property
    def may_pass(self) -> bool:
        """Only such candidates need correcting for."""
        return self.cheaper and self.testable


def compare(candidates: Mapping[str, Paired], margin: float) -> dict[str, Comparison]:
    """The chance that any candidate passes wrongly is at most `ALPHA`, however many there are."""
    rivals = [name for name, paired in candidates.items() if paired.may_pass]
    p_values = np.array([candidates[name].worst_pairs.p_above(-margin) for name in rivals])
    matches = dict(zip(rivals, holm(p_values), strict=True))
    alpha = ALPHA / max(len(rivals), 1)
    return {
        name: _comparison(
            paired,
            margin,
            quality_status(paired, margin, ALPHA if matches.get(name, True) else 0),
            paired.worst_pairs.p_above(-margin),
            paired.worst_pairs.lower_bound(alpha),
        )
        for name, paired in candidates.items()
    }


def compare_one(paired: Paired, margin: float) -> Comparison:
    return compare({"": paired}, margin)[""]


def compare_sequentially(paired: Paired, margin: float) -> Comparison:
    """For tasks in the order in which they came, when they stopped coming at the test's word."""
    quality, _ = sequential.decide(paired.worst.candidate - paired.worst.reference, margin)
    return _comparison(paired, margin, quality if np.any(paired.best) else "UNTESTED")


def quality_status(paired: Paired, margin: float, alpha: float = ALPHA) -> Status:
    """A PASS must survive the worst reading of what wasn't seen, and a FAIL the best."""
    if not np.any(paired.best):
        return "UNTESTED"
    if len(paired.best.candidate) < MIN_TASKS:
        return "UNDECIDED"
    if paired.best_pairs.p_below(-margin) <= ALPHA:
        return "FAIL"
    if not paired.testable:
        return "UNTESTED"
    return "PASS" if paired.worst_pairs.p_above(-margin) < alpha else "UNDECIDED"


def _saving_status(paired: Paired) -> Status:
    """By a studentised interval. Costs are skewed, so the least favourable task counts twice."""
    savings = paired.known_costs.reference - paired.known_costs.candidate
    if not len(savings):
        return "UNTESTED"
    if len(savings) < MIN_TASKS:
        return "UNDECIDED"
    bootstrap = _bootstrap(len(savings) + 1)
    if paired.cheaper:
        return "PASS" if bootstrap.mean(np.append(savings, savings.min())).above(0) else "UNDECIDED"
    return "FAIL" if bootstrap.mean(np.append(savings, savings.max())).below(1e-12) else "UNDECIDED"


@lru_cache(1)
def _bootstrap(tasks: int) -> Bootstrap:
    return Bootstrap(tasks, SAVING_RESAMPLES, seed=0)


def _comparison(
    paired: Paired,
    margin: float,
    quality: Status,
    p_non_inferior: float | None = None,
    lower_bound: float | None = None,
) -> Comparison:
    saving = _saving_status(paired)
    worst_first: list[Status] = ["FAIL", "UNTESTED", "UNDECIDED", "PASS"]
    return Comparison(
        status=min(quality, saving, key=worst_first.index),
        quality=quality,
        saving=saving,
        margin=margin,
        relative_cost=paired.relative_cost,
        cheaper=paired.cheaper,
        p_non_inferior=p_non_inferior,
        lower_bound=lower_bound,
    )
