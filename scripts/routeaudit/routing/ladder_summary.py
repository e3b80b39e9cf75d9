"""The learned ladder beside its baselines: what it is, what it saves, and how far to trust it."""

from collections.abc import Sequence

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.verifier import Verifier
from routeaudit.policy import Policy
from routeaudit.results.routing import Baseline, LadderSummary, LearnedLadder
from routeaudit.routing.break_even import verifier_limits
from routeaudit.routing.check import Check
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.learners.ladder import ladder_models, learn_ladder, rung_acceptance
from routeaudit.routing.learners.ladder_search import Curve, simple_ladders
from routeaudit.routing.player import Ladders, play
from routeaudit.routing.replay import held_out
from routeaudit.routing.replicates import over_replicates
from routeaudit.stats.bootstrap import Bootstrap

EXAMPLE_VERIFIERS = [
    Verifier(false_accept=0.1),
    Verifier(false_accept=0.25, false_reject=0.05),
]
CURVE_OFFSETS = np.linspace(-0.15, 0.1, 26).round(2)


def summarise_ladder(evidence: Evidence, bootstrap: Bootstrap) -> LadderSummary:
    own = UnderVerifier(evidence)
    assumed = evidence.verifier == "unknown" and not evidence.pool.matrix.has_scores
    examples = EXAMPLE_VERIFIERS if assumed else []
    cases = [own, *(UnderVerifier(evidence, verifier) for verifier in examples)]
    played = (
        own.per_task(held_out(own.by_fold(offset), evidence.folds, evidence.pool))
        for offset in CURVE_OFFSETS
    )
    points = {(float(cost.sum()), float(passed.mean())) for cost, passed in played}
    simple, published = (
        [*zip(curve.cost.tolist(), curve.quality.tolist(), strict=True)]
        for curve in own.baselines.values()
    )
    return LadderSummary(
        policies=[case.describe(bootstrap) for case in cases],
        curves={"held_out": sorted(points), "simple": simple, "published": published},
    )


class UnderVerifier:
    """The search and its baselines, for the study's check or for other rates of error."""

    def __init__(self, evidence: Evidence, verifier: Verifier | None = None) -> None:
        self.evidence, self.verifier, self.pool = evidence, verifier, evidence.pool
        self.check = Check.of(self.pool.matrix, verifier) if verifier else evidence.check
        self.accepted = rung_acceptance(self.check, self.pool)[self.pool.shared]
        self.baselines = self._baselines()

    def by_fold(self, offset: float = 0) -> list[Policy]:
        return [learn_ladder(fold.training, self.verifier, offset) for fold in self.evidence.folds]

    def per_task(self, ladders: Ladders) -> tuple[Floats, Floats]:
        matrix = self.pool.on_shared
        played = play(ladders.rows(self.pool.shared), self.accepted, matrix)
        return played.cost(matrix.cost), played.passed(matrix.passed)

    def describe(self, bootstrap: Bootstrap) -> LearnedLadder:
        pool, matrix, by_fold = self.pool, self.pool.on_shared, self.by_fold()
        policy = learn_ladder(self.evidence.whole, self.verifier)
        cost, passed = self.per_task(ladders := held_out(by_fold, self.evidence.folds, pool))
        used = {step.model for found in [policy, *by_fold] for step in found.rule.steps}
        at_equal_rate = {name: c.cost_of(passed.mean()) for name, c in self.baselines.items()}
        false_reject, margin = (
            self.check.rates.false_reject,
            self.evidence.tightest_margin,
        )
        return LearnedLadder(
            verifier=policy.verifier,
            in_words=policy.rule.in_words(),
            pass_rate=bootstrap.rate(passed),
            difference=bootstrap.difference(passed - matrix.passed[:, pool.frontier]),
            cost=bootstrap.mean(cost).scaled(len(cost)),
            relative_cost=bootstrap.mean(cost, matrix.cost[:, pool.frontier]),
            baseline_costs={n: c if np.isfinite(c) else None for n, c in at_equal_rate.items()},
            folds=len(by_fold),
            folds_agreeing=sum(_main_models(found) == _main_models(policy) for found in by_fold),
            unused=[step.model for step in pool.lineup.models if step.model not in used],
            **vars(verifier_limits(ladders, pool, false_reject, margin)),
        )

    def _baselines(self) -> dict[Baseline, Curve]:
        """In sample, with total cost. The published cascades are those that end on the frontier."""
        matrix, models, frontier = self.pool.on_shared, ladder_models(self.pool), self.pool.frontier
        simple = simple_ladders(models, frontier)
        published = [ladder for ladder in simple if ladder[-1] == frontier or ladder == simple[0]]
        # Each is the start of the price-order ladder, and then one last model.
        in_order = over_replicates(Ladders.fixed(len(matrix), models), matrix, exact=False)
        played = play(in_order, self.accepted, matrix)
        passed, cost = (in_order.at_rungs(values) for values in (matrix.passed, matrix.cost))
        gained = np.einsum("dtr,dtr->r", played.kept, passed)
        spent = np.einsum("dtr,dtr->r", played.tried, cost + played.checks)
        ending = [np.einsum("dtr,dtm->rm", played.tried, v, optimize=True) for v in (passed, cost)]

        def value(ladder: Sequence[int]) -> tuple[float, float]:
            at = len(ladder) - 1, models.index(ladder[-1])
            solved = gained[: at[0]].sum() + ending[0][at]
            return solved / len(matrix), spent[: at[0]].sum() + ending[1][at]

        values = {ladder: value(ladder) for ladder in simple}
        steps = [matrix.step(model) for model in range(len(matrix.models))]
        return {
            "simple": Curve.of(values, steps),
            "published": Curve.of({ladder: values[ladder] for ladder in published}, steps),
        }


def _main_models(policy: Policy) -> list[str]:
    """The models, in order, of the ladder that most tasks take."""
    return [step.model for step in max(policy.ladders or [], key=lambda one: one.share).steps]
