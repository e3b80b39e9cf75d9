"""Strategies played against the matrix: what each passes and costs on each task."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from routeaudit.arrays import Bools, Floats
from routeaudit.errors import InputError, suggest
from routeaudit.policy import Policy
from routeaudit.policy.ladder import NO_RUNG
from routeaudit.policy.tasks import Need
from routeaudit.results.routing import FRONTIER, ORACLE, SESSION, SINGLE, Requirement
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.features import HINDSIGHT_SCALE, NotGiven, Unavailable
from routeaudit.routing.player import Ladders, Play, acceptance, play
from routeaudit.routing.pool import Pool
from routeaudit.routing.replay import held_out, replay
from routeaudit.routing.strategies import LEARNERS, STRATEGIES, fit
from routeaudit.stats.comparison import Paired, Sides
from routeaudit.words import count

SAMPLED_RUNG = "would go on from a model that is only sampled"
_REQUIREMENTS: dict[Need, Requirement] = {
    "text": "embedder",
    "difficulty": "judge",
    "check": "verifier",
}


@dataclass(frozen=True)
class Backtest:
    """On every task of the study, with NaN where a cell that it needs is missing."""

    name: str
    policy: Policy | None
    """Fitted on all tasks. None where it takes hindsight, which no deployment has."""
    needs: list[Requirement]
    pool: Pool
    play: Play
    overhead: Floats | float = 0.0
    """USD per task before any attempt."""

    @property
    def ladders(self) -> Ladders:
        return self.play.ladders

    @cached_property
    def passed(self) -> Floats:
        return self.play.passed(self.pool.matrix.passed)

    @cached_property
    def cost(self) -> Floats:
        return self.play.cost(self.pool.matrix.cost) + self.overhead

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.passed + self.cost)

    def under(self, accepted: Floats) -> "Backtest":
        """The same ladders, with another check."""
        return replace(self, play=play(self.ladders, accepted, self.pool.matrix.cost))

    def against(self, reference: "Backtest") -> Paired:
        pool, rungs = self.pool, (self.ladders.rungs, reference.ladders.rungs)
        sampled = [m for m in np.flatnonzero(pool.audited) if any(m in used for used in rungs)]
        return Paired.with_gaps(
            Sides(self.passed, reference.passed),
            Sides(self.cost, reference.cost),
            [pool.matrix.probability[:, model] for model in sampled],
        )


def backtest(name: str, evidence: Evidence, accepted: Floats) -> Backtest:
    """A learner is fitted again for each fold, so no task meets a policy that has seen it."""
    pool, features = evidence.pool, evidence.features
    if name == ORACLE:
        return Backtest(name, None, ["hindsight"], pool, _play(_oracle(pool), pool, accepted))
    policy = fit(name, evidence)
    if name in LEARNERS:
        if len(evidence.folds) < 2:
            raise Unavailable("needs more tasks to learn from")
        policies = [LEARNERS[name](fold.training) for fold in evidence.folds]
        ladders = held_out(policies, evidence)
    else:
        for column in {*policy.needs} - {"check"}:
            features.require(column)
        policies, ladders = [], replay(policy, features.tasks, pool)

    wanted = {need for fitted in (policy, *policies) for need in fitted.needs}
    needs = [requirement for need, requirement in _REQUIREMENTS.items() if need in wanted]
    judged = "judge" in needs
    overhead = features.judge_bills() * (pool.matrix.cost_basis != "list_price") if judged else 0.0
    played = _play(ladders, pool, accepted)
    if (judged and features.difficulty_scale == HINDSIGHT_SCALE) or any(
        policy.has_seen(features.ids)
    ):
        needs = ["hindsight", *(need for need in needs if need != "judge")]
        return Backtest(name, None, needs, pool, played, overhead)
    return Backtest(name, policy, needs, pool, played, overhead)


def _oracle(pool: Pool) -> Ladders:
    if pool.audited.any():
        raise Unavailable("needs every cell, and an audit measures only some")
    matrix, models = pool.matrix, np.array(pool.scored)
    best = np.lexsort([matrix.cost[:, models], matrix.passed[:, models] != 1])[:, :1]
    return Ladders(models[best][None], np.ones((1, len(matrix))))


def _play(ladders: Ladders, pool: Pool, accepted: Floats) -> Play:
    if pool.audited.any():
        # A weighted value has the right mean, but its product with another has not.
        goes_on = ladders.rungs[..., 1:] != NO_RUNG
        if (np.isin(ladders.rungs[..., :-1], np.flatnonzero(pool.audited)) & goes_on).any():
            raise Unavailable(SAMPLED_RUNG)
    return play(ladders, accepted, pool.matrix.cost)


@dataclass(frozen=True)
class Backtests:
    """Of the strategies asked for, and of the three that others are measured against."""

    evidence: Evidence
    asked: list[str]
    played: dict[str, Backtest]
    reasons: dict[str, str]
    """Why a strategy has no row on the one task set."""

    @classmethod
    def of(cls, evidence: Evidence) -> "Backtests":
        pool, settings = evidence.pool, evidence.settings
        singles = [SINGLE + model for model in pool.matrix.models]
        for name in set(settings.strategies or []) - {*STRATEGIES, *singles, *evidence.saved}:
            remedy = suggest(name, [*STRATEGIES, *singles])
            raise InputError("routing.strategies", f"there is no strategy '{name}'", remedy)
        chosen = [n for n in STRATEGIES if n in (settings.strategies or [n]) or n == FRONTIER]
        chosen += evidence.saved
        accepted = acceptance(pool.matrix, settings.verifier)
        played, reasons, unlisted = {}, {}, set()
        for name in dict.fromkeys([*chosen, *singles, SESSION, ORACLE]):
            try:
                played[name] = backtest(name, evidence, accepted)
            except Unavailable as reason:
                reasons[name] = str(reason)
                if isinstance(reason, NotGiven) and name in LEARNERS and not settings.strategies:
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
    def deployable(self) -> list[Backtest]:
        """Those that were played, with or without gaps, and need no hindsight."""
        return [row for name in self.asked if (row := self.played.get(name)) and row.policy]
