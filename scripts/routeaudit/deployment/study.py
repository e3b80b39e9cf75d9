"""The deployment audit: a table of attempts in, its result out."""

import polars as pl

from routeaudit.config.deployment import Judging
from routeaudit.deployment import headline
from routeaudit.deployment.counterfactuals import (
    Counterfactual,
    allowing_for_unseen,
    candidates,
    describe,
)
from routeaudit.deployment.tasks import MEASURES, average, by_task, groups_of
from routeaudit.deployment.timeline import choose_period, drift, stamp, timeline
from routeaudit.deployment.verdict import judge_router
from routeaudit.errors import InputError, suggest
from routeaudit.results.deployment import (
    CacheSaving,
    ControlBy,
    DeploymentResult,
    LogSummary,
    ModelTraffic,
)
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.words import count, listing


def audit_deployment(
    attempts: pl.DataFrame, summary: LogSummary, settings: Judging, seed: int
) -> DeploymentResult:
    tasks, models = by_task(attempts), _models(attempts)
    names, every = [model.model for model in models], choose_period(attempts["time"])
    bootstrap = Bootstrap(len(tasks), settings.resamples, seed, groups=groups_of(tasks))
    live = {name: average(tasks, column, bootstrap) for name, column in MEASURES.items()}
    verified = tasks["passed"].count() / len(tasks)
    if not settings.verified_at_random:
        live["pass_rate"] = allowing_for_unseen(live["pass_rate"], verified)
    shifts = drift(tasks, every, bootstrap, seed)

    router, *others = candidates(tasks, names)
    bootstrap = Bootstrap(len(router.tasks), settings.resamples, seed, groups=router.groups)
    values = [describe(one, bootstrap, settings.verified_at_random) for one in (router, *others)]
    rates = [value.pass_rate.value for value in values[1 : 1 + len(names)]]
    control, chosen_by = _control(rates, names, settings)
    alone = Counterfactual(router.tasks, router.groups, control, stops=True)
    verdict, gate = judge_router(router, alone, len(tasks), bootstrap, settings)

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
        start=stamp(first),
        end=stamp(last),
        live=live,
        cache=CacheSaving(saving=_total(savings), attempts_unknown=savings.null_count()),
        models=models,
        timeline=timeline(attempts, tasks, names, every),
        drift=shifts,
        tasks_with_probability=len(router.tasks),
        policies=values,
        control_model=control,
        control_by=chosen_by,
        settings=settings,
        warnings=_warnings(attempts, tasks) + summary.warnings,
    )


def _total(amounts: pl.Series) -> float | None:
    return float(amounts.sum()) if amounts.count() else None


def _models(attempts: pl.DataFrame) -> list[ModelTraffic]:
    """Cheapest per attempt first."""
    table = (
        attempts.group_by("model")
        .agg(
            attempts=pl.len(),
            share=pl.len() / len(attempts),
            spend=pl.when(pl.col("cost").count() > 0).then(pl.sum("cost")),
            cost_per_attempt=pl.mean("cost"),
            verified=pl.col("passed").count(),
            passed=pl.sum("passed").round().cast(pl.Int64),
        )
        .sort("cost_per_attempt", "model")
    )
    return [ModelTraffic(**row) for row in table.iter_rows(named=True)]


def _control(
    rates: list[float | None], models: list[str], settings: Judging
) -> tuple[str, ControlBy]:
    """The best model, unless a pricier one can't be estimated: then that may be the best."""
    if (named := settings.control_model) is not None:
        if named not in models:
            problem = f"'{named}' is not in the log"
            raise InputError("deployment_audit.control_model", problem, suggest(named, models))
        return named, "setting"
    best = max(range(len(models)), key=lambda index: rates[index] or 0)
    unknown = [index for index in range(best, len(models)) if rates[index] is None]
    return (models[unknown[-1]], "price") if unknown else (models[best], "pass_rate")


def _warnings(attempts: pl.DataFrame, tasks: pl.DataFrame) -> list[str]:
    warnings = []
    if len(unpriced := attempts.filter(pl.col("cost").is_null())):
        warnings.append(
            f"No cost is known for {count(len(unpriced), 'attempt')} on "
            f"{listing(unpriced['model'].unique().sort())}. Spend leaves them out. Cost per "
            "task gives each its model's mean, and the verdict a plausible worst case."
        )
    if unordered := int(tasks["unordered"].sum()):
        warnings.append(
            f"In {count(unordered, 'task')}, two models share the earliest time. A failure is "
            "taken to come before a pass, and then the cheaper attempt first."
        )
    if 0 < (missing := tasks["probability"].null_count()) < len(tasks):
        warnings.append(
            f"The comparison with other policies leaves out {count(missing, 'task')} "
            "whose first attempt has no probability."
        )
    return warnings


def policies_table(result: DeploymentResult) -> pl.DataFrame:
    rows = [
        {"policy": row.policy}
        | row.pass_rate.columns("pass_rate")
        | row.cost_per_task.columns("cost_per_task")
        | {"reason": row.reason}
        for row in result.policies
    ]
    return pl.DataFrame(rows, infer_schema_length=None)
