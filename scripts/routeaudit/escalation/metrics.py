"""The escalation study: a table of steps in, each detector's skill and the verdict out."""

from dataclasses import replace

import polars as pl

from routeaudit.config.escalation import Escalation
from routeaudit.escalation import named, notes, skill
from routeaudit.escalation.cross_validation import CrossValidation
from routeaudit.escalation.detectors import DETECTORS, LEARNED, Detector
from routeaudit.escalation.final_model import final_model
from routeaudit.escalation.grouping import bootstrap_of
from routeaudit.escalation.headline import verdict
from routeaudit.escalation.learned import LearnedScorer
from routeaudit.escalation.null import PermutationNull
from routeaudit.escalation.replay import replay_handovers
from routeaudit.escalation.runs import Runs
from routeaudit.escalation.signals import signals
from routeaudit.escalation.status import Decision, decide, too_few
from routeaudit.escalation.successors import UNPRICED, Billing, Successors
from routeaudit.escalation.timelines import timelines
from routeaudit.results.escalation import (
    DetectorResult,
    EscalationResult,
    Handover,
    LearnedModel,
    NullBand,
    UntestedHandover,
)
from routeaudit.results.steps import StepSummary
from routeaudit.results.storage import Pending
from routeaudit.tables.steps import runs_of
from routeaudit.words import count, listing


def measure(
    table: pl.LazyFrame,
    summary: StepSummary,
    groups: dict[str, str],
    cells: pl.DataFrame | None,
    settings: Escalation,
    seed: int,
    billing: Billing = UNPRICED,
) -> EscalationResult | Pending:
    """`groups` has tasks' groups, and `cells` the outcomes of models that could take one over."""
    steps = signals(table).collect(engine="streaming")
    if steps.is_empty():
        return Pending(headline="No verdict: there are no runs yet.", simulated=summary.simulated)
    runs = Runs.of(steps, groups, seed)
    altered = runs_of(steps).filter(authentic=False)["task"]
    detectors = [*DETECTORS, *named.detectors(settings)]
    covered = {detector.name: runs.where(detector.covers(runs)) for detector in detectors}
    leaks = {name: why for name in settings.detectors if (why := named.leak(name, covered[name]))}
    validations = {
        detector.name: CrossValidation.of(detector, covered[detector.name], settings)
        for detector in detectors
        if altered.is_empty()
        and covered[detector.name].can_be_folded
        and detector.name not in leaks
    }
    decisions, controls = decide([*validations.values()], runs, settings.permutations, seed)
    rows: list[DetectorResult] = []
    for detector in detectors:
        own = covered[detector.name]
        if validation := validations.get(detector.name):
            rows.append(skill.scored(validation, decisions[detector.name], settings, seed))
        else:
            decision = _why_unscored(detector, own, altered, leaks.get(detector.name))
            rows.append(skill.unscored(detector, own, decision))

    doubted = runs.table["last_cost"].count() > 0
    decided = verdict(rows, covered)
    learned, null_band = _about_learned(validations.get(LEARNED.name), settings, seed)
    successors = None if cells is None else Successors.of(cells, billing)
    policy = _handovers(validations, decided.detector, successors, settings, seed)
    warnings = [f"`{name}` isn't scored: {why}." for name, why in leaks.items()]
    warnings += notes.warnings(runs)
    if successors and any(isinstance(handover, Handover) for handover in policy):
        warnings += successors.warnings(runs.table)
    return EscalationResult(
        headline=decided.sentence,
        verdict=decided,
        runs=len(runs),
        failures=int(runs.failed.sum()),
        tasks=runs.table["task"].n_unique(),
        held_out="groups" if runs.grouped else "tasks",
        settings=settings,
        warnings=warnings + summary.warnings,
        detectors=rows,
        controls=controls,
        policy=policy,
        timelines=timelines(runs, seed) if altered.is_empty() else None,
        learned=learned,
        null_band=null_band,
        imported=replace(summary.imported, spend=None) if doubted else summary.imported,
        simulated=summary.simulated,
    )


def _why_unscored(detector: Detector, runs: Runs, altered: pl.Series, leak: str | None) -> Decision:
    if len(altered):
        tasks = listing(altered.unique().sort())
        reason = f"the recorded hash doesn't match {count(len(altered), 'run')}, on {tasks}"
        return Decision("AUTHENTICITY_FAILED", reason)
    if leak:
        return Decision("INSUFFICIENT_DATA", leak)
    if len(runs):
        return too_few(runs)
    return Decision("INSUFFICIENT_DATA", f"no run has {detector.needs.what}")


def _handovers(
    validations: dict[str, CrossValidation],
    leader: str | None,
    successors: Successors | None,
    settings: Escalation,
    seed: int,
) -> list[Handover | UntestedHandover]:
    """Where no detector has skill, the replay is judged on the step count."""
    if successors is None or not validations:
        return []
    judged = validations[leader or "steps"]
    others = [v for v in validations.values() if v.detector.deployable and v is not judged]
    return replay_handovers([judged, *others], successors, settings, seed)


def _about_learned(
    validation: CrossValidation | None, settings: Escalation, seed: int
) -> tuple[LearnedModel, NullBand] | tuple[None, None]:
    if not validation or not isinstance(validation.scorer, LearnedScorer):
        return None, None
    bootstrap = bootstrap_of(validation.runs.table, settings.resamples, seed)
    null = PermutationNull.of(validation.runs, True, settings.permutations, seed)
    return final_model(validation.scorer, bootstrap), null.band(validation.scorer)
