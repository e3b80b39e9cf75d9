"""Calibration, model by model. In a pool, one model's boasts cancel another's modesty."""

from dataclasses import replace

import polars as pl

from routeaudit.config.deliberation import Deliberation
from routeaudit.deliberation import undecided
from routeaudit.deliberation.evidence import Evidence, status_of
from routeaudit.deliberation.measures import Sample
from routeaudit.deliberation.ratios import CONFIDENCE, JUDGED_AS, SCORED, prepared
from routeaudit.results.deliberation import ModelCalibration, Recalibration, Status
from routeaudit.results.estimate import Estimate

MOST_MODELS = 20
REST = "the other models"
# The share of the squared error of quoting a model's accuracy that a useful score must remove.
MIN_SKILL = 0.01


def with_judged_models(graded: pl.DataFrame) -> pl.DataFrame:
    """`judged_as` is a row's model. Past the commonest, as with an id per sample, it is `REST`."""
    stated = prepared(graded).filter(SCORED)["model"].value_counts()
    common = stated.sort("count", "model", descending=[True, False])["model"].head(MOST_MODELS)
    alone = pl.col("model").is_in(common.implode())
    return graded.with_columns(judged_as=pl.when(alone).then("model").otherwise(pl.lit(REST)))


def by_model(
    pool: Sample, graded: pl.DataFrame, settings: Deliberation, tries: int, seed: int
) -> list[ModelCalibration]:
    """The highest error first. `tries` is the number of settings in the study."""
    models = pool.polls.filter(SCORED)["judged_as"].unique().sort()
    found = []
    for model in models:
        own = model == JUDGED_AS
        rows = pool.polls.filter(own, CONFIDENCE.is_not_null())
        sample = pool if len(rows) == len(pool.polls) else Sample.of(rows, settings.resamples, seed)
        metrics = sample.calibration()
        clusters = rows.filter(SCORED)["unit"].n_unique()
        evidence = Evidence(metrics["ece"], clusters, undecided.ece_bounds(graded.filter(own)))
        status, why = _status(evidence, settings.max_ece, tries, len(models))
        calibration = ModelCalibration(
            model=model,
            status=status,
            why_undecided=why.strip() or None,
            recalibration=_recalibration(metrics["brier_skill"]),
            metrics=metrics,
            reliability=sample.reliabilities,
        )
        if model == REST and status == "PASS":
            why = "They are too many to judge one by one: name each poll's model in `model`."
            calibration = replace(calibration, status="UNDECIDED", why_undecided=why)
        found.append(calibration)
    return sorted(found, key=lambda one: -one.metrics["ece"].point)


def _status(evidence: Evidence, limit: float, tries: int, models: int) -> tuple[Status, str]:
    """Any one model fails the pool, but all must pass, so only a fail allows for their number."""
    side, why = evidence.side(limit, tries * (models if evidence.found.point > limit else 1))
    return status_of(side, passing=-1), why


def _recalibration(skill: Estimate) -> Recalibration | None:
    """A map that ignores the score has no calibration error either, so that is no test of it."""
    if skill.value is None:
        return None
    if skill.above(MIN_SKILL):
        return "informative"
    return "flat" if skill.value <= MIN_SKILL else "unproven"
