"""The verdict and the kill gate on live traffic: the router against its control model alone."""

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.deployment import Judging
from routeaudit.deployment.policies import Policy
from routeaudit.deployment.tasks import numbers
from routeaudit.files import Json
from routeaudit.stats.audit import effective_pairs
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.gate import TAIL, judge, quality_status
from routeaudit.words import percent

TRUSTED_SHARE = 0.9
NOTHING = 1e-12


def _untestable(live: Policy, control: Policy, tasks: int, margin: float) -> str | None:
    if control.unsupported:
        return control.unsupported
    # Where only the exploring choices have one, those tasks show the dice, and not the router.
    if (logged := len(live.tasks) / tasks) < TRUSTED_SHARE:
        return (
            f"only {percent(logged)} of the tasks have a probability, and they may not be "
            "typical; log one for every choice"
        )
    if not all(policy.share_known(policy.columns[0]) for policy in (live, control)):
        return "none of its first attempts is verified"
    if _on_every_task(control, "first_passed").mean() <= margin:
        return "it passes so few tasks that anything would match it"
    return None


def compare(
    live: Policy, control: Policy, tasks: int, bootstrap: Bootstrap, settings: Judging
) -> Json:
    """The `verdict`, on quality and cost, and the `gate`, which adds what that costs to operate."""
    if reason := _untestable(live, control, tasks, settings.margin):
        untested = {"status": "UNTESTED", "reason": reason}
        return {"verdict": untested, "gate": untested | {"quality": "UNTESTED", "criteria": {}}}
    quality, reason = _quality(live, control, settings)
    ours, theirs = _burdens(live), _burdens(control)
    gate = {"quality": quality} | judge(quality, ours, theirs, settings.gate_tolerance)

    saving = None
    if not np.isnan(ours["cache_aware_cost"] + theirs["cache_aware_cost"]):
        live_cost, control_cost = (_on_every_task(p, p.columns[1]) for p in (live, control))
        saving = bootstrap.mean(control_cost - live_cost)
    if quality == "FAIL" or (saving and (saving["high"] or 0) < NOTHING):
        status = "FAIL"
    elif not saving:
        status, reason = "UNTESTED", "too many of the costs are missing"
    else:
        status = "UNDECIDED" if quality == "PASS" and (saving["low"] or 0) < NOTHING else quality
    verdict = {"status": status, "reason": reason, "quality": quality, "saving_per_task": saving}
    return {"verdict": verdict, "gate": gate}


def _on_every_task(policy: Policy, column: str, unknown: float = np.nan) -> Floats:
    """A value per task, with the weighted estimate's mean and variance, so that tests can pair."""
    values = np.nan_to_num(numbers(policy.tasks, column), nan=unknown)
    weights = policy.weights * ~np.isnan(values)
    values = np.nan_to_num(values)
    mean = np.average(values, weights=weights)
    return np.asarray(mean + weights / weights.mean() * (values - mean))


def _quality(live: Policy, control: Policy, settings: Judging) -> tuple[str, str | None]:
    """A pass must survive the worst reading of what wasn't seen, and a fail the best."""
    reach, at_random = min(control.reach, 1), settings.verified_at_random
    weights = control.weights
    chances = 1 / weights[(weights > 0) & ~np.isnan(numbers(control.tasks, "first_passed"))]
    readings = []
    for unseen in (0, 1):
        ours = _on_every_task(live, "passed", np.nan if at_random else unseen)
        theirs = _on_every_task(control, "first_passed", np.nan if at_random else 1 - unseen)
        theirs = reach * theirs + (1 - reach) * (1 - unseen)
        readings.append(effective_pairs(ours - theirs, chances))
    worst, best = readings
    status = quality_status(worst.p_above(-settings.margin), best.p_below(-settings.margin))
    verified = min(live.share_known("passed"), control.share_known("first_passed"))
    if status == "UNDECIDED" and verified < TRUSTED_SHARE and not at_random:
        return "UNTESTED", (
            f"only {percent(verified, 0)} of the outcomes are verified; if chance alone picked "
            "those, set deployment_audit.verified_at_random"
        )
    return status, None


def _burdens(policy: Policy) -> dict[str, float]:
    """Billed cost already allows for the cache. NaN is unknown."""
    attempts = np.ones(1) if policy.stops else numbers(policy.tasks, "attempts")
    mean = spread = np.nan
    if policy.share_known(policy.columns[1]) >= TRUSTED_SHARE:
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
