"""One strategy against the frontier, a task at a time: the cells that they need, and the result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.config.policy import Policy
from routeaudit.config.registry import Model, Registry
from routeaudit.config.routing import Routing
from routeaudit.errors import InputError, suggest
from routeaudit.routing.evidence import prepare
from routeaudit.routing.ladder import PERFECT, Ladders, Play, accepts, play
from routeaudit.routing.strategies import POLICY, SINGLE
from routeaudit.tables.columns import schema
from routeaudit.tables.outcomes import DEFAULT_ARM, conform
from routeaudit.tables.tasks import TASKS

UNFITTED = ["always_cheap", "price_cascade", "session_cascade"]
Arm = tuple[str, str | None]
Results = Mapping[Arm, tuple[bool, float]]
"""Whether each of a task's graded cells passed, and its cost."""


class Rung(NamedTuple):
    arm: Arm
    cap: float = np.inf


class Pair(NamedTuple):
    """One task. With a verifier that errs, the strategy's figures are expectations."""

    passed: float
    frontier_passed: float
    cost: float
    frontier_cost: float
    spend: float
    """What it took to buy the cells behind these."""


@dataclass(frozen=True)
class PairedComparison:
    name: str
    frontier: Arm
    ladders: list[list[Rung]]
    """Several only for a policy that mixes them."""
    settings: Routing
    policy: Policy | None = None

    @classmethod
    def of(
        cls, name: str, models: list[str], frontier: str, registry: Registry, settings: Routing
    ) -> Self:
        """`models` are cheapest first."""
        known = {model: registry.models.get(model, Model()) for model in models}
        policies = {POLICY + path.stem: path for path in settings.policies}
        choices = [*UNFITTED, *(SINGLE + model for model in models), *policies]
        if name not in choices:
            problem = f"'{name}' is no fixed ladder, single model or policy of `routing.policies`"
            raise InputError("strategy", problem, suggest(name, choices))
        policy = Policy.load(policies[name]) if name in policies else None
        ladders = _saved(policy, known) if policy else [_named(name, known, frontier, settings)]
        control = frontier, known[frontier].default_arm
        if all(ladder == [Rung(control)] for ladder in ladders):
            remedy = "Name a cheaper one, or another `routing.control_model`."
            raise InputError("strategy", f"{name} is just the frontier, {frontier}", remedy)
        return cls(name, control, ladders, settings, policy)

    @property
    def cascades(self) -> bool:
        return any(len(ladder) > 1 for ladder in self.ladders)

    @property
    def models(self) -> set[str]:
        return {self.frontier[0], *(rung.arm[0] for ladder in self.ladders for rung in ladder)}

    def has_seen(self, tasks: list[str]) -> list[bool]:
        return self.policy.has_seen(tasks) if self.policy else [False] * len(tasks)

    def needs(self, task: str, results: Results) -> dict[Arm, bool]:
        """The cells to have, and whether each is certain or awaits a lower rung's result."""
        rungs, played, _ = self._play(task, results)
        needed: dict[Arm, bool] = {}
        for rung, chance in zip(rungs, played.tried.ravel(), strict=True):
            if chance != 0:
                needed.setdefault(rung.arm, not np.isnan(chance))
        return needed | {self.frontier: True}

    def pair(self, task: str, results: Results) -> Pair | None:
        """None while a cell is lacking."""
        needed = self.needs(task, results)
        if not needed.keys() <= results.keys():
            return None
        _, played, (passed, cost) = self._play(task, results)
        own = played.final(played.ladders.at_rungs(passed) * (played.ran == 1)).item()
        bill = played.billed(played.ladders.at_rungs(cost) * played.ran).item()
        frontier_passed, frontier_cost = results[self.frontier]
        spend = sum(results[arm][1] for arm in needed)
        return Pair(own, float(frontier_passed), bill, frontier_cost, spend)

    def _play(self, task: str, results: Results) -> tuple[list[Rung], Play, Floats]:
        rungs = self.ladders[0]
        if self.policy:
            options = [ladder.steps for ladder in self.policy.ladders]
            rungs = self.ladders[options.index(self.policy.steps_for(task))]
        arms, caps = zip(*rungs, strict=True)
        cells = np.array([results.get(arm, (np.nan, np.nan)) for arm in arms], float).T[:, None]
        columns = np.array([[[*map(arms.index, arms)]]])
        ladder = Ladders(columns, np.ones((1, 1)), np.array([[caps]]))
        accepted = accepts(cells[0], self.settings.verifier or PERFECT)
        return rungs, play(ladder, accepted, cells[1]), cells


def _saved(policy: Policy, models: dict[str, Model]) -> list[list[Rung]]:
    for step in (step for ladder in policy.ladders for step in ladder.steps):
        if step.model not in models:
            problem = f"the policy tries '{step.model}', which is no model of the study"
            raise InputError("strategy", problem, suggest(step.model, models))
    return [
        [Rung((s.model, models[s.model].default_arm), s.max_cost or np.inf) for s in ladder.steps]
        for ladder in policy.ladders
    ]


def _named(name: str, models: dict[str, Model], frontier: str, settings: Routing) -> list[Rung]:
    """The ladder that routing itself plans for a task on which every cell is measured."""
    defaults = {model: entry.default_arm or DEFAULT_ARM for model, entry in models.items()}
    rows = [
        {"task": "any", "model": model, "arm": arm, "replicate": 0, "passed": True, "cost": rank}
        for rank, (model, entry) in enumerate(models.items(), 1)
        for arm in {defaults[model], *entry.arms}
    ]
    cells, tasks = conform(pl.DataFrame(rows)).drop("row"), pl.DataFrame(schema=schema(TASKS))
    settings = settings.model_copy(update={"control_model": frontier, "cost": "billed"})
    planner, _ = prepare(cells, defaults, tasks, None, Registry(models=models), settings, 0)
    matrix, rungs = planner.pool.matrix, []
    for column in planner.plan(name).ladders.rungs[0, 0]:
        model, arm = matrix.models[matrix.arms[column][0]], matrix.arms[column][1]
        rungs.append(Rung((model, models[model].default_arm if arm == defaults[model] else arm)))
    return rungs
