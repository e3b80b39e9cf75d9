"""The kill gate's result: what a saving costs in operation."""

from dataclasses import dataclass
from typing import Literal

from routeaudit.results.verdict import Status

Burden = Literal["cache_aware_cost", "mean_attempts", "p95_attempts", "cost_variation"]


@dataclass(frozen=True)
class Criterion:
    value: float | None
    baseline: float | None
    result: Literal["better", "level", "worse", "unknown"]


@dataclass(frozen=True, kw_only=True)
class Gate:
    status: Status
    criteria: dict[Burden, Criterion]
