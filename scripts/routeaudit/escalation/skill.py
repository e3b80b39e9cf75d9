"""How well a detector does: its ranking, its alarms, and its lead over the better baseline."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.escalation import Escalation
from routeaudit.escalation.cross_validation import Alarms, CrossValidation
from routeaudit.escalation.detectors import BASELINES
from routeaudit.escalation.runs import UNSCORED, Runs
from routeaudit.files import Json
from routeaudit.results.estimate import Estimate
from routeaudit.stats.bootstrap import Bootstrap, percentile
from routeaudit.stats.curves import auprc_estimate, curves
from routeaudit.stats.ranking import auroc, auroc_estimate, resampled_auroc

HORIZONS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 75, 100, 150, 200)
# Of failing runs that are still going, and of passing ones.
MIN_RUNS_AT_A_HORIZON = 10
AT_THRESHOLD = ("recall", "false_alarm_rate", "warning_steps", "spend_saved")


def unmeasured(reason: str) -> Json:
    return {name: Estimate.undefined(reason) for name in ("auroc", "auprc", *AT_THRESHOLD)}


def measure(validation: CrossValidation, settings: Escalation, seed: int) -> Json:
    runs, rate = validation.runs, settings.false_alarm_rate
    bootstrap = Bootstrap(runs.codes("task"), settings.resamples, seed)
    roc, precision = curves(validation.scores, runs.failed)
    # A rate under one in all of a fold's passing training runs leaves that fold with no threshold.
    most_passing = max((train & ~runs.failed).sum() for train in runs.training_sets)
    by_rate = {
        target: _of_alarms(alarms, bootstrap)
        for target, alarms in validation.alarms.items()
        if target * (most_passing + 1) >= 1
    }
    reason = f"this false-alarm rate takes {ceil(1 / rate) - 1} passing runs outside a fold"
    results = unmeasured(reason) | by_rate.get(rate, {})
    results |= {
        "auroc": auroc_estimate(bootstrap, validation.scores, runs.failed),
        "auprc": auprc_estimate(bootstrap, validation.scores, runs.failed),
        "threshold": validation.threshold_to_deploy(rate),
        "roc": roc.round(4),
        "precision": precision.round(4),
        "by_rate": [{"target": target} | found for target, found in by_rate.items()],
        "by_step": _by_step(validation, bootstrap),
        "by_model": _by_model(validation, bootstrap),
    }
    if rule := validation.detector.rule:
        alarms = Alarms.at(runs, validation.prefixes >= rule)
        results["rule"] = {"alarm_at": rule} | _of_alarms(alarms, bootstrap)
    if not validation.detector.baseline:
        results["over_baseline"] = _over_baseline(validation, settings, bootstrap)
    return results


def _of_alarms(alarms: Alarms, bootstrap: Bootstrap) -> Json:
    failed, warning = alarms.runs.failed, alarms.runs.lengths - alarms.step
    return {
        "recall": bootstrap.rate(alarms.raised, failed),
        "false_alarm_rate": bootstrap.rate(alarms.raised, ~failed),
        "warning_steps": bootstrap.mean(warning, alarms.raised & failed),
        "spend_saved": _of_failing_spend(bootstrap.rate, alarms.saved, alarms.runs),
    }


def _of_failing_spend(share: Callable[..., Estimate], dollars: Floats, runs: Runs) -> Estimate:
    """As a share of what failing runs spent, over those whose cost is known."""
    known = runs.failed & np.isfinite(runs.costs)
    part, whole = np.where(known, dollars, 0), np.where(known, runs.costs, 0)
    if not whole.any():
        return Estimate.undefined("no failing run has a cost")
    return replace(share(part, whole), n=int(known.sum()))


def _over_baseline(validation: CrossValidation, settings: Escalation, bootstrap: Bootstrap) -> Json:
    """Paired differences from the baseline with the higher AUROC on the same runs."""
    runs, failed = validation.runs, validation.runs.failed
    baselines = [
        CrossValidation.of(one, runs, settings) for one in BASELINES if one.covers(runs).all()
    ]
    better = max(baselines, key=lambda baseline: float(auroc(baseline.scores, failed)))
    lead = float(auroc(validation.scores, failed) - auroc(better.scores, failed))
    draws = [resampled_auroc(bootstrap, one.scores, failed) for one in (validation, better)]
    own, its = (one.alarms[settings.false_alarm_rate] for one in (validation, better))
    return {
        "baseline": better.detector.name,
        "auroc": percentile(lead, draws[0] - draws[1], len(runs)),
        "recall": bootstrap.difference(own.raised.astype(float) - its.raised, failed),
        "spend_saved": _of_failing_spend(bootstrap.difference, own.saved - its.saved, runs),
    }


def _by_step(validation: CrossValidation, bootstrap: Bootstrap) -> list[Json]:
    """The AUROC after so many steps, among the runs that go on. Length alone scores one half."""
    runs, points = validation.runs, []
    for steps in HORIZONS:
        going = runs.lengths > steps
        if min((going & runs.failed).sum(), (going & ~runs.failed).sum()) < MIN_RUNS_AT_A_HORIZON:
            break
        scores = runs.highest(np.where(runs.step <= steps, validation.prefixes, UNSCORED))
        skill = auroc_estimate(bootstrap, np.where(going, scores, np.nan), runs.failed)
        points.append({"steps": steps, "auroc": skill})
    return points


def _by_model(validation: CrossValidation, bootstrap: Bootstrap) -> dict[str, Estimate]:
    models = validation.runs.table["model"]
    return {
        model: auroc_estimate(
            bootstrap, np.where(models == model, validation.scores, np.nan), validation.runs.failed
        )
        for model in models.unique().sort()
    }
