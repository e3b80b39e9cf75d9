"""The verdict and the kill gate on live traffic: the router against its control model alone."""

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.deployment import Judging
from routeaudit.deployment.counterfactuals import Counterfactual
from routeaudit.deployment.tasks import numbers
from routeaudit.results.deployment import LiveGate, LiveVerdict
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.comparison import compare_one
from routeaudit.stats.gate import TAIL, Burdens, judge
from routeaudit.stats.margin import Margin
from routeaudit.stats.paired import TRUSTED_COVERAGE, Paired, Readings, Sides, ratio_of_totals
from routeaudit.words import capitalised, dollars, listing, percent


def judge_router(
    live: Counterfactual,
    control: Counterfactual,
    tasks: int,
    bootstrap: Bootstrap,
    settings: Judging,
) -> tuple[LiveVerdict, LiveGate]:
    alone = f"{control.model} alone"
    if reason := _untestable(live, control, tasks):
        gate = LiveGate(status="UNTESTED", quality="UNTESTED", criteria={})
        return _untested(alone, reason), gate
    paired = _paired(live, control, settings.verified_at_random)
    comparison = compare_one(paired, Margin.of(settings.margin, settings.alpha))
    judged = judge(comparison.quality, _burdens(live), _burdens(control), settings.gate_tolerance)
    gate = LiveGate(quality=comparison.quality, **vars(judged))
    if comparison.status == "UNTESTED":
        reason = _why_costs_decide(live, control)
        if comparison.quality == "UNTESTED":
            reason = (
                f"only {percent(paired.coverage, 0)} of the outcomes are verified; if chance alone "
                "picked those, set deployment_audit.verified_at_random"
            )
        return _untested(alone, reason), gate
    savings = control.on_every_task(control.cost) - live.on_every_task(live.cost)
    saving = bootstrap.mean(savings)
    sentence = f"{capitalised(comparison.finding('the router', alone))}."
    if comparison.status == "PASS" and saving.value is not None:
        sentence += f" It saves {saving.show(dollars)} a task."
    if comparison.status != "UNDECIDED" and live.groups and (scope := live.groups.scope()):
        sentence += f" {scope}"
    verdict = LiveVerdict(
        status=comparison.status,
        sentence=sentence,
        reason=None,
        comparison=comparison,
        saving_per_task=saving,
    )
    return verdict, gate


def _untested(control: str, reason: str) -> LiveVerdict:
    sentence = f"Whether the router beats {control} can't be known: {reason}."
    return LiveVerdict(status="UNTESTED", sentence=sentence, reason=reason)


def _untestable(live: Counterfactual, control: Counterfactual, tasks: int) -> str | None:
    if control.unsupported:
        return control.unsupported
    # Where only the exploring choices have one, those tasks show the dice, and not the router.
    if (logged := len(live.tasks) / tasks) < TRUSTED_COVERAGE:
        return (
            f"only {percent(logged)} of the tasks have a probability, and they may not be "
            "typical; log one for every choice"
        )
    if not all(policy.share_known(policy.quality) for policy in (live, control)):
        return "none of its first attempts is verified"
    if not any(np.nansum(numbers(p.tasks, p.quality) * p.weights) for p in (live, control)):
        return "neither has passed a task"
    return None


def _paired(live: Counterfactual, control: Counterfactual, at_random: bool) -> Paired:
    def quality(unseen: float) -> Sides:
        ours = live.on_every_task(live.quality, None if at_random else unseen)
        theirs = control.on_every_task(control.quality, None if at_random else 1 - unseen)
        return Sides(ours, control.covered * theirs + (1 - control.covered) * (1 - unseen))

    def cost(ours: str, theirs: str) -> Sides:
        return Sides(
            live.on_every_task(live.cost + ours), control.on_every_task(control.cost + theirs)
        )

    verified = min(live.share_known(live.quality), control.share_known(control.quality))
    drawn = (control.weights > 0) & ~np.isnan(numbers(control.tasks, control.quality))
    return Paired(
        Readings(quality(0), quality(1)),
        Readings(cost("_high", "_low"), cost("_low", "_high")),
        ratio_of_totals(cost("", "")),
        1 if at_random else verified,
        [np.where(drawn, numbers(control.tasks, "probability"), np.nan)],
        live.groups,
    )


def _why_costs_decide(live: Counterfactual, control: Counterfactual) -> str:
    """A model with no cost at all has no plausible one, so this gives the price that would do."""

    def extra(ending: str) -> float:
        ours, theirs = (p.on_every_task(p.cost + ending).mean() for p in (live, control))
        return float(ours - theirs)

    unpriced = listing(live.tasks["unpriced_model"].drop_nulls().unique().sort())
    if not (unpriced and (attempts := extra("_unpriced"))):
        return "too many of the costs are missing"
    reason, price = f"{unpriced} has no cost on record", -extra("_priced") / attempts
    if price <= 0:
        return reason
    if attempts > 0:
        return f"{reason}, and the saving ends if an attempt on it costs {dollars(price)}"
    return f"{reason}, and there is a saving only if an attempt on it costs over {dollars(price)}"


def _burdens(policy: Counterfactual) -> Burdens:
    """Billed cost already allows for the cache. NaN is unknown."""
    attempts: Floats = np.ones(1) if policy.stops else numbers(policy.tasks, "attempts")
    own = policy.weights > 0
    cost, weights = numbers(policy.tasks, policy.cost)[own], policy.weights[own]
    mean = float(np.average(cost, weights=weights))
    spread = float(np.sqrt(np.average((cost - mean) ** 2, weights=weights)))
    return {
        "cache_aware_cost": mean,
        "mean_attempts": float(attempts.mean()),
        "p95_attempts": float(np.quantile(attempts, 1 - TAIL, method="inverted_cdf")),
        "cost_variation": spread / mean if mean else np.nan,
    }
