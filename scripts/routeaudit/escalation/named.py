"""The columns that a study names as detectors, and the signs of hindsight in one."""

import polars as pl

from routeaudit.config.escalation import Alarming, Escalation
from routeaudit.errors import InputError
from routeaudit.escalation.detectors import DETECTORS, Detector, Requirement, fixed
from routeaudit.escalation.runs import UNSCORED, Runs
from routeaudit.escalation.status import MIN_TASKS
from routeaudit.stats.ranking import auroc
from routeaudit.tables.steps import DETECTOR

# An AUROC that nothing honest reaches after one step.
TOO_GOOD_AT_FIRST = 0.95


def detectors(settings: Escalation) -> list[Detector]:
    for name in (one.name for one in DETECTORS if one.name in settings.detectors):
        problem = f"'{name}' is the name of a built-in detector"
        raise InputError("escalation.detectors", problem, "Rename your column.")
    return [_detector(name, alarming) for name, alarming in settings.detectors.items()]


def _detector(name: str, alarming: Alarming) -> Detector:
    column = pl.col(DETECTOR + name)
    score = (column if alarming == "high" else -column).fill_null(UNSCORED)
    needs = Requirement(column, f"a number for {name} before its last step")
    return Detector(name, fixed(lambda _: score), needs)


def leak(name: str, runs: Runs) -> str | None:
    """Why the column seems to know how runs end. The null can't see this: a copy beats it."""
    if min(runs.tasks_by_grade) < MIN_TASKS:
        return None
    values = pl.col(DETECTOR + name).drop_nulls()
    of_runs = runs.steps.group_by("index", maintain_order=True).agg(
        first=values.first(), last=values.last(), given=values.len(), distinct=values.n_unique()
    )

    def separation(end: str) -> float:
        return 0.5 + abs(float(auroc(of_runs[end].to_numpy(), runs.failed)) - 0.5)

    remedy = "Give each step only what was known by then"
    if separation("last") > 1 - 1e-9:
        return f"its last value in a run always tells the grade, as a copy of it would. {remedy}"
    if (first := separation("first")) >= TOO_GOOD_AT_FIRST:
        return (
            f"its first value in a run all but tells the grade (AUROC {first:.2f}), as a copy of "
            f"it would. {remedy}"
        )
    if (of_runs["distinct"] == 1).all() and (of_runs["given"] > 1).any():
        return (
            "it never changes within a run, as if it were about the finished run. If it was known "
            "from the start, give it on the first step only"
        )
    return None
