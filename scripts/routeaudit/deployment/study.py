"""The deployment audit: a table of attempts in, its result out."""

from dataclasses import replace

import polars as pl

from routeaudit.arrays import Floats
from routeaudit.config.deployment import Judging
from routeaudit.deployment import headline
from routeaudit.deployment.caveats import Caveats, warnings
from routeaudit.deployment.control import choose_control
from routeaudit.deployment.counterfactuals import (
    Counterfactual,
    allowing_for_unseen,
    candidates,
    describe,
)
from routeaudit.deployment.tasks import MEASURES, average, by_task, groups_of, while_holding_out
from routeaudit.deployment.timeline import choose_period, drift, stamp, timeline
from routeaudit.deployment.verdict import judge_router
from routeaudit.results.decision import Decision
from routeaudit.results.deployment import (
    CacheSaving,
    DeploymentResult,
    LogSummary,
    Measure,
    ModelTraffic,
)
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap


def audit_deployment(
    attempts: pl.DataFrame, summary: LogSummary, settings: Judging, seed: int
) -> DeploymentResult:
    if settings.cost == "billed":
        attempts = attempts.with_columns(other_cost=pl.lit(None, pl.Float64))
    tasks, models = by_task(attempts), _models(attempts)
    names, every = [model.model for model in models], choose_period(attempts["time"])
    bootstrap = Bootstrap(len(tasks), settings.resamples, seed, groups=groups_of(tasks))
    verified = tasks["passed"].count() / len(tasks)

    def measured(weights: Floats | float) -> dict[Measure, Estimate]:
        found = {name: average(tasks, own, bootstrap, weights) for name, own in MEASURES.items()}
        seen = 1 if settings.verified_at_random else verified
        return found | {"pass_rate": allowing_for_unseen(found["pass_rate"], seen)}

    live = measured(1.0)
    shifts = drift(tasks, every, bootstrap, seed)

    routed = measured(Counterfactual(tasks, None).weights) if summary.policy else live

    # A policy's log can tell only of the frontier that it held tasks out for.
    frontier = summary.policy and (summary.policy.frontier or names[-1])
    compared = while_holding_out(tasks) if summary.policy else tasks
    router, *others = candidates(compared, [frontier] if frontier else names)
    bootstrap = Bootstrap(len(router.tasks), settings.resamples, seed, groups=router.groups)
    values = [describe(one, bootstrap, settings.verified_at_random) for one in (router, *others)]
    control = choose_control([policy for policy in others if policy.stops], settings)
    if frontier and not settings.control_model:
        control = replace(control, by="policy")
    caveats = Caveats.of(attempts, summary.never_billed)
    verdict, gate = judge_router(router, control, len(compared), caveats, bootstrap, settings)

    traffic = headline.traffic_sentence(attempts, len(tasks), live, verified)
    drifted = headline.drift_sentence(shifts)
    sentences = [traffic, verdict.sentence, *[drifted] * any(shift.drifted for shift in shifts)]
    first, last = attempts.select(first=pl.min("time"), last=pl.max("time")).row(0)
    savings = attempts["cache_saving"]
    return DeploymentResult(
        headline=" ".join(sentences),
        simulated=summary.simulated,
        verdict=verdict,
        gate=gate,
        traffic_sentence=traffic,
        drift_sentence=drifted,
        spend=_total(attempts["cost"]),
        escalation_rate=live["escalation_rate"].point,
        verified_share=verified,
        tasks=len(tasks),
        attempts=len(attempts),
        attempts_without_cost=attempts["cost"].null_count(),
        attempts_in_doubt=attempts["other_cost"].count(),
        start=stamp(first),
        end=stamp(last),
        live=live,
        cache=CacheSaving(saving=_total(savings), attempts_unknown=savings.null_count()),
        models=models,
        timeline=timeline(attempts, tasks, names, every),
        drift=shifts,
        tasks_with_probability=len(router.tasks),
        policies=values,
        control_model=str(control.policy.model),
        control_by=control.by,
        policy=summary.policy,
        routed=routed,
        decision=Decision(
            status=verdict.status,
            strategy=summary.policy.strategy if summary.policy else None,
            sentence=" ".join(sentences[1:]),
            simulated=summary.simulated,
        ),
        settings=settings,
        choices=summary.choices,
        warnings=warnings(attempts, tasks, len(compared), caveats, verdict.sentence)
        + summary.warnings,
    )


def _total(amounts: pl.Series) -> float | None:
    return float(amounts.sum()) if amounts.count() else None


def _models(attempts: pl.DataFrame) -> list[ModelTraffic]:
    """Cheapest per attempt first, with a bill that is in doubt at its other cost."""
    ran, other = ~pl.col("never_ran"), pl.col("other_cost")
    table = (
        attempts.group_by("model")
        .agg(
            attempts=pl.len(),
            share=pl.len() / len(attempts),
            spend=pl.when(pl.col("cost").count() > 0).then(pl.sum("cost")),
            cost_per_attempt=pl.col("cost").filter(ran).mean(),
            price=pl.coalesce(pl.when(other.is_finite()).then(other), "cost").filter(ran).mean(),
            verified=pl.col("passed").count(),
            passed=pl.sum("passed").round().cast(pl.Int64),
        )
        .sort("price", "model")
        .drop("price")
    )
    return [ModelTraffic(**row) for row in table.iter_rows(named=True)]


def policies_table(result: DeploymentResult) -> pl.DataFrame:
    rows = [
        {"policy": row.policy}
        | row.pass_rate.columns("pass_rate")
        | row.cost_per_task.columns("cost_per_task")
        | {"reason": row.reason}
        for row in result.policies
    ]
    return pl.DataFrame(rows, infer_schema_length=None)
