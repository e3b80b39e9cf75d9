"""Each detector's status: whether it beats the best that any detector does on shuffled grades."""

from dataclasses import dataclass

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.escalation.cross_validation import CrossValidation
from routeaudit.escalation.null import ALPHA, PermutationNull, noise, planted
from routeaudit.escalation.runs import Runs
from routeaudit.files import Json
from routeaudit.stats.ranking import auroc
from routeaudit.stats.shuffles import max_null

# Of tasks with a failing run, and of tasks with a passing one.
MIN_TASKS = 10


@dataclass(frozen=True)
class Verdicts:
    by_detector: dict[str, Json]
    controls: dict[str, Json]


def insufficient(reason: str) -> Json:
    return {"status": "INSUFFICIENT_DATA", "reason": reason}


def too_few(runs: Runs) -> Json:
    failing, passing = runs.tasks_by_grade
    return insufficient(
        f"it takes {MIN_TASKS} tasks with a failing run and {MIN_TASKS} with a passing one, "
        f"and there are {failing:,} and {passing:,}"
    )


def decide(
    validations: list[CrossValidation], runs: Runs, permutations: int, seed: int
) -> Verdicts:
    verdicts = {validation.detector.name: too_few(validation.runs) for validation in validations}
    tested = [
        validation for validation in validations if min(validation.runs.tasks_by_grade) >= MIN_TASKS
    ]
    if not tested:
        return Verdicts(verdicts, {})
    family = np.array(
        [
            PermutationNull.of(t.runs, not t.detector.baseline, permutations, seed).excess(t.scorer)
            for t in tested
        ]
    )
    controls = _controls(family, runs, permutations, seed)
    for validation, excess, p_value, bar in zip(
        tested, family, *max_null(family, ALPHA), strict=True
    ):
        chance = float(auroc(validation.scores, validation.runs.failed)) - excess[0]
        if p_value <= ALPHA:
            verdict = {"status": "OK" if validation.detector.deployable else "OK_OFFLINE_ONLY"}
        elif controls["planted"]["beats_null"]:
            verdict = {"status": "NO_SKILL"}
        else:
            verdict = insufficient("on these runs even a strong planted signal goes unseen")
        null = {"p_value": p_value, "auroc_by_chance": chance, "auroc_to_beat": chance + bar}
        verdicts[validation.detector.name] = verdict | {"null": null}
    return Verdicts(verdicts, controls)


def _controls(family: Floats, runs: Runs, permutations: int, seed: int) -> dict[str, Json]:
    """Each control is judged as one more detector would be."""
    shuffled, results = PermutationNull.of(runs, True, permutations, seed), {}
    for name, scorer in {"noise": noise(runs, seed), "planted": planted(runs, seed)}.items():
        p_value = float(max_null(np.vstack([family, shuffled.excess(scorer)]), ALPHA)[0][-1])
        results[name] = {
            "auroc": shuffled.auroc(scorer),
            "p_value": p_value,
            "beats_null": p_value <= ALPHA,
        }
    return results
