"""Which cells a mode wants of a task.

The choice follows from the seed, the task's name and that task's own results, and from nothing
else. So it is the same in any order and on any number of cores, and scoring can work it out again.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from routeaudit.collect.coding.experiment import Order
from routeaudit.files import digest

# Routing trusts an audit from ten drawn tasks, which a smaller sample would often miss.


class Cell(NamedTuple):
    model: str
    arm: str | None
    replicate: int = 0


@dataclass(frozen=True)
class Pick:
    model: str
    probability: float | None = 1.0
    """The chance that the design gave it. None where that depends on the cell's own difficulty."""
    certain: bool = True
    """False while it awaits another cell's result."""


Passed = Mapping[str, bool]
"""Each model's result so far, on its default arm."""


def full(order: Order, task: str, passed: Passed) -> Iterator[Pick]:
    return map(Pick, order.models)


def ladder(order: Order, task: str, passed: Passed) -> Iterator[Pick]:
    certain = True
    for model in order.models:
        yield Pick(model, None, certain)
        if passed.get(model):
            return
        certain &= model in passed


def cost_optimal(order: Order, task: str, passed: Passed) -> Iterator[Pick]:
    settings = order.settings
    first = [model for model in order.models if model != order.frontier]
    first = first[:1] if settings.first_phase == "single" else first
    chance = settings.audit_fraction
    yield from map(Pick, first)
    if order.frontier not in order.models:
        return
    if not first or len({passed[model] for model in first if model in passed}) > 1:
        yield Pick(order.frontier)
    elif not all(model in passed for model in first):
        yield Pick(order.frontier, None, certain=False)
    elif _draw(order.seed, "audit", task) < chance:
        yield Pick(order.frontier, chance)


MODES: dict[str, Callable[[Order, str, Passed], Iterator[Pick]]] = {
    "full": full,
    "ladder": ladder,
    "cost_optimal": cost_optimal,
}


def wanted(order: Order, task: str, passed: Passed) -> dict[Cell, Pick]:
    """The cells to have, in the order in which to buy them."""
    settings, offer = order.settings, order.registry.offer
    if settings.cells:
        return {
            Cell(c.model, offer(c.model, c.arm).arm, c.replicate): Pick(c.model, None)
            for c in settings.cells
            if c.task == task and c.model in order.names
        }
    defaults, extras = {}, {}
    for pick in MODES[settings.mode](order, task, passed):
        default = offer(pick.model).arm
        defaults[Cell(pick.model, default)] = pick
        for arm, weight in _other_arms(order, pick.model):
            if _draw(order.seed, "arm", task, pick.model, arm) < weight:
                chance = pick.probability and pick.probability * weight
                extras[Cell(pick.model, arm)] = replace(pick, probability=chance)
        for replicate in range(1, settings.replicates + 1):
            extras[Cell(pick.model, default, replicate)] = pick
    lanes = {Cell(lane.name, lane.arm): Pick(lane.name, None) for lane in order.lanes}
    return defaults | extras | lanes


def _other_arms(order: Order, name: str) -> list[tuple[str, float]]:
    model, sampling = order.registry.models[name], order.settings.arms
    arms = [arm for arm in model.arms if arm != model.default_arm]
    weights = sampling.weights + sampling.weights[-1:] * len(arms)
    return [] if name in sampling.default_only else [*zip(arms, weights, strict=False)]


def _draw(*names: object) -> float:
    """Uniform on [0, 1), and fixed by the names."""
    return int(digest(names)[:13], 16) / 16**13
