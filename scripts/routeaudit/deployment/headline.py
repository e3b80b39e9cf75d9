"""The audit's findings in plain sentences."""

import polars as pl

from routeaudit.results.deployment import Measure, Shift
from routeaudit.results.estimate import Estimate
from routeaudit.words import capitalised, count, dollars, listing, percent


def traffic_sentence(
    attempts: pl.DataFrame, tasks: int, live: dict[Measure, Estimate], verified: float
) -> str:
    costs, rate = attempts["cost"], live["pass_rate"].value
    spent = "of unknown cost"
    if costs.count():
        verb = "were billed" if attempts["other_cost"].count() else "cost"
        spent = f"that {verb} {'at least ' * costs.has_nulls()}{dollars(float(costs.sum()))}"
    passed = "no outcome is verified" if rate is None else f"{percent(rate)} passed"
    if rate and not attempts["passed"].is_in([0.0, 1.0]).all():
        passed = f"the mean score is {percent(rate)}"
    if 0 < verified < 1:
        passed = f"of the {percent(verified)} that are verified, {passed}"
    escalated = percent(live["escalation_rate"].point)
    return f"The log has {count(tasks, 'task')} {spent}: {escalated} escalated, and {passed}."


def drift_sentence(shifts: list[Shift]) -> str:
    if not shifts:
        return "The log has too few periods to test for drift."
    if not (found := [shift for shift in shifts if shift.drifted]):
        return "No lasting shift stands out from the variation between periods."
    return capitalised(f"{listing(map(_shift, found), most=4)}.")


def _shift(shift: Shift) -> str:
    name = {
        "pass_rate": "the pass rate",
        "cost_per_task": "cost per task",
        "escalation_rate": "escalation",
        "opening_share": f"the share opened on {shift.model}",
    }[shift.measure]
    show = dollars if shift.measure == "cost_per_task" else percent
    before, after = shift.before.point, shift.after.point
    moved = "rose" if after > before else "fell"
    return f"{name} {moved} from {show(before)} to {show(after)} around {shift.since}"
