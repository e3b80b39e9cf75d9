"""What the import of outcomes says beside its table."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class OutcomeSummary:
    simulated: bool
    spend: float
    default_arms: dict[str, str]
    warnings: list[str]
    notes: list[str]
    choices: list[str] = field(default_factory=list)
    """What was taken for what, where the sources didn't say."""
    ungraded: int = 0
    """Rows that have an answer, but no grade for it."""
