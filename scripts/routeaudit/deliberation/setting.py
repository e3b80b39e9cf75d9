"""The audit of one setting, which is one actor on one benchmark."""

import polars as pl

from routeaudit.config.deliberation import Deliberation
from routeaudit.deliberation import (
    calibration,
    card,
    probability,
    ratios,
    routers,
    undecided,
    verdicts,
)
from routeaudit.deliberation.crossfit import fit_maps, with_cross_fits
from routeaudit.deliberation.measures import SCORES, Sample, core_table
from routeaudit.deliberation.regressions import regressions, tier_level
from routeaudit.results.deliberation import (
    CalibrationMap,
    Equivalence,
    Setting,
    SettingAudit,
    Tier,
)


def audit_setting(
    setting: Setting,
    graded: pl.DataFrame,
    by_judge: dict[str, pl.DataFrame],
    traces: pl.DataFrame,
    equivalence: Equivalence,
    tries: int,
    settings: Deliberation,
    seed: int,
) -> SettingAudit:
    """`graded` holds one arm's polls, and `by_judge` the same, graded by each judge alone.

    `tries` is the number of settings in the study, which each verdict allows for.
    """
    arm, graded = graded["arm"][0], calibration.with_judged_models(graded)
    traces = traces.filter(arm=arm)
    polls = with_cross_fits(ratios.prepared(graded), seed)
    polls = routers.with_successes(polls, [*routers.SCORES])
    sample = Sample.of(polls, settings.resamples, seed)
    maps = fit_maps(polls) if polls["calibrated"].is_not_null().any() else {}
    metrics = sample.everything()
    findings = verdicts.Findings(
        metrics=metrics,
        bounds=undecided.bounds(graded) | undecided.lead_bounds(graded, metrics["lead_argmax"]),
        informative_clusters=_informative_clusters(polls),
        by_model=calibration.by_model(sample, graded, settings, tries, seed),
        small=sample.small,
        tries=tries,
    )
    return SettingAudit(
        **vars(setting),
        arm=arm,
        equivalence=equivalence,
        verdicts=verdicts.decide(findings, settings),
        counts=sample.counts(),
        sources=card.sources(traces.join(polls, "trace", "semi")),
        small=findings.small,
        metrics=findings.metrics,
        bounds=findings.bounds,
        informative_clusters=findings.informative_clusters,
        by_model=findings.by_model,
        recalibration=probability.recalibration(findings.by_model, len(findings.by_model)) or None,
        by_judge={
            judge: Sample(
                core_table(rows.with_columns(graded["judged_as"])), sample.bootstrap
            ).core()
            for judge, rows in by_judge.items()
        },
        reliability=sample.reliabilities,
        risk_coverage={name: sample.risk_coverage(column) for name, column in SCORES.items()},
        maps={
            model: CalibrationMap(
                confidence=fit.confidence.tolist(), accuracy=fit.accuracy.tolist()
            )
            for model, fit in maps.items()
        },
        tiers=_tiers(polls, settings.resamples, seed),
        sanity=sample.sanity(seed),
        regressions=regressions(polls, traces),
        protocol=card.describe_protocol(polls, traces, settings),
        worked_trace=card.worked_trace(polls),
    )


def _informative_clusters(polls: pl.DataFrame) -> dict[str, int]:
    """How many independent units bear on each verdict. A turn in which all tie bears on no gain."""
    bearing = {
        "gain_argmax": (pl.col("router_argmax") - pl.col("router_random")).abs() > 1e-9,
        "lead_argmax": (pl.col("router_argmax") - pl.col("router_best_model")).abs() > 1e-9,
        "ece": ratios.SCORED,
        "divergence": (ratios.SPEAKS > 0) & pl.col("extracted") & ratios.DIVERGED.is_not_null(),
    }
    return {metric: polls.filter(rows)["unit"].n_unique() for metric, rows in bearing.items()}


def _tiers(polls: pl.DataFrame, resamples: int, seed: int) -> list[Tier]:
    tiers = []
    for rows in polls.drop_nulls("tier").partition_by("tier"):
        sample, name = Sample.of(rows, resamples, seed), rows["tier"][0]
        counts = vars(sample.counts())
        tiers.append(Tier(**counts, tier=name, small=sample.small, metrics=sample.core()))
    return sorted(tiers, key=lambda row: (tier_level(row.tier) or 0, row.tier))
