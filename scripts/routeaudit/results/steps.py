"""What is known of the imported trajectories, beside their table of steps."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RunTotals:
    runs: int
    resolved: int
    ungraded: int
    calls: int
    spend: float | None


@dataclass(frozen=True, kw_only=True)
class StepSummary:
    imported: RunTotals
    simulated: bool
    warnings: list[str]
