"""Settings of the routing study."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from routeaudit.config.base import Settings, Share
from routeaudit.config.verifier import CheckSettings

TFIDF, QUICK_MINILM, MINILM = "tfidf", "minilm", "Xenova/all-MiniLM-L6-v2"
EMBEDDINGS = Path("cache", "embeddings.sqlite")


class Routing(Settings):
    control_model: str | None = None
    """The frontier, which every strategy is judged against. Default: the most capable model."""
    strategies: list[str] | None = None
    """Default: all that the evidence allows. The frontier and single models are always scored."""
    signals: list[str] = Field([], max_length=20)
    """Numeric columns of the outcomes that a deployment has after each attempt, for `adaptive`."""
    verifier: CheckSettings | None = None
    """Unset, cascades are scored as if it were perfect, and get only a conditional verdict."""
    check: Literal["submitted", "no_regression"] | None = None
    """For coding runs, in place of `verified`: it gave a patch, or it broke no passing test."""
    margin: float | None = Field(None, gt=0, lt=1)
    """How far under the frontier still matches it. Default: 0.05, or less near 0% and 100%."""
    alpha: float = Field(0.05, ge=1e-6, le=0.05)
    """The chance of a wrong PASS. Lower it when you add tasks to a study that was undecided."""
    resamples: int = Field(10_000, ge=100, le=100_000)
    """Bootstrap resamples."""
    cost: Literal["billed", "estimated"] | None = None
    """Bills, or tokens times list price. Default: bills, but no PASS may rest on a doubtful one."""
    max_p95_seconds: PositiveFloat | None = None
    """Keeps out of the verdict any strategy that is slower on more than 5% of the tasks."""
    target_pass_rate: float | None = Field(None, gt=0, le=1)
    """What the strategies that learn aim for. Default: the frontier's pass rate."""
    budget_per_task: PositiveFloat | None = None
    """In place of a target: the mean USD per task that they may spend."""
    spend_caps: bool = False
    """Lets `learned_ladder` stop an attempt between calls, at a cost. Needs a `calls` column."""
    policies: list[Path] = []
    """Saved `policy.yaml` files, each scored as the strategy `policy:<file name>`."""
    max_tries: int = Field(3, ge=1, le=10)
    """How many cheaper models a price cascade tries before the frontier."""
    shortlist: int = Field(3, ge=1, le=10)
    """How many cheaper models a session cascade tries before the frontier."""
    escalate_after: int = Field(2, ge=1, le=10)
    """How many attempts a session cascade makes on each rung."""
    embedder: str = TFIDF
    """`tfidf` (no download), `minilm` (in 8 bits, on the first 128 tokens) or a fastembed model."""
    k: PositiveInt = 20
    """How many neighbours vote on a task."""
    threshold: Share = 0.6
    """The pass rate among the neighbours that a model needs to get the task."""
    cost_weight: NonNegativeFloat = 0.1
    """Reward is passes minus this times dollars."""
    cache_hit_rate: Share = 0.9
    """The share of a repeated attempt's input that the provider has cached."""
    gate_tolerance: Share = 0.05
    """How much worse than a baseline the kill gate lets a criterion be."""

    @model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        if self.target_pass_rate and self.budget_per_task:
            raise ValueError("there is both a target and a budget. Keep one of them.")
        if len({name.casefold() for name in self.signals}) < len(self.signals):
            raise ValueError("a signal is named twice. Keep one of them.")
        if len({path.stem for path in self.policies}) < len(self.policies):
            raise ValueError("two policies have the same file name. Rename one of them.")
        return self

    @property
    def reads_text(self) -> bool:
        asked = " ".join(self.strategies or ["text"])
        return any(word in asked for word in ("semantic", "text", "adaptive"))
