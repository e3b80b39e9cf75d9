"""One policy against the frontier, a task at a time: the cells that they need, and the result."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from routeaudit.arrays import Floats
from routeaudit.config.registry import Registry
from routeaudit.config.routing import Routing
from routeaudit.config.verifier import PERFECT, CheckSettings, Verifier
from routeaudit.errors import InputError, suggest
from routeaudit.policy import Policy, Step, load_policy
from routeaudit.policy.rules import LadderRule
from routeaudit.policy.tasks import Tasks
from routeaudit.results.routing import CHEAPEST, SAVED, SESSION, SINGLE
from routeaudit.routing.check import Rate, accepts
from routeaudit.routing.fixed import FIXED, Lineup
from routeaudit.routing.player import Ladders, Play, play
from routeaudit.stats.margin import Margin
from routeaudit.words import listing

UNFITTED = [CHEAPEST, "price_cascade", SESSION]
Arm = tuple[str, str | None]


class Graded(NamedTuple):
    passed: float
    cost: float
    calls: float = np.nan


Results = Mapping[Arm, Graded]
"""A task's graded cells."""


class _Cells(NamedTuple):
    """As a matrix of one task, with a column for each of the policy's steps."""

    passed: Floats
    cost: Floats
    calls: Floats
    check_cost: Floats


class Pair(NamedTuple):
    """One task. With a verifier that errs, the policy's figures are expectations."""

    passed: float
    frontier_passed: float
    cost: float
    frontier_cost: float
    spend: float
    """What it took to buy the cells behind these."""


@dataclass(frozen=True)
class Pairing:
    name: str
    policy: Policy
    lineup: Lineup
    settings: Routing
    _ladders: dict[str, Ladders] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, lineup: Lineup, arms: Collection[Arm], settings: Routing) -> Self:
        """`arms` are all the cells that a task can have."""
        pairing = cls(name, _policy(name, lineup, settings), lineup, settings)
        for model, arm in pairing.arms:
            if (model, arm) not in arms:
                problem = f"the policy tries '{Step(model=model, arm=arm)}', which the study lacks"
                known = [str(Step(model=model, arm=arm)) for model, arm in arms]
                raise InputError("strategy", problem, suggest(model, known))
        if lacking := [need for need in pairing.policy.needs if need not in ("text", "check")]:
            remedy = "Collect in mode full, and name the policy in `routing.policies`."
            raise InputError("strategy", f"this mode has no {listing(lacking)} to give it", remedy)
        if pairing.cascades:
            _require_bare_rates(settings)
        if pairing.arms == [pairing.frontier] and not pairing.policy.rule.steps[0].max_cost:
            remedy = "Name a cheaper one, or another `routing.control_model`."
            raise InputError("strategy", f"{name} is just the frontier, {lineup.frontier}", remedy)
        return pairing

    @classmethod
    def from_registry(
        cls, name: str, models: list[str], frontier: str, registry: Registry, settings: Routing
    ) -> Self:
        """`models` are cheapest first."""
        steps, higher, cells = {}, {}, set()
        for model in models:
            entry = registry.models.get(model)
            default, arms = (entry.default_arm, [*entry.arms]) if entry else (None, [])
            above = arms[arms.index(default) + 1 :] if default in arms else []
            steps[model] = Step(model=model, arm=default)
            higher[model] = [Step(model=model, arm=arm) for arm in above]
            cells |= {(model, arm) for arm in (default, *arms)}
        below = [steps[model] for model in models[: models.index(frontier)]]
        return cls.of(
            name, Lineup([*steps.values()], steps[frontier], below, higher), cells, settings
        )

    @property
    def frontier(self) -> Arm:
        return self.lineup.frontier.model, self.lineup.frontier.arm

    @property
    def arms(self) -> list[Arm]:
        """The cell of each of the policy's steps."""
        defaults = {step.model: step.arm for step in (*self.lineup.models, self.lineup.frontier)}
        return [(s.model, s.arm or defaults.get(s.model)) for s in self.policy.rule.steps]

    @property
    def margin(self) -> Margin:
        return Margin.of(self.settings.margin, self.settings.alpha)

    @property
    def rates(self) -> Verifier | None:
        stated = self.settings.verifier
        if not (stated and stated.has_rates):
            return None
        return Verifier.model_validate(stated.model_dump(exclude={"cost"}, exclude_none=True))

    @property
    def cascades(self) -> bool:
        return "check" in self.policy.needs

    @property
    def models(self) -> set[str]:
        return {model for model, _ in (self.frontier, *self.arms)}

    def needs(self, task: str, results: Results, text: str | None = None) -> dict[Arm, bool]:
        """The cells to have, and whether each is certain or awaits a lower rung's result."""
        arms, (played, _) = self.arms, self._play(task, results, text)
        needed: dict[Arm, bool] = {}
        for rung, chance in zip(played.ladders.rungs.ravel(), played.tried.ravel(), strict=True):
            if chance != 0:
                needed.setdefault(arms[rung], not np.isnan(chance))
        return needed | {self.frontier: True}

    def pair(self, task: str, results: Results, text: str | None = None) -> Pair | None:
        """None while a cell is lacking."""
        needed = self.needs(task, results, text)
        if not needed.keys() <= results.keys():
            return None
        (played, cells), frontier = self._play(task, results, text), results[self.frontier]
        own, bill = played.passed(cells.passed).item(), played.cost(cells.cost).item()
        spend = sum(results[arm].cost for arm in needed)
        return Pair(own, float(frontier.passed), bill, frontier.cost, spend)

    def _play(self, task: str, results: Results, text: str | None) -> tuple[Play, _Cells]:
        """On the branch that the task would draw in a deployment."""
        arms = self.arms
        if task not in self._ladders:
            rule, branch = self.policy.rule, self.policy.branch(task)
            assert isinstance(rule, LadderRule)
            mix = Ladders.of(rule, Tasks.one(text), [*map(arms.index, arms)])
            caps = None if mix.caps is None else mix.caps[[branch]]
            self._ladders[task] = Ladders(mix.rungs[[branch]], np.ones((1, 1)), caps)
        missing, stated = Graded(np.nan, np.nan), self.settings.verifier or CheckSettings()
        values = [(*results.get(arm, missing), stated.cost or 0) for arm in arms]
        cells, rates = _Cells(*np.array(values, float).T[:, None]), self.rates or PERFECT
        accepted = accepts(cells.passed, rates.false_accept, rates.false_reject)
        return play(self._ladders[task], accepted, cells), cells


def _require_bare_rates(settings: Routing) -> None:
    """The anytime-valid test has no room for error in the rates themselves."""
    stated = settings.verifier or CheckSettings()
    counted = [r for r in (stated.false_accept, stated.false_reject) if isinstance(r, str)]
    if settings.check or counted:
        ends = [f"{Rate.stated(rate).high:.2f} for {rate}" for rate in counted]
        remedy = f"Give routing.verifier bare rates: to be safe, {listing(ends) or 'high ones'}."
        raise InputError("routing", "this mode takes a check's rates as exact", remedy)


def _policy(name: str, lineup: Lineup, settings: Routing) -> Policy:
    singles = {SINGLE + step.model: step for step in lineup.models}
    saved = {SAVED + path.stem: path for path in settings.policies}
    if name in UNFITTED:
        return FIXED[name](lineup, settings)
    if name in singles:
        return Policy.ladder([singles[name]])
    if name in saved:
        return load_policy(saved[name])
    problem = f"'{name}' is no fixed ladder, single model or policy of `routing.policies`"
    raise InputError("strategy", problem, suggest(name, [*UNFITTED, *singles, *saved]))
