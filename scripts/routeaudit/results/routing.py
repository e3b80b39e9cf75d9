"""The routing study's result. docs/routing.md defines each metric."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from routeaudit.config.routing import Routing
from routeaudit.config.verifier import Verifier
from routeaudit.results.check import MeasuredCheck
from routeaudit.results.decision import Decision
from routeaudit.results.diagnostics import Control
from routeaudit.results.estimate import Estimate
from routeaudit.results.gate import Gate
from routeaudit.results.recommendation import Recommendation
from routeaudit.results.verdict import Status

SINGLE, SAVED = "single:", "policy:"
ORACLE, CHEAPEST, FRONTIER = "oracle", "always_cheap", "always_frontier"
RANDOM, SESSION, LEARNED = "random", "session_cascade", "learned_ladder"
BY_SEGMENT = "by_segment"

CostBasis = Literal["billed", "estimated", "list_price", "none"]
FrontierBy = Literal["setting", "policy", "rank", "price", "results"]
VerifierSource = Literal["measured", "grader", "set", "unknown"]
CONDITIONAL: tuple[VerifierSource, ...] = "grader", "unknown"
"""Under these, a strategy that needs a check gets only the second verdict."""
Requirement = Literal["embedder", "segment", "judge", "answers", "signals", "hindsight", "verifier"]


@dataclass(frozen=True, kw_only=True)
class VerifierLimits:
    """How a cascade's pass rate falls as its check accepts more failing attempts."""

    break_even_false_accept: float | None = None
    margin_false_accept: float | None = None
    by_false_accept: list[float] | None = None
    """The pass rate at each whole percent."""


@dataclass(frozen=True, kw_only=True)
class StrategyRow(VerifierLimits):
    strategy: str
    reason: None
    needs: list[Requirement]
    pass_rate: Estimate
    attempts: Estimate
    difference: Estimate
    gap_recovered: Estimate
    cost: Estimate
    cost_per_solved: Estimate
    relative_cost: Estimate
    over_zero_router: Estimate
    cache_aware_cost: Estimate
    context_cost_10: Estimate
    context_cost_30: Estimate
    context_cost_100: Estimate
    reward: Estimate
    regret: Estimate
    quality_regret: Estimate
    cost_regret: Estimate
    oracle_agreement: Estimate
    pass_rate_if_censored_pass: Estimate | None = None
    pass_rate_uncensored: Estimate | None = None
    median_seconds: Estimate | None = None
    p95_seconds: Estimate | None = None
    pareto: bool | None = None
    pareto_raw: bool | None = None


@dataclass(frozen=True, kw_only=True)
class UnscoredRow:
    strategy: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class QualityTests:
    fixed_sample: Status
    anytime: Status
    decided_after: int | None


@dataclass(frozen=True, kw_only=True)
class StrategyGate(Gate):
    strategy: str
    baseline: str
    quality: QualityTests


@dataclass(frozen=True, kw_only=True)
class ModelRow:
    model: str
    arm: str
    measured: int
    censored: int
    passes: int
    spend: float | None
    pass_rate: Estimate
    scored: bool
    sampled: int
    audited: bool
    rank: int
    rank_trusted: bool
    band: int | None
    base: bool
    rung_gain: Estimate
    rung: bool


@dataclass(frozen=True, kw_only=True)
class ArmRow:
    model: str
    arm: str
    default_arm: str
    difference: Estimate
    relative_cost: Estimate


@dataclass(frozen=True)
class Replicates:
    reruns: int
    agreeing: int


@dataclass(frozen=True, kw_only=True)
class SolvePatterns:
    by_model: dict[str, str]
    """A letter per task, easiest first: P for a pass, f for a fail, and ? for unmeasured."""
    by_all: int
    by_none: int


@dataclass(frozen=True, kw_only=True)
class ImputedRow:
    strategy: str
    pass_rate: Estimate
    cost: Estimate
    difference: Estimate
    difference_without_violations: Estimate
    flips: bool


@dataclass(frozen=True, kw_only=True)
class ImputedView:
    violation_rate: Estimate
    cells: dict[str, int]
    """How many were filled in, by model."""
    tasks: int
    strategies: list[ImputedRow]


@dataclass(frozen=True)
class CumulativeRegret:
    tasks: list[int]
    by_strategy: dict[str, list[float]]


@dataclass(frozen=True)
class Areas:
    """Under the cost-quality curve, for ever more kinds of strategy."""

    zero_router: Estimate
    without_verifier: Estimate
    all_strategies: Estimate


Baseline = Literal["simple", "published"]


@dataclass(frozen=True, kw_only=True)
class LearnedLadder(VerifierLimits):
    """Fitted on all tasks under one verifier. Every figure for it is held out."""

    verifier: Verifier | None
    in_words: str
    pass_rate: Estimate
    difference: Estimate
    cost: Estimate
    relative_cost: Estimate
    baseline_costs: dict[Baseline, float | None]
    folds: int
    folds_agreeing: int
    unused: list[str]
    """The models that no fold's search put on a ladder."""


@dataclass(frozen=True, kw_only=True)
class LadderSummary:
    policies: list[LearnedLadder]
    """Under the study's verifier, and where it has none, under two that err."""
    curves: dict[Baseline | Literal["held_out"], list[tuple[float, float]]]
    """Total cost and pass rate."""


@dataclass(frozen=True, kw_only=True)
class TradeOff:
    """A strategy at other aims, held out and against the frontier. Cheapest first."""

    relative_cost: list[float]
    difference: list[float]
    matching_cost: float | None
    """Where the curve first reaches the frontier's quality."""


@dataclass(frozen=True, kw_only=True)
class SegmentRow:
    segment: str
    tasks: int
    model: str
    pass_rate: float
    cost: float
    frontier_pass_rate: float
    frontier_cost: float


@dataclass(frozen=True, kw_only=True)
class LivePlan:
    """What a live verdict on the verdict's policy is likely to take."""

    holdout: float
    tasks: int
    needs: list[str]


@dataclass(frozen=True, kw_only=True)
class Saving:
    against: str
    """The frontier, or where that is the one to run, the priciest model."""
    share: Estimate
    """Of that model's cost."""
    least: float
    """The share with any cost in doubt taken against the policy."""


@dataclass(frozen=True, kw_only=True)
class RoutingResult(Recommendation):
    simulated: bool
    tasks: int
    """Those that every row is scored on."""
    all_tasks: int
    tasks_with_tokens: int
    """Those of `tasks` on which every model has token counts."""
    has_scores: bool
    """Whether `pass_rate` is a mean score."""
    margin: float
    """The tightest of the bounds, at the frontier's quality."""
    frontier: str
    frontier_by: FrontierBy
    cheapest: str
    cost_basis: CostBasis
    verifier: VerifierSource
    rates: Verifier
    """The check's, where its result is not on record."""
    check: MeasuredCheck | None
    held_out: Literal["groups", "random folds"]
    settings: Routing
    left_out: list[str]
    droppable: list[str]
    """The models that neither the search for a ladder nor any recommended policy uses."""
    warnings: list[str]
    notes: list[str]
    choices: list[str]
    spend: float
    subset_note: str | None
    zero_costs: dict[str, int]
    control: Control | None
    strategies: list[StrategyRow | UnscoredRow]
    zero_router: list[str]
    area_under_curve: Areas | None
    gate: list[StrategyGate]
    models: list[ModelRow]
    arms: list[ArmRow]
    replicates: Replicates | None
    solves: SolvePatterns
    imputed: ImputedView
    cumulative_regret: CumulativeRegret | None
    learned: LadderSummary | None
    trade_offs: dict[str, TradeOff]
    segments: list[SegmentRow]
    live_plan: LivePlan | None
    saving: Saving | None
    """Of the verdict's policy."""
    same_play: dict[str, str]
    """The strategies that turn out to do just what a simpler one does, and that one."""
    strictest_level: float
    """The level at which a candidate passes whatever the others do."""
    decision: Decision
    summary: list[str]
    """The lines that close a run."""

    @cached_property
    def scored(self) -> dict[str, StrategyRow]:
        return {row.strategy: row for row in self.strategies if isinstance(row, StrategyRow)}
