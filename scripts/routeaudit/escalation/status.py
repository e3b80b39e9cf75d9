"""Each detector's status: whether it beats the best that any detector does on shuffled grades."""

from dataclasses import dataclass

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.escalation.cross_validation import CrossValidation
from routeaudit.escalation.detectors import Scorer
from routeaudit.escalation.null import ALPHA, PermutationNull, noise, planted
from routeaudit.escalation.runs import Runs
from routeaudit.results.escalation import Control, Controls, NullTest, Status
from routeaudit.stats.groups import GroupError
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
    family = [_Trial.of(one.scorer, null) for one, null in zip(tested, nulls, strict=True)]
    controls = _controls(family, runs, permutations, seed)
    for one, test in zip(tested, _tests(family), strict=True):
        if test.p_value <= ALPHA:
            decision = Decision("OK" if one.detector.deployable else "OK_OFFLINE_ONLY", null=test)
        elif controls["planted"].beats_null:
            decision = Decision("NO_SKILL", null=test)
        else:
            reason = "on these runs even a strong planted signal goes unseen"
            decision = Decision("INSUFFICIENT_DATA", reason, test)
        decisions[one.detector.name] = decision
    return decisions, controls


@dataclass(frozen=True)
class _Trial:
    """One scorer under its null."""

    auroc: float
    excess: Floats
    """On the real grades, then on each shuffle."""
    group_error: GroupError | None

    @classmethod
    def of(cls, scorer: Scorer, null: PermutationNull) -> "_Trial":
        return cls(null.auroc(scorer), null.excess(scorer), null.group_error(scorer))


def _tests(family: list[_Trial]) -> list[NullTest]:
    """An excess must beat the shuffles, and its interval over groups must lie above zero."""
    tests, excesses = [], np.array([trial.excess for trial in family])
    for trial, p_value, bar in zip(family, *max_null(excesses, ALPHA), strict=True):
        excess = float(trial.excess[0])
        if error := trial.group_error:
            p_value = max(p_value, min(2 * error.p_above(excess), 1))
            bar = max(bar, error.half_width)
        chance = trial.auroc - excess
        tests.append(
            NullTest(
                p_value=float(p_value), auroc_by_chance=chance, auroc_to_beat=chance + float(bar)
            )
        )
    return tests


def _controls(family: list[_Trial], runs: Runs, permutations: int, seed: int) -> Controls:
    """Each control is judged as one more detector would be."""
    null = PermutationNull.of(runs, True, permutations, seed)

    def control(scorer: Scorer) -> Control:
        trial = _Trial.of(scorer, null)
        p_value = _tests([*family, trial])[-1].p_value
        return Control(auroc=trial.auroc, p_value=p_value, beats_null=p_value <= ALPHA)

    return {"noise": control(noise(runs, seed)), "planted": control(planted(runs, seed))}
