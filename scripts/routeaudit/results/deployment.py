"""The deployment audit's result. docs/deployment.md defines each measure."""

from dataclasses import dataclass, field
from typing import Literal

from routeaudit.config.deployment import Judging
from routeaudit.results.backtested import Backtested
from routeaudit.results.decision import Decision
from routeaudit.results.estimate import Estimate
from routeaudit.results.gate import Gate
from routeaudit.results.verdict import Comparison, Status

Measure = Literal["pass_rate", "cost_per_task", "escalation_rate", "attempts", "opening_share"]
ControlBy = Literal["setting", "policy", "pass_rate", "verified_passes", "price"]


@dataclass(frozen=True)
class LivePolicy:
    """The saved policy that wrote a log."""

    strategy: str | None
    frontier: str | None
    backtest: Backtested | None


@dataclass(frozen=True, kw_only=True)
class LogSummary:
    """What the import of a log says beside its table."""

    simulated: bool
    warnings: list[str]
    never_billed: list[str] = field(default_factory=list)
    """The models that aren't priced as free, but whose every bill is $0."""
    policy: LivePolicy | None = None
    choices: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class LiveVerdict:
    """On the router, against its control model alone."""

    status: Status
    sentence: str
    reason: str | None
    """Why it is untested."""
    comparison: Comparison | None = None
    saving_per_task: Estimate | None = None
    more_tasks: int | None = None
    """Where it is open: how many more would likely settle it."""


@dataclass(frozen=True, kw_only=True)
class LiveGate(Gate):
    quality: Status


@dataclass(frozen=True, kw_only=True)
class CacheSaving:
    saving: float | None
    attempts_unknown: int


@dataclass(frozen=True, kw_only=True)
class ModelTraffic:
    model: str
    attempts: int
    share: float
    spend: float | None
    cost_per_attempt: float | None
    verified: int
    passed: int


@dataclass(frozen=True, kw_only=True)
class ModelTimeline:
    spend: list[float]
    attempts: list[int]


@dataclass(frozen=True, kw_only=True)
class Timeline:
    """Each list has a value per period."""

    period: str
    starts: list[str]
    ends: list[str]
    models: dict[str, ModelTimeline]
    means: dict[Measure, list[float | None]]


@dataclass(frozen=True, kw_only=True)
class Shift:
    """A measure's strongest step."""

    measure: Measure
    model: str | None
    since: str
    p: float
    before: Estimate
    after: Estimate
    drifted: bool


@dataclass(frozen=True, kw_only=True)
class PolicyValue:
    policy: str
    reason: str | None
    """Why it can't be known."""
    pass_rate: Estimate
    cost_per_task: Estimate
    verified_share: float | None


@dataclass(frozen=True, kw_only=True)
class DeploymentResult:
    headline: str
    simulated: bool
    verdict: LiveVerdict
    gate: LiveGate
    traffic_sentence: str
    drift_sentence: str
    spend: float | None
    escalation_rate: float
    verified_share: float
    tasks: int
    attempts: int
    attempts_without_cost: int
    attempts_in_doubt: int
    start: str
    end: str
    live: dict[Measure, Estimate]
    cache: CacheSaving
    models: list[ModelTraffic]
    timeline: Timeline
    drift: list[Shift]
    tasks_with_probability: int
    policies: list[PolicyValue]
    control_model: str
    control_by: ControlBy
    policy: LivePolicy | None
    routed: dict[Measure, Estimate]
    """As `live`, but without the holdout."""
    decision: Decision
    settings: Judging
    choices: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class Gap:
    live: Estimate
    backtest: Estimate
    gap: Estimate


@dataclass(frozen=True, kw_only=True)
class LiveAgainstBacktest:
    simulated: bool
    strategy: str | None
    named: bool
    """Whether the settings name the strategy. If not, it is the verdict's."""
    recorded: bool
    """Whether the backtest is the one in the policy's file, as its log has it."""
    reason: str | None
    """Why there is no comparison."""
    gaps: dict[Measure, Gap]
