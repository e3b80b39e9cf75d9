"""The routing study's checks on the task text, and its replay of exploration."""

from dataclasses import dataclass
from typing import Literal

from routeaudit.results.estimate import Estimate

Split = Literal["grouped", "ungrouped"]


@dataclass(frozen=True, kw_only=True)
class Control:
    """Whether a signal that was planted in the text could be read back."""

    status: Literal["PASSED", "FAILED", "NOT_RUN"]
    reason: str | None
    planted_auroc: float | None = None
    shuffled_auroc: float | None = None
    tasks: int | None = None


@dataclass(frozen=True, kw_only=True)
class SignalTest:
    auroc: Estimate
    p: float
    found: bool
    null_95: float


@dataclass(frozen=True)
class LearningPoint:
    tasks: int
    auroc: Estimate


@dataclass(frozen=True)
class Transfer:
    """The AUROC inside a group, without and with its own tasks among the neighbours."""

    group: str
    grouped: Estimate
    ungrouped: Estimate


@dataclass(frozen=True, kw_only=True)
class PowerCurve:
    split: Split
    k: Literal["fixed", "best"]
    strength: list[float]
    power: list[float]
    floor: Estimate


@dataclass(frozen=True)
class BestSetting:
    k: int
    threshold: float
    lift: float


@dataclass(frozen=True, kw_only=True)
class Sweep:
    k: list[int]
    threshold: list[float]
    pass_rate: list[list[float]]
    """By k and threshold, as are the next two."""
    cost: list[list[float]]
    lift: list[list[float]]
    best: BestSetting
    chance_lift: float
    corrected_lift: float
    p: float


@dataclass(frozen=True, kw_only=True)
class TextChecks:
    tasks: int
    cheapest: str
    grouped: bool
    signal: SignalTest
    learning_curve: list[LearningPoint]
    transfer: list[Transfer]
    sensitivity: list[PowerCurve]
    sweep: Sweep | None


@dataclass(frozen=True, kw_only=True)
class ExplorationEffect:
    pass_rate_off: Estimate
    pass_rate_on: Estimate
    difference: Estimate
    extra_cost_per_task: Estimate
    relative_cost: Estimate
    worst_relative_cost: float | None


@dataclass(frozen=True, kw_only=True)
class Exploration:
    tasks: int
    models: list[str]
    seeds: int
    static: ExplorationEffect
    learning: ExplorationEffect


@dataclass(frozen=True, kw_only=True)
class Diagnostics:
    simulated: bool
    control: Control | None
    reasons: dict[Literal["text", "exploration"], str]
    """Why either of the two is None."""
    text: TextChecks | None
    exploration: Exploration | None
