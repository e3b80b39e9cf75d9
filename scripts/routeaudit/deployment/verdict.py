"""The verdict and the kill gate on live traffic: the router against its control model alone."""

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.deployment import Judging
from routeaudit.deployment.counterfactuals import Counterfactual
from routeaudit.deployment.tasks import numbers
from routeaudit.results.deployment import LiveGate, LiveVerdict
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.comparison import TRUSTED_COVERAGE, Paired, Sides, compare_one
from routeaudit.stats.gate import TAIL, Burdens, judge
from routeaudit.words import capitalised, dollars, percent


def judge_router(
    live: Counterfactual,
    control: Counterfactual,
    tasks: int,
    bootstrap: Bootstrap,
    settings: Judging,
) -> tuple[LiveVerdict, LiveGate]:
    alone = f"{control.model} alone"
    if reason := _untestable(live, control, tasks, settings.margin):
        return _untested(alone, reason), LiveGate(
            status="UNTESTED", quality="UNTESTED", criteria={}
        )
    ours, theirs = _burdens(live), _burdens(control)
    costed = not np.isnan(ours["cache_aware_cost"] + theirs["cache_aware_cost"])
    paired = _paired(live, control, costed, settings.verified_at_random)
    comparison = compare_one(paired, settings.margin)
    gate = judge(comparison.quality, ours, theirs, settings.gate_tolerance)
    gate = LiveGate(quality=comparison.quality, **vars(gate))
    if comparison.status == "UNTESTED":
        reason = "too many of the costs are missing"
        if comparison.quality == "UNTESTED":
            reason = (
                f"only {percent(paired.coverage, 0)} of the outcomes are verified; if chance alone "
                "picked those, set deployment_audit.verified_at_random"
            )
        return _untested(alone, reason), gate
    saving = bootstrap.mean(paired.cost.reference - paired.cost.candidate) if costed else None
    sentence = capitalised(comparison.finding("the router", alone))
    if saving and comparison.status == "PASS":
        sentence += f": it saves {saving.show(dollars)} a task"
    verdict = LiveVerdict(
        status=comparison.status,
        sentence=f"{sentence}.",
        reason=None,
        comparison=comparison,
        saving_per_task=saving,
    )
    return verdict, gate


def _untested(control: str, reason: str) -> LiveVerdict:
    sentence = f"Whether the router beats {control} can't be known: {reason}."
    return LiveVerdict(status="UNTESTED", sentence=sentence, reason=reason)


def _untestable(
    live: Counterfactual, control: Counterfactual, tasks: int, margin: float
) -> str | None:
    if control.unsupported:
        return control.unsupported
    # Where only the exploring choices have one, those tasks show the dice, and not the router.
    if (logged := len(live.tasks) / tasks) < TRUSTED_COVERAGE:
        return (
            f"only {percent(logged)} of the tasks have a probability, and they may not be "
            "typical; log one for every choice"
        )
    if not all(policy.share_known(policy.columns[0]) for policy in (live, control)):
        return "none of its first attempts is verified"
    if _on_every_task(control, "first_passed").mean() <= margin:
        return "it passes so few tasks that anything would match it"
    return None


def _paired(live: Counterfactual, control: Counterfactual, costed: bool, at_random: bool) -> Paired:
    reach, weights = min(control.reach, 1), control.weights

    def reading(unseen: float) -> Sides:
        ours = _on_every_task(live, "passed", np.nan if at_random else unseen)
        theirs = _on_every_task(control, "first_passed", np.nan if at_random else 1 - unseen)
        return Sides(ours, reach * theirs + (1 - reach) * (1 - unseen))

    unknown = np.full(len(weights), np.nan)
    cost = Sides(*(_on_every_task(p, p.columns[1]) if costed else unknown for p in (live, control)))
    verified = min(live.share_known("passed"), control.share_known("first_passed"))
    chances = 1 / weights[(weights > 0) & ~np.isnan(numbers(control.tasks, "first_passed"))]
    return Paired(reading(0), reading(1), cost, 1 if at_random else verified, [chances])


def _on_every_task(policy: Counterfactual, column: str, unknown: float = np.nan) -> Floats:
    """A value per task, with the weighted estimate's mean and variance, so that tests can pair."""
    values = np.nan_to_num(numbers(policy.tasks, column), nan=unknown)
    weights = policy.weights * ~np.isnan(values)
    values = np.nan_to_num(values)
    mean = np.average(values, weights=weights)
    return np.asarray(mean + weights / weights.mean() * (values - mean))


def _burdens(policy: Counterfactual) -> Burdens:
    """Billed cost already allows for the cache. NaN is unknown."""
    attempts = np.ones(1) if policy.stops else numbers(policy.tasks, "attempts")
    mean = spread = np.nan
    if policy.share_known(policy.columns[1]) >= TRUSTED_COVERAGE:
        cost = numbers(policy.tasks, policy.columns[1])
        cost, weights = cost[~np.isnan(cost)], policy.weights[~np.isnan(cost)]
        mean = float(np.average(cost, weights=weights))
        spread = float(np.sqrt(np.average((cost - mean) ** 2, weights=weights)))
    return {
        "cache_aware_cost": mean,
        "mean_attempts": float(attempts.mean()),
        "p95_attempts": float(np.quantile(attempts, 1 - TAIL, method="inverted_cdf")),
        "cost_variation": spread / mean if mean else np.nan,
    }
