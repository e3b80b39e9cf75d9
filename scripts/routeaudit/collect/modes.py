"""Which cells a mode wants of a task.

The choice follows from the seed, the task's name and that task's own results, and from nothing
else. So it is the same in any order and on any number of cores, and scoring can work it out again.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from routeaudit.collect.experiment import Experiment
from routeaudit.files import digest


class Cell(NamedTuple):
    model: str
    arm: str | None
    replicate: int = 0


@dataclass(frozen=True)
class Selection:
    model: str
    probability: float | None = 1.0
    """The chance that the design gave it. None where that depends on the cell's own difficulty."""
    certain: bool = True
    """False while it awaits another cell's result."""


Passed = Mapping[str, bool]
"""Each model's result so far, on its default arm."""


def full(experiment: Experiment, task: str, passed: Passed) -> Iterator[Selection]:
    return map(Selection, experiment.models)


def ladder(experiment: Experiment, task: str, passed: Passed) -> Iterator[Selection]:
    certain = True
    for model in experiment.models:
        yield Selection(model, None, certain)
        if passed.get(model):
            return
        certain &= model in passed


def cost_optimal(experiment: Experiment, task: str, passed: Passed) -> Iterator[Selection]:
    settings = experiment.settings
    first = [model for model in experiment.models if model != experiment.frontier]
    first = first[:1] if settings.first_phase == "single" else first
    chance = settings.audit_fraction
    yield from map(Selection, first)
    if experiment.frontier not in experiment.models:
        return
    if not first or len({passed[model] for model in first if model in passed}) > 1:
        yield Selection(experiment.frontier)
    elif not all(model in passed for model in first):
        yield Selection(experiment.frontier, None, certain=False)
    elif _draw(experiment.seed, "audit", task) < chance:
        yield Selection(experiment.frontier, chance)


MODES: dict[str, Callable[[Experiment, str, Passed], Iterator[Selection]]] = {
    "full": full,
    "ladder": ladder,
    "cost_optimal": cost_optimal,
}


def wanted(experiment: Experiment, task: str, passed: Passed) -> dict[Cell, Selection]:
    """The cells to have, in the order in which to buy them."""
    settings, offer = experiment.settings, experiment.offer
    if settings.cells:
        return {
            Cell(c.model, offer(c.model, c.arm).arm, c.replicate): Selection(c.model, None)
            for c in settings.cells
            if c.task == task and c.model in experiment.names
        }
    defaults, extras = {}, {}
    for selection in MODES[settings.mode](experiment, task, passed):
        default = offer(selection.model).arm
        defaults[Cell(selection.model, default)] = selection
        for arm, weight in _other_arms(experiment, selection.model):
            if _draw(experiment.seed, "arm", task, selection.model, arm) < weight:
                chance = selection.probability and selection.probability * weight
                extras[Cell(selection.model, arm)] = replace(selection, probability=chance)
        for replicate in range(1, settings.replicates + 1):
            extras[Cell(selection.model, default, replicate)] = selection
    lanes = {Cell(lane.name, lane.arm): Selection(lane.name, None) for lane in experiment.lanes}
    return defaults | extras | lanes


def _other_arms(experiment: Experiment, name: str) -> list[tuple[str, float]]:
    model, sampling = experiment.registry.models[name], experiment.settings.arms
    arms = [arm for arm in model.arms if arm != model.default_arm]
    weights = sampling.weights + sampling.weights[-1:] * len(arms)
    return [] if name in sampling.default_only else [*zip(arms, weights, strict=False)]


def _draw(*names: object) -> float:
    """Uniform on [0, 1), and fixed by the names."""
    return int(digest(names)[:13], 16) / 16**13
