"""The one comparison: does a candidate match a reference for less?

Routing, the deployment audit and `until_decided` all ask it here. A PASS must survive the worst
reading of what isn't known, and a FAIL the best.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from routeaudit.results.verdict import WORST_FIRST, Comparison, Status
from routeaudit.stats import sequential
from routeaudit.stats.margin import NEXT_LOOK, Bound, Margin
from routeaudit.stats.noninferiority import ALPHA, holm_level
from routeaudit.stats.paired import MIN_TASKS, Paired

# A candidate whose p-value is above this is set aside before the correction for their number,
# which then has that much less to spend (Ellis, Pecanka and Goeman, 2020).
HOPELESS = 0.975


@dataclass(frozen=True)
class QualityTest:
    p_matches: float
    p_falls_short: float
    hopeless: bool
    blocked: Status | None
    """What it gets in place of a PASS, where the evidence allows none."""

    @classmethod
    def of(cls, paired: Paired, margin: Margin) -> "QualityTest":
        if not np.any(paired.quality.best):
            return cls(1, 1, True, "UNTESTED")
        if len(paired) < MIN_TASKS:
            return cls(1, 1, False, "UNDECIDED")
        worst, best = paired.leads(margin)
        return cls(
            p_matches=max(lead.p_above for lead in worst),
            p_falls_short=min(lead.p_below for lead in best),
            hopeless=any(lead.by_task > HOPELESS for lead in worst),
            blocked=None if paired.testable else "UNTESTED",
        )

    def status(self, level: float = ALPHA) -> Status:
        """Every candidate must fail for a FAIL, so that needs no correction."""
        if self.p_falls_short <= ALPHA:
            return "FAIL"
        return self.blocked or ("PASS" if self.p_matches <= level else "UNDECIDED")


def compare(candidates: Mapping[str, Paired], margin: Margin) -> dict[str, Comparison]:
    """The chance that any candidate passes wrongly is at most alpha, however many there are."""
    quality = {name: QualityTest.of(paired, margin) for name, paired in candidates.items()}
    saving = {name: _p_saves(paired) for name, paired in candidates.items()}
    rivals = [name for name, paired in candidates.items() if is_rival(paired)]
    hopeful = [name for name in rivals if not quality[name].hopeless]
    p_values = np.array([max(quality[name].p_matches, saving[name]) for name in hopeful])
    level = holm_level(p_values, _to_spend(len(rivals), margin))
    return {
        name: _comparison(
            paired,
            margin,
            quality[name].status(level),
            _saving_status(paired, saving[name], level),
            quality[name].p_matches,
            better=paired.lead(paired.quality.worst, Bound(1, 0)).p_above <= level / 2,
        )
        for name, paired in candidates.items()
    }


def compare_one(paired: Paired, margin: Margin) -> Comparison:
    return compare({"": paired}, margin)[""]


def compare_sequentially(paired: Paired, margin: Margin) -> Comparison:
    """For tasks in the order in which they came. The saving's test can't be read at every task:
    only where quality is settled, and each time that the tasks have doubled since.
    """
    quality, settled = sequential.decide(*paired.quality.worst, margin)
    times, rest = divmod(len(paired), settled)
    p_saves = 1 if rest or times.bit_count() > 1 else _p_saves(paired)
    saving = _saving_status(paired, p_saves, margin.alpha * (NEXT_LOOK if times > 1 else 1))
    return _comparison(
        paired, margin, quality if np.any(paired.quality.best) else "UNTESTED", saving
    )


def is_rival(paired: Paired) -> bool:
    """No other candidate can pass, so no other needs correcting for."""
    return paired.testable and paired.may_be_cheaper


def strictest_level(candidates: Iterable[Paired], margin: Margin) -> float:
    """The level at which one of these passes, whatever the others do."""
    rivals = [QualityTest.of(paired, margin) for paired in candidates if is_rival(paired)]
    return _to_spend(len(rivals), margin) / max(sum(not test.hopeless for test in rivals), 1)


def _to_spend(rivals: int, margin: Margin) -> float:
    return margin.alpha * (HOPELESS if rivals > 1 else 1)


def _p_saves(paired: Paired) -> float:
    """Doubled, since only a candidate that turned out cheaper is a rival."""
    shown = len(paired) >= MIN_TASKS and paired.is_cheaper_per_solved_task
    return 2 * paired.p_saves() if shown else 1


def _saving_status(paired: Paired, p_saves: float, level: float) -> Status:
    if p_saves <= level:
        return "PASS"
    if paired.may_be_cheaper:
        return "UNDECIDED" if paired.is_cheaper else "UNTESTED"
    shown = len(paired) >= MIN_TASKS and 2 * paired.p_saves_nothing() <= ALPHA
    return "FAIL" if shown else "UNDECIDED"


def _comparison(
    paired: Paired,
    margin: Margin,
    quality: Status,
    saving: Status,
    p_non_inferior: float | None = None,
    better: bool = False,
) -> Comparison:
    reference = np.mean([reading.reference.mean() for reading in paired.quality])
    return Comparison(
        status=min(quality, saving, key=WORST_FIRST.index),
        quality=quality,
        saving=saving,
        margin=margin.at(float(reference.clip(0, 1))),
        better=better and quality == "PASS",
        relative_cost=paired.relative_cost,
        cheaper=paired.is_cheaper,
        cheaper_per_solved_task=paired.is_cheaper_per_solved_task,
        p_non_inferior=p_non_inferior,
    )
