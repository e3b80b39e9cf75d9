"""Strategies played against the matrix: what each passes and costs on each task."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from routeaudit.arrays import Bools, Floats
from routeaudit.errors import InputError, suggest
from routeaudit.policy import Policy
from routeaudit.policy.step import NO_RUNG
from routeaudit.policy.tasks import OF_THE_TASK
from routeaudit.results.estimate import EXACT, Reach
from routeaudit.results.routing import FRONTIER, LEARNED, ORACLE, SESSION, SINGLE, Requirement
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.features import HINDSIGHT_SCALE, NotGiven, Unavailable
from routeaudit.routing.player import Ladders, Play, play
from routeaudit.routing.pool import Pool
from routeaudit.routing.replay import held_out, replay
from routeaudit.routing.replicates import side_by_side
from routeaudit.routing.strategies import LEARNERS, STRATEGIES, TUNED, fit
from routeaudit.stats.paired import Paired, Readings, Sides, ratio_of_totals
from routeaudit.words import count

# The share of a backtested saving that the saved policy may lack before that counts.
LOST_SAVING = 0.1
SAMPLED_RUNG = "would go on from a model that is only sampled"
_REQUIREMENTS: dict[str, Requirement] = {
    "text": "embedder",
    "segment": "segment",
    "difficulty": "judge",
    "answer": "answers",
    "check": "verifier",
}


@dataclass(frozen=True)
class Backtest:
    """On every task of the study, with NaN where a cell that it needs is missing."""

    name: str
    policy: Policy | None
    """Fitted on all tasks. None where it takes hindsight, which no deployment has."""
    needs: list[Requirement]
    evidence: Evidence
    ladders: Ladders
    accepted: Floats
    """Each cell's chance of passing the check."""
    overhead: Floats | float = 0.0
    """USD per task before any attempt."""
    saved_cost: Floats | None = None
    """Where the policy would save clearly less than the folds' did: its own cost on each task."""

    @property
    def pool(self) -> Pool:
        return self.evidence.pool

    @cached_property
    def play(self) -> Play:
        return play(self.ladders, self.accepted, self.pool.matrix)

    @cached_property
    def passed(self) -> Floats:
        return self.play.passed(self.pool.matrix.passed)

    @cached_property
    def cost(self) -> Floats:
        return self.play.cost(self.pool.matrix.cost) + self.overhead

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.passed + self.cost)

    @cached_property
    def at_extremes(self) -> list["Backtest"]:
        """Where the check's rates are estimates: played at either end of each one's interval."""
        extremes = self.evidence.check.extremes
        if not (self.ladders.cascades and self.accepted is self.evidence.check.accepted):
            return []
        return [replace(self, accepted=accepted) for accepted in extremes]

    def reach(self, per_task: Callable[["Backtest"], Floats]) -> Reach:
        """How far that could move a mean. The two rates are estimated independently."""
        if not self.at_extremes:
            return EXACT
        shifts = [np.nanmean(per_task(other) - per_task(self)) for other in self.at_extremes]
        by_rate = np.reshape(shifts, (2, 2))
        down, up = (np.hypot(*(side * by_rate).max(axis=1).clip(0)) for side in (-1, 1))
        return Reach(float(down), float(up))

    @cached_property
    def cost_limits(self) -> tuple[Floats, Floats]:
        """The least and the most per task. Where a result is missing, it may stop or go on."""
        down, up = self.reach(lambda row: row.cost)
        if self.saved_cost is not None:
            up += float(np.nanmean(self.saved_cost - self.cost))
        if not (limits := self.pool.cost_limits):
            return self.cost - down, self.cost + up
        least, most = (
            play(self.ladders, np.nan_to_num(self.accepted, nan=stops), self.pool.matrix).cost(cost)
            for stops, cost in ((1, limits.low), (0, limits.high))
        )
        return least + self.overhead - down, most + self.overhead + up

    def worst_cost_ratio(self, reference: "Backtest") -> float | None:
        """On the one task set, with any cost in doubt against it. None unless that still saves."""
        shared = self.pool.shared
        most, its_least = self.cost_limits[1][shared].sum(), reference.cost_limits[0][shared].sum()
        return float(most / its_least) if most < its_least else None

    @cached_property
    def outcome(self) -> bytes:
        """Equal for two strategies that are the same play."""
        return self.passed.tobytes() + self.cost.tobytes()

    @property
    def models(self) -> list[str]:
        """Those that it tries on some task."""
        matrix, tried = self.pool.matrix, self.ladders.rungs[self.play.tried != 0]
        return [matrix.models[model] for model in np.unique(matrix.model_of[tried])]

    def against(self, reference: "Backtest") -> Paired:
        pool, rungs = self.pool, (self.ladders.rungs, reference.ladders.rungs)
        sampled = [m for m in np.flatnonzero(pool.audited) if any(m in used for used in rungs)]
        (least, most), (its_least, its_most) = self.cost_limits, reference.cost_limits
        cost = Readings(Sides(most, its_least), Sides(least, its_most))
        if self.outcome == reference.outcome and self.models == reference.models:
            cost = Readings(Sides(least, least), Sides(least, least))
        return Paired(
            Readings.of_quality(
                Sides(*(row.play.passed(pool.matrix.graded) for row in (self, reference)))
            ),
            cost,
            ratio_of_totals(Sides(self.cost, reference.cost)),
            float((self.known & reference.known).mean()),
            [pool.matrix.probability[:, model] for model in sampled],
            self.evidence.features.groups,
            self.reach(lambda row: row.passed),
        )


def backtest(name: str, evidence: Evidence) -> Backtest:
    """A learner is fitted again for each fold, so no task meets a policy that has seen it."""
    pool, features, accepted = evidence.pool, evidence.features, evidence.check.accepted
    if name == ORACLE:
        return Backtest(name, None, ["hindsight"], evidence, oracle(pool), accepted)
    policy = fit(name, evidence)
    if any(policy.has_seen(features.ids)):
        raise Unavailable("was learned on some of these tasks, so only the others can test it")
    if name in LEARNERS:
        if len(folds := evidence.whole.inner if name in TUNED else evidence.folds) < 2:
            raise Unavailable("needs more tasks to learn from")
        policies = [LEARNERS[name](fold.training) for fold in folds]
        ladders = held_out(policies, folds, pool)
    else:
        for column in {*policy.needs} & {*OF_THE_TASK} - {"segment"}:
            features.require(column)
        if "segment" in policy.needs and not features.table["segment"].count():
            features.require("segment")
        policies, ladders = [], replay(policy, features.tasks, evidence.whole.rows, pool)

    wanted = {need for fitted in (policy, *policies) for need in fitted.needs}
    needs = [requirement for need, requirement in _REQUIREMENTS.items() if need in wanted]
    if wanted - {*_REQUIREMENTS, "output_tokens"}:
        needs.append("signals")
    judged = "judge" in needs
    overhead = features.judge_bills() * (pool.matrix.cost_basis != "list_price") if judged else 0.0
    _require_a_check(ladders, "verifier" in needs, pool)
    if judged and features.difficulty_scale == HINDSIGHT_SCALE:
        needs = ["hindsight", *(need for need in needs if need != "judge")]
        return Backtest(name, None, needs, evidence, ladders, accepted, overhead)
    row = Backtest(name, policy, needs, evidence, ladders, accepted, overhead)
    return _held_to_its_policy(row, policy) if name in (LEARNED, *TUNED) else row


def _held_to_its_policy(row: Backtest, policy: Policy) -> Backtest:
    """A saving counts only as far as the policy that is saved would make it too."""
    evidence, pool = row.evidence, row.pool
    saved = replace(row, ladders=replay(policy, evidence.features.tasks, evidence.whole.rows, pool))
    own, final, frontier = (
        cost[pool.shared].sum()
        for cost in (row.cost, saved.cost, pool.matrix.cost[:, pool.frontier])
    )
    if not (own < frontier and final - own > LOST_SAVING * (frontier - own)):
        return row
    if policy.rule.steps == [pool.lineup.frontier] and not saved.ladders.cascades:
        return saved
    return replace(row, saved_cost=saved.cost)


def oracle(pool: Pool) -> Ladders:
    if pool.audited.any():
        raise Unavailable("needs every cell, and an audit measures only some")
    cells = side_by_side(pool.matrix, pool.scored)
    at = np.arange(len(pool.matrix))[:, None], cells
    best = np.lexsort([pool.matrix.cost[at], -np.nan_to_num(pool.matrix.passed[at])])[..., :1]
    return Ladders(np.take_along_axis(cells, best, -1), np.full(cells.shape[:2], 1 / len(cells)))


def _require_a_check(ladders: Ladders, cascades: bool, pool: Pool) -> None:
    if cascades and pool.matrix.has_scores and not pool.matrix.has_checks:
        raise NotGiven("needs a `verified` column, or `pass_at`, to know when a score will do")
    if pool.audited.any():
        # A weighted value has the right mean, but its product with another has not.
        goes_on = ladders.rungs[..., 1:] != NO_RUNG
        if (np.isin(ladders.rungs[..., :-1], np.flatnonzero(pool.audited)) & goes_on).any():
            raise Unavailable(SAMPLED_RUNG)


@dataclass(frozen=True)
class Backtests:
    """Of the strategies asked for, and of the three that others are measured against."""

    evidence: Evidence
    asked: list[str]
    played: dict[str, Backtest]
    reasons: dict[str, str]
    """Why a strategy has no row on the one task set."""

    @classmethod
    def of(cls, evidence: Evidence, with_saved: bool = True) -> "Backtests":
        pool, settings = evidence.pool, evidence.settings
        singles = [SINGLE + model for model in pool.matrix.models]
        for name in set(settings.strategies or []) - {*STRATEGIES, *singles, *evidence.saved}:
            remedy = suggest(name, [*STRATEGIES, *singles])
            raise InputError("routing.strategies", f"there is no strategy '{name}'", remedy)
        chosen = [n for n in STRATEGIES if n in (settings.strategies or [n]) or n == FRONTIER]
        chosen += evidence.saved if with_saved else []
        played, reasons, unlisted = {}, {}, set()
        for name in dict.fromkeys([*chosen, *singles, SESSION, ORACLE]):
            try:
                played[name] = backtest(name, evidence)
            except Unavailable as reason:
                reasons[name] = str(reason)
                if isinstance(reason, NotGiven) and name in STRATEGIES and not settings.strategies:
                    unlisted.add(name)
            else:
                if gaps := int((~played[name].known[pool.shared]).sum()):
                    reasons[name] = f"needs cells that are missing on {count(gaps, 'task')}"
        for model in set(range(len(singles))) - set(pool.scored):
            share = f"{pool.coverage[model]:.0%}"
            reasons[singles[model]] = f"left out: measured, with a cost, on {share} of the tasks"
        asked = [name for name in [*chosen, *singles] if name not in unlisted]
        return cls(evidence, asked, played, reasons)

    def get(self, name: str) -> Backtest | None:
        """The strategy, if it is scored on the one task set."""
        return None if name in self.reasons else self.played.get(name)

    @property
    def rows(self) -> list[Backtest]:
        return [self.played[name] for name in self.asked if name not in self.reasons]

    @property
    def same_play(self) -> dict[str, str]:
        """A single model stands for any strategy that comes to the same, and else the first."""
        plays: dict[Hashable, str] = {}
        rows = sorted(self.rows, key=lambda row: not row.name.startswith(SINGLE))
        first = {r.name: plays.setdefault((r.outcome, *r.models), r.name) for r in rows if r.policy}
        return {name: other for name, other in first.items() if other != name}

    @property
    def deployable(self) -> list[Backtest]:
        """Those that were played, with or without gaps, and need no hindsight."""
        return [row for name in self.asked if (row := self.played.get(name)) and row.policy]
