"""What is known of the imported outcomes, beside their table."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class OutcomeSummary:
    simulated: bool
    spend: float
    default_arms: dict[str, str]
    warnings: list[str]
    notes: list[str]
