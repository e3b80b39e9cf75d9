"""What a routing study advises. The terminal, the page and the policy files all quote it."""

from dataclasses import dataclass, field
from typing import Literal

from routeaudit.results.decision import Decision
from routeaudit.results.storage import Pending
from routeaudit.results.verdict import Comparison, Status

Why = Literal[
    "non_inferior",
    "cheapest_is_best",
    "cheapest_may_be_best",
    "inferior",
    "none_cheaper",
    "few_tasks",
    "alike",
    "no_clear_saving",
    "costs_in_doubt",
    "open",
    "rivals_unmeasured",
    "untestable",
    "sequential",
]


@dataclass(frozen=True, kw_only=True)
class Verdict:
    status: Status
    strategy: str | None
    """The one to run, where the status is PASS."""
    sentence: str
    why: Why
    tests: dict[str, Comparison] = field(default_factory=dict)
    """Each cheaper candidate against the frontier. Of two that play alike, the first is named."""
    caveats: list[str] = field(default_factory=list)
    """The sentences, of those in `sentence`, that say how far it holds."""
    missed_aim: str | None = None
    """The caveat, if any, that the strategy misses the study's budget or target."""
    proven_false_accept: float | None = None
    """For a cascade that passes: the highest rate of false accepts at which it still would."""
    heading_for: Status | None = None
    """Where it is undecided: the likely outcome, if today's rates hold."""
    more_tasks: int | None = None
    """How many more would likely get there."""

    def __str__(self) -> str:
        return f"{self.status}: {self.sentence}"


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """How one strategy stands."""

    status: Status
    sentence: str
    if_verified: Status | None = None
    """Its status under a check that never errs, where it needs one and none is described."""
    comparison: Comparison | None = None
    in_words: str | None = None
    """What its policy does."""
    file: str | None = None
    """Where its policy is saved, under `routing/`."""


@dataclass(frozen=True, kw_only=True)
class Statement:
    """A line of the terminal, and a card at the top of the page."""

    question: str
    status: Status | Literal["IF CHECKED"]
    sentence: str
    details: list[str] = field(default_factory=list)
    """Shown on the page only."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The part of any study's result that the terminal prints."""

    headline: str
    simulated: bool
    statements: list[Statement] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Recommendation:
    headline: str
    """The verdict's sentence."""
    statements: list[Statement]
    verdict: Verdict
    if_verified: Verdict
    """The verdict on cascades, were the check perfect. With a known check, it repeats `verdict`."""
    policy: Assessment
    """Of `policy.yaml`: the verdict's strategy, or the frontier alone where none passed."""
    assessments: dict[str, Assessment]


@dataclass(frozen=True, kw_only=True)
class PendingRouting(Pending):
    verdict: Verdict
    if_verified: Verdict
    decision: Decision
    strategies: tuple[()] = ()


@dataclass(frozen=True, kw_only=True)
class SequentialDecision:
    """The outcome of `until_decided`: one strategy against the frontier."""

    status: Status
    sentence: str
    strategy: str
    frontier: str
    tasks: int
    available: int
    comparison: Comparison | None
    simulated: bool
