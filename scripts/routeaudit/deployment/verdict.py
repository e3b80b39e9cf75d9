"""The verdict and the kill gate on live traffic: the router against its control model alone."""

from dataclasses import replace

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.deployment import Judging
from routeaudit.deployment.caveats import CORRECT_BILLS, Caveats
from routeaudit.deployment.control import Control
from routeaudit.deployment.counterfactuals import Counterfactual
from routeaudit.deployment.tasks import numbers
from routeaudit.results.deployment import LiveGate, LiveVerdict
from routeaudit.results.estimate import Estimate
from routeaudit.results.verdict import Comparison
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.stats.comparison import compare_one
from routeaudit.stats.gate import TAIL, Burdens, judge
from routeaudit.stats.margin import NEXT_LOOK, Margin
from routeaudit.stats.paired import TRUSTED_COVERAGE, Paired, Readings, Sides, ratio_of_totals
from routeaudit.stats.sample_size import outlook, tasks_to_show
from routeaudit.tables.bills import free_sentence
from routeaudit.words import capitalised, count, dollars, listing, percent

_NO_GATE = LiveGate(status="UNTESTED", quality="UNTESTED", criteria={})


def judge_router(
    live: Counterfactual,
    control: Control,
    tasks: int,
    caveats: Caveats,
    bootstrap: Bootstrap,
    settings: Judging,
) -> tuple[LiveVerdict, LiveGate]:
    """Where the best model can't be told, a verdict must hold against each that may be it."""
    rivals = [standing.policy for standing in control.contenders] or [control.policy]
    found = [_against(live, rival, tasks, caveats, bootstrap, settings) for rival in rivals]
    verdict, gate = found[0]
    if not control.contenders:
        return verdict, gate
    best = f"which is the best of {listing(map(str, control.contenders), 4)}"
    if any(other.status != verdict.status for other, _ in found):
        remedy = "Verify more of them, or name it in deployment_audit.control_model."
        reason = f"the unverified tasks leave open {best}"
        return _untested("the best model", reason, remedy), _NO_GATE
    alike = f"The unverified tasks leave open {best}, but the verdict is the same against each."
    return replace(verdict, sentence=f"{verdict.sentence} {alike}"), gate


def _against(
    live: Counterfactual,
    control: Counterfactual,
    tasks: int,
    caveats: Caveats,
    bootstrap: Bootstrap,
    settings: Judging,
) -> tuple[LiveVerdict, LiveGate]:
    alone = f"{control.model} alone"
    if reason := _untestable(live, control, tasks):
        lacking = control.tasks_lacking if "its sample" in reason else None
        more = (
            [f"That takes about {count(lacking, 'more task')}, and a verdict may take more."]
            if lacking
            else []
        )
        return replace(_untested(alone, reason, *more), more_tasks=lacking), _NO_GATE
    paired, margin = (
        _paired(live, control, settings.verified_at_random),
        Margin.of(settings.margin, settings.alpha),
    )
    comparison = compare_one(paired, margin)
    ours, theirs = (_burdens(one, comparison.saving != "UNTESTED") for one in (live, control))
    judged = judge(comparison.quality, ours, theirs, settings.gate_tolerance)
    gate = LiveGate(quality=comparison.quality, **vars(judged))
    if comparison.status == "UNTESTED":
        if comparison.quality == "UNTESTED":
            return _untested(alone, _why_unverified(paired, caveats)), gate
        causes = [*caveats.doubts[:3], CORRECT_BILLS] if caveats.doubts else []
        return _untested(alone, _why_costs_decide(live, control, caveats), *causes), gate
    saving = _saving(live, control, paired, bootstrap)
    sentence = f"{capitalised(comparison.finding('the router', alone))}."
    if comparison.status == "PASS" and caveats.doubts and saving.low is not None:
        sentence += f" Some bills are in doubt, but it saves at least {dollars(saving.low)} a task."
    elif comparison.status == "PASS" and saving.value is not None:
        sentence += f" It saves {saving.show(dollars)} a task."
    if comparison.status != "UNDECIDED":
        if live.groups and (scope := live.groups.scope()):
            sentence += f" {scope}"
        if caveats.taken_as_free:
            sentence += f" {free_sentence(caveats.taken_as_free)}"
    more_tasks = None
    if comparison.status == "UNDECIDED":
        more_tasks, advice = _to_settle(paired, comparison, saving, margin)
        sentence += advice
    verdict = LiveVerdict(
        more_tasks=more_tasks,
        status=comparison.status,
        sentence=sentence,
        reason=None,
        comparison=comparison,
        saving_per_task=saving,
    )
    return verdict, gate


def _to_settle(
    paired: Paired, comparison: Comparison, saving: Estimate, margin: Margin
) -> tuple[int | None, str]:
    if comparison.quality == "UNDECIDED":
        ahead = outlook({"live": paired}, margin, margin.alpha)
        needed, passing = ahead.tasks, ahead.passing
    elif saving.value and saving.low is not None and saving.value > 0:
        needed, passing = (
            tasks_to_show(saving.value, saving.value - saving.low, len(paired), margin),
            True,
        )
    else:
        return None, ""
    if not np.isfinite(needed):
        gaps = "Verify more of the tasks, since more of them alone are unlikely to settle it."
        return None, f" {gaps if paired.coverage < 1 else 'More tasks are unlikely to settle it.'}"
    tasks = int(float(f"{needed:.2g}"))
    return tasks, (
        f" It is heading for a {'PASS' if passing else 'FAIL'}. To settle it, wait for about "
        f"{count(tasks, 'more task')} and audit once more, with deployment_audit.alpha: "
        f"{NEXT_LOOK * margin.alpha:g}."
    )


def _untested(control: str, reason: str, *more: str) -> LiveVerdict:
    sentences = [f"Whether the router beats {control} can't be known: {reason}.", *more]
    return LiveVerdict(status="UNTESTED", sentence=" ".join(sentences), reason=reason)


def _saving(
    live: Counterfactual, control: Counterfactual, paired: Paired, bootstrap: Bootstrap
) -> Estimate:
    """Its interval runs from the worst reading of the costs to the best."""
    recorded = control.on_every_task(control.cost) - live.on_every_task(live.cost)
    if not np.isfinite(recorded).all():
        return Estimate.undefined("a model has no cost on record")
    usual, worst, best = bootstrap.means(
        [recorded, *(reading.reference - reading.candidate for reading in paired.cost)]
    )
    return replace(usual, low=worst.low, high=best.high)


def _why_unverified(paired: Paired, caveats: Caveats) -> str:
    idle = f", and {count(caveats.never_ran, 'attempt')} never ran" if caveats.never_ran else ""
    return (
        f"only {percent(paired.coverage, 0)} of the outcomes are verified{idle}; if chance alone "
        "picked those, set deployment_audit.verified_at_random"
    )


def _untestable(live: Counterfactual, control: Counterfactual, tasks: int) -> str | None:
    if reason := control.unsupported or live.unsupported:
        return reason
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


def _why_costs_decide(live: Counterfactual, control: Counterfactual, caveats: Caveats) -> str:
    """A model with no cost at all has no plausible one, so this gives the price that would do."""

    def extra(ending: str) -> float:
        ours, theirs = (p.on_every_task(p.cost + ending).mean() for p in (live, control))
        return float(ours - theirs)

    unpriced = listing(live.tasks["unpriced_model"].drop_nulls().unique().sort())
    if not (unpriced and (attempts := extra("_unpriced"))):
        return f"too many of the costs are {'in doubt' if caveats.doubts else 'missing'}"
    reason, price = f"{unpriced} has no cost on record", -extra("_priced") / attempts
    if price <= 0:
        return reason
    if attempts > 0:
        return f"{reason}, and the saving ends if an attempt on it costs {dollars(price)}"
    return f"{reason}, and there is a saving only if an attempt on it costs over {dollars(price)}"


def _burdens(policy: Counterfactual, costs_known: bool) -> Burdens:
    """Billed cost already allows for the cache. NaN is unknown."""
    own = policy.weights > 0
    attempts: Floats = np.ones(1) if policy.stops else numbers(policy.tasks, "attempts")[own]
    cost, weights = numbers(policy.tasks, policy.cost)[own], policy.weights[own]
    mean = float(np.average(cost, weights=weights)) if costs_known else np.nan
    spread = float(np.sqrt(np.average((cost - mean) ** 2, weights=weights)))
    return {
        "cache_aware_cost": mean,
        "mean_attempts": float(attempts.mean()),
        "p95_attempts": float(np.quantile(attempts, 1 - TAIL, method="inverted_cdf")),
        "cost_variation": spread / mean if mean else np.nan,
    }
