"""What the import of outcomes says beside its table."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class OutcomeSummary:
    simulated: bool
    spend: float
    default_arms: dict[str, str]
    warnings: list[str]
    notes: list[str]
