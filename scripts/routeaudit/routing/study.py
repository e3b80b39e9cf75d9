"""The routing study: evidence in, its result and its policies out."""

from dataclasses import dataclass

import numpy as np

from routeaudit.policy import Policy
from routeaudit.policy.tasks import fingerprint
from routeaudit.results.diagnostics import Control
from routeaudit.results.recommendation import Assessment, SequentialDecision
from routeaudit.results.routing import (
    FRONTIER,
    LEARNED,
    ORACLE,
    SINGLE,
    CumulativeRegret,
    LadderSummary,
    RoutingResult,
)
from routeaudit.routing import models, notes
from routeaudit.routing.backtest import Backtests
from routeaudit.routing.candidates import level_for_all
from routeaudit.routing.check import measure_check
from routeaudit.routing.confirmation import confirmed, figures_of
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.gate import kill_gate
from routeaudit.routing.imputation import imputed_view
from routeaudit.routing.ladder_summary import summarise_ladder
from routeaudit.routing.live_plan import live_plan
from routeaudit.routing.recommendation import Advice, recommend, recommend_sequentially
from routeaudit.routing.saving import saving_of
from routeaudit.routing.strategies import LEARNERS
from routeaudit.routing.strategy_table import StrategyTable
from routeaudit.routing.summary import closing_summary
from routeaudit.routing.trade_offs import describe_segments, trade_offs

REGRET_POINTS = 50
_STOPPED_EARLY = (
    "Buying stops once the test decides, so the intervals below are only a rough guide."
)


@dataclass(frozen=True)
class RoutingStudy:
    result: RoutingResult
    policy: Policy
    """The verdict's: the strategy that passed, or the frontier alone where none did."""
    policies: dict[str, Policy]
    """Each strategy that can be deployed, with its status."""


def study_routing(
    evidence: Evidence,
    control: Control | None = None,
    sequential: tuple[SequentialDecision, Policy] | None = None,
) -> RoutingStudy:
    """`sequential` is the decision of `until_decided`, and the policy that it tested."""
    pool, settings, summary = evidence.pool, evidence.settings, evidence.summary
    bootstrap, everywhere = evidence.bootstrap, evidence.bootstrap_of_all
    backtests = Backtests.of(evidence, with_saved=not sequential)
    table = StrategyTable(backtests, bootstrap)
    if sequential:
        decision, tested = sequential
        frontier = Policy.ladder([pool.lineup.frontier])
        advice = recommend_sequentially(
            decision, {FRONTIER: frontier, decision.strategy: tested}, [*evidence.saved]
        )
    else:
        advice = recommend(backtests)
    learned = summarise_ladder(evidence, bootstrap) if backtests.get(LEARNED) else None
    gates, described = (
        [] if sequential else kill_gate(table),
        models.describe_models(table, everywhere),
    )
    rows = table.rows()
    said, final = confirmed(advice.recommendation, rows, evidence, again=not sequential)
    result = RoutingResult(
        **vars(said),
        decision=final,
        live_plan=live_plan(said.verdict.strategy, backtests),
        saving=saving_of(said.verdict.strategy, backtests, rows),
        same_play=backtests.same_play,
        strictest_level=level_for_all(backtests),
        simulated=summary.simulated,
        tasks=int(pool.shared.sum()),
        all_tasks=len(pool.matrix),
        tasks_with_tokens=int((pool.on_shared.input_tokens[:, pool.scored] > 0).all(axis=1).sum()),
        has_scores=pool.matrix.has_scores,
        margin=evidence.tightest_margin,
        frontier=pool.lineup.frontier.model,
        frontier_by=pool.frontier_by,
        cheapest=pool.lineup.models[0].model,
        cost_basis=pool.matrix.cost_basis,
        verifier=evidence.verifier,
        rates=evidence.check.rates,
        check=measure_check(pool.measured),
        held_out="groups" if evidence.features.grouped else "random folds",
        settings=settings,
        left_out=pool.left_out,
        droppable=_droppable(learned, advice, evidence),
        warnings=[*[_STOPPED_EARLY] * bool(sequential), *notes.warnings(backtests)],
        choices=summary.choices,
        notes=[*summary.choices, *summary.notes, *filter(None, [notes.spend(evidence)])],
        spend=summary.spend,
        subset_note=notes.subset_note(pool),
        zero_costs=notes.zero_costs(pool),
        control=control,
        strategies=rows,
        zero_router=[row.name.removeprefix(SINGLE) for row in table.zero_router],
        area_under_curve=table.areas(),
        gate=gates,
        models=described,
        arms=models.describe_arms(pool, everywhere),
        replicates=models.replicate_agreement(evidence.cells),
        solves=models.solve_patterns(pool),
        imputed=imputed_view(evidence, everywhere),
        cumulative_regret=_cumulative_regret(backtests),
        learned=learned,
        trade_offs=trade_offs(backtests),
        segments=describe_segments(backtests),
        summary=closing_summary(
            advice.recommendation.verdict.strategy, gates, described, notes.spend(evidence)
        ),
    )
    return _with_policies(result, advice.policies, evidence)


def _with_policies(
    result: RoutingResult, fitted: dict[str, Policy], evidence: Evidence
) -> RoutingStudy:
    seen = " ".join(map(fingerprint, evidence.features.ids)) if fitted.keys() & LEARNERS else ""

    def labelled(name: str, assessment: Assessment) -> Policy:
        policy = fitted[name]
        label = {
            "strategy": name,
            "status": assessment.status,
            "if_verified": assessment.if_verified,
            "sentence": assessment.sentence,
            "frontier": result.frontier,
            "frontier_arm": evidence.pool.lineup.frontier.arm,
            "backtest": figures_of(name, result.strategies, evidence),
            "simulated": result.simulated or policy.simulated,
            "learned_on": seen if name in LEARNERS else policy.learned_on,
        }
        return policy.model_copy(update=label)

    policies = {name: labelled(name, result.assessments[name]) for name in fitted}
    return RoutingStudy(
        result, labelled(result.verdict.strategy or FRONTIER, result.policy), policies
    )


def _droppable(learned: LadderSummary | None, advice: Advice, evidence: Evidence) -> list[str]:
    said = advice.recommendation
    named = {FRONTIER, said.verdict.strategy, said.if_verified.strategy, *evidence.saved}
    policies = [policy for name, policy in advice.policies.items() if name in named]
    used = {step.model for policy in policies for step in policy.rule.steps}
    # While the verdict is open, a model that it is waiting on may yet be the one to use.
    if not learned or said.verdict.status not in ("PASS", "FAIL"):
        return []
    return [model for model in learned.policies[0].unused if model not in used]


def _cumulative_regret(backtests: Backtests) -> CumulativeRegret | None:
    """Over the tasks in a seeded order, at evenly spaced points."""
    evidence, oracle = backtests.evidence, backtests.get(ORACLE)
    if not oracle or not evidence.pool.matrix.in_dollars:
        return None
    order = np.random.default_rng(evidence.seed).permutation(np.flatnonzero(evidence.pool.shared))
    points = np.unique(np.linspace(0, len(order), REGRET_POINTS + 1).astype(int))
    curves, weight = {}, evidence.settings.cost_weight
    for row in backtests.rows:
        regret = oracle.passed - row.passed + weight * (row.cost - oracle.cost)
        curves[row.name] = np.append(0, regret[order].cumsum())[points].round(3).tolist()
    return CumulativeRegret(points.tolist(), curves)
