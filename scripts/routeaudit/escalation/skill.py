"""How well a detector does: its ranking, its alarms, and its lead over the better baseline."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.escalation import Escalation
from routeaudit.escalation.cross_validation import Alarms, CrossValidation
from routeaudit.escalation.detectors import BASELINES, Detector
from routeaudit.escalation.grouping import bootstrap_of
from routeaudit.escalation.runs import Runs
from routeaudit.escalation.status import Decision
from routeaudit.results.escalation import (
    AlarmMetrics,
    BaselineLead,
    DetectorResult,
    Horizon,
    ScoredDetector,
    TunedAlarm,
    UntunedAlarm,
)
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap, Resamples
from routeaudit.stats.curves import auprc_estimate, curves
from routeaudit.stats.ranking import auroc, auroc_estimate, resampled_auroc

HORIZONS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 75, 100, 150, 200)
# Of failing runs that are still going, and of passing ones.
MIN_RUNS_AT_A_HORIZON = 10


def unscored(detector: Detector, runs: Runs, decision: Decision) -> DetectorResult:
    undefined = Estimate.undefined(str(decision.reason))
    return _result(detector, runs, decision, undefined, undefined, _no_alarms(undefined))


def scored(
    validation: CrossValidation, decision: Decision, settings: Escalation, seed: int
) -> ScoredDetector:
    detector, runs, scores = validation.detector, validation.runs, validation.scores
    bootstrap = bootstrap_of(runs.table, settings.resamples, seed)
    # A rate under one in all of a fold's passing training runs leaves that fold with no threshold.
    most_passing = max((train & ~runs.failed).sum() for train in runs.training_sets)
    by_rate = {
        target: _of_alarms(alarms, bootstrap)
        for target, alarms in validation.alarms.items()
        if target * (most_passing + 1) >= 1
    }
    rate = settings.false_alarm_rate
    reason = f"this false-alarm rate takes {ceil(1 / rate) - 1} passing runs outside a fold"
    result = _result(
        detector,
        runs,
        decision,
        auroc_estimate(bootstrap, scores, runs.failed),
        auprc_estimate(bootstrap, scores, runs.failed),
        by_rate.get(rate) or _no_alarms(Estimate.undefined(reason)),
    )
    roc, precision = curves(scores, runs.failed).round(4).tolist()
    return ScoredDetector(
        **vars(result),
        threshold=validation.threshold_to_deploy(rate),
        threshold_by_model={
            model: validation.threshold_to_deploy(rate, model)
            for model in runs.table["model"].unique().sort()
        },
        roc=roc,
        precision=precision,
        by_rate=[TunedAlarm(**vars(found), target=target) for target, found in by_rate.items()],
        by_step=_by_step(validation, bootstrap),
        by_model=_by_model(validation, bootstrap),
        rule=_untuned(validation, detector.rule, bootstrap) if detector.rule else None,
        over_baseline=None if detector.baseline else _lead(validation, settings, bootstrap),
    )


def _result(
    detector: Detector,
    runs: Runs,
    decision: Decision,
    auroc: Estimate,
    auprc: Estimate,
    alarms: AlarmMetrics,
) -> DetectorResult:
    return DetectorResult(
        detector=detector.name,
        runs=len(runs),
        failures=int(runs.failed.sum()),
        baseline=detector.baseline,
        deployable=detector.deployable,
        status=decision.status,
        reason=decision.reason,
        null=decision.null,
        auroc=auroc,
        auprc=auprc,
        **vars(alarms),
    )


def _no_alarms(undefined: Estimate) -> AlarmMetrics:
    return AlarmMetrics(
        recall=undefined, false_alarm_rate=undefined, warning_steps=undefined, spend_saved=undefined
    )


def _of_alarms(alarms: Alarms, bootstrap: Bootstrap) -> AlarmMetrics:
    failed, warning = alarms.runs.failed, alarms.runs.lengths - alarms.step
    return AlarmMetrics(
        recall=bootstrap.rate(alarms.raised, failed),
        false_alarm_rate=bootstrap.rate(alarms.raised, ~failed),
        warning_steps=bootstrap.mean(warning, alarms.raised & failed),
        spend_saved=_of_failing_spend(bootstrap.rate, alarms.saved, alarms.runs),
    )


def _untuned(validation: CrossValidation, alarm_at: int, bootstrap: Bootstrap) -> UntunedAlarm:
    alarms = Alarms.at(validation.runs, validation.prefixes >= alarm_at)
    return UntunedAlarm(**vars(_of_alarms(alarms, bootstrap)), alarm_at=alarm_at)


def _of_failing_spend(share: Callable[..., Estimate], dollars: Floats, runs: Runs) -> Estimate:
    """As a share of what failing runs spent, over those whose cost is known."""
    known = runs.failed & np.isfinite(runs.costs)
    part, whole = np.where(known, dollars, 0), np.where(known, runs.costs, 0)
    if not whole.any():
        return Estimate.undefined("no failing run has a cost")
    return replace(share(part, whole), n=int(known.sum()))


def _lead(validation: CrossValidation, settings: Escalation, bootstrap: Bootstrap) -> BaselineLead:
    runs, failed = validation.runs, validation.runs.failed
    baselines = [
        CrossValidation.of(one, runs, settings) for one in BASELINES if one.covers(runs).all()
    ]
    better = max(baselines, key=lambda baseline: float(auroc(baseline.scores, failed)))
    lead = float(auroc(validation.scores, failed) - auroc(better.scores, failed))

    def resampled(by: Resamples) -> Floats:
        ours, theirs = (resampled_auroc(by, one.scores, failed) for one in (validation, better))
        return np.asarray(ours - theirs)

    own, its = (one.alarms[settings.false_alarm_rate] for one in (validation, better))
    return BaselineLead(
        baseline=better.detector.name,
        auroc=bootstrap.statistic(lead, resampled, len(runs), (-1, 1)),
        recall=bootstrap.difference(own.raised.astype(float) - its.raised, failed),
        spend_saved=_of_failing_spend(bootstrap.difference, own.saved - its.saved, runs),
    )


def _by_step(validation: CrossValidation, bootstrap: Bootstrap) -> list[Horizon]:
    """Only the runs that go on are compared, so length alone scores one half."""
    runs, points = validation.runs, []
    for steps in HORIZONS:
        going = runs.lengths > steps
        if min((going & runs.failed).sum(), (going & ~runs.failed).sum()) < MIN_RUNS_AT_A_HORIZON:
            break
        scores = validation.scorer.held_out(runs.failed[None], steps)[0]
        skill = auroc_estimate(bootstrap, np.where(going, scores, np.nan), runs.failed)
        points.append(Horizon(steps=steps, auroc=skill))
    return points


def _by_model(validation: CrossValidation, bootstrap: Bootstrap) -> dict[str, Estimate]:
    models = validation.runs.table["model"]
    return {
        model: auroc_estimate(
            bootstrap, np.where(models == model, validation.scores, np.nan), validation.runs.failed
        )
        for model in models.unique().sort()
    }
