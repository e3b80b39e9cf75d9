"""Each detector's status: whether it beats the best that any detector does on shuffled grades."""

from dataclasses import dataclass

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.escalation.cross_validation import CrossValidation
from routeaudit.escalation.detectors import Scorer
from routeaudit.escalation.null import ALPHA, PermutationNull, noise, planted
from routeaudit.escalation.runs import Runs
from routeaudit.results.escalation import Control, Controls, NullTest, Status
from routeaudit.stats.ranking import auroc
from routeaudit.stats.shuffles import max_null

# Of tasks with a failing run, and of tasks with a passing one.
MIN_TASKS = 10


@dataclass(frozen=True)
class Decision:
    status: Status
    reason: str | None = None
    null: NullTest | None = None


def too_few(runs: Runs) -> Decision:
    failing, passing = runs.tasks_by_grade
    return Decision(
        "INSUFFICIENT_DATA",
        f"it takes {MIN_TASKS} tasks with a failing run and {MIN_TASKS} with a passing one, "
        f"and there are {failing:,} and {passing:,}",
    )


def decide(
    validations: list[CrossValidation], runs: Runs, permutations: int, seed: int
) -> tuple[dict[str, Decision], Controls]:
    """The decisions go by the detector's name."""
    decisions = {one.detector.name: too_few(one.runs) for one in validations}
    tested = [one for one in validations if min(one.runs.tasks_by_grade) >= MIN_TASKS]
    if not tested:
        return decisions, {}
    nulls = (
        PermutationNull.of(v.runs, not v.detector.baseline, permutations, seed) for v in tested
    )
    family = np.array([null.excess(one.scorer) for null, one in zip(nulls, tested, strict=True)])
    controls = _controls(family, runs, permutations, seed)
    for one, excess, p_value, bar in zip(tested, family, *max_null(family, ALPHA), strict=True):
        chance = float(auroc(one.scores, one.runs.failed) - excess[0])
        test = NullTest(
            p_value=float(p_value), auroc_by_chance=chance, auroc_to_beat=chance + float(bar)
        )
        if p_value <= ALPHA:
            decision = Decision("OK" if one.detector.deployable else "OK_OFFLINE_ONLY", null=test)
        elif controls["planted"].beats_null:
            decision = Decision("NO_SKILL", null=test)
        else:
            reason = "on these runs even a strong planted signal goes unseen"
            decision = Decision("INSUFFICIENT_DATA", reason, test)
        decisions[one.detector.name] = decision
    return decisions, controls


def _controls(family: Floats, runs: Runs, permutations: int, seed: int) -> Controls:
    """Each control is judged as one more detector would be."""
    null = PermutationNull.of(runs, True, permutations, seed)

    def control(scorer: Scorer) -> Control:
        p_value = float(max_null(np.vstack([family, null.excess(scorer)]), ALPHA)[0][-1])
        return Control(auroc=null.auroc(scorer), p_value=p_value, beats_null=p_value <= ALPHA)

    return {"noise": control(noise(runs, seed)), "planted": control(planted(runs, seed))}
